import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { HandoffsModule } from '#libs/handoffs';
import { MemorySyncModule } from '#libs/memory-sync';
import { IndexingModule } from '#libs/recall';
import { RunnersModule } from '#libs/runners';
import { SessionsModule } from '#libs/sessions';
import { WorkspacesModule } from '#libs/workspaces';
import { CheckQuietJob } from './check-quiet.job.js';
import { Endings } from './endings.js';
import { HostedBatons } from './hosted-batons.js';
import { LifecycleController } from './lifecycle.controller.js';
import { LifecycleService } from './lifecycle.service.js';
import { Runtimes } from './runtimes.js';
import { WorkEndings } from './work-endings.js';
import { WorkStopController } from './work-stop.controller.js';

const exported = [HostedBatons, LifecycleService, Runtimes, WorkEndings];

@Module({
  imports: [
    AuthModule,
    HandoffsModule,
    IndexingModule,
    MemorySyncModule,
    RunnersModule,
    SessionsModule,
    WorkspacesModule,
  ],
  controllers: [LifecycleController, WorkStopController],
  providers: [...exported, CheckQuietJob, Endings],
  exports: exported,
})
export class LifecycleModule {}
