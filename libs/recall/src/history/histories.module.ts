import { Module } from '@nestjs/common';
import { HandoffsModule } from '#libs/handoffs';
import { SessionsModule } from '#libs/sessions';
import { HistoriesController } from './histories.controller.js';
import { HistoriesService } from './histories.service.js';
import { Lineages } from './lineages.js';

@Module({
  imports: [HandoffsModule, SessionsModule],
  controllers: [HistoriesController],
  providers: [HistoriesService, Lineages],
  exports: [HistoriesService],
})
export class HistoriesModule {}
