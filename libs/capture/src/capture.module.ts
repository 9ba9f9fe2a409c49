import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { HandoffsModule } from '#libs/handoffs';
import { LifecycleModule } from '#libs/lifecycle';
import { MemoryModule } from '#libs/memory';
import { BriefingsModule } from '#libs/recall';
import { SessionsModule } from '#libs/sessions';
import { WorkspacesModule } from '#libs/workspaces';
import { AttachService } from './attach.service.js';
import { CaptureController } from './capture.controller.js';
import { Forks } from './forks.js';
import { CaptureHealthController } from './health/health.controller.js';
import { CaptureHealthService } from './health/health.service.js';
import { RecordService } from './record.service.js';

@Module({
  imports: [
    AuthModule,
    BriefingsModule,
    HandoffsModule,
    LifecycleModule,
    MemoryModule,
    SessionsModule,
    WorkspacesModule,
  ],
  controllers: [CaptureController, CaptureHealthController],
  providers: [AttachService, CaptureHealthService, Forks, RecordService],
  exports: [RecordService],
})
export class CaptureModule {}
