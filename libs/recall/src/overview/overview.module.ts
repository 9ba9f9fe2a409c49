import { Module } from '@nestjs/common';
import { HandoffsModule } from '#libs/handoffs';
import { SessionsModule } from '#libs/sessions';
import { ActivityService } from './activity.service.js';
import { OverviewController } from './overview.controller.js';
import { OverviewService } from './overview.service.js';

@Module({
  imports: [HandoffsModule, SessionsModule],
  controllers: [OverviewController],
  providers: [ActivityService, OverviewService],
})
export class OverviewModule {}
