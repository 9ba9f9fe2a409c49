import { Module } from '@nestjs/common';
import { MemoryModule } from '#libs/memory';
import { StaleMarksController } from './stale-marks.controller.js';
import { StaleMarksService } from './stale-marks.service.js';

@Module({ imports: [MemoryModule], controllers: [StaleMarksController], providers: [StaleMarksService] })
export class StaleMarksModule {}
