import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { HandoffsModule } from '#libs/handoffs';
import { MemorySyncModule } from '#libs/memory-sync';
import { SessionsModule } from '#libs/sessions';
import { WorkspacesModule } from '#libs/workspaces';
import { CheckQuietJob } from './check-quiet.job.js';
import { LifecycleController } from './lifecycle.controller.js';
import { LifecycleService } from './lifecycle.service.js';

@Module({
  imports: [AuthModule, HandoffsModule, MemorySyncModule, SessionsModule, WorkspacesModule],
  controllers: [LifecycleController],
  providers: [CheckQuietJob, LifecycleService],
  exports: [LifecycleService],
})
export class LifecycleModule {}
