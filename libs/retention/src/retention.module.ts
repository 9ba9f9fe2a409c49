import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { LifecycleModule } from '#libs/lifecycle';
import { MemoryModule } from '#libs/memory';
import { SearchIndexModule } from '#libs/search';
import { SessionsModule } from '#libs/sessions';
import { WorkspacesModule } from '#libs/workspaces';
import { PurgeWorkspaceJob } from './purge-workspace.job.js';
import { ReconcileJob } from './reconcile.job.js';
import { RetentionController } from './retention.controller.js';
import { Retention } from './retention.js';

@Module({
  imports: [AuthModule, LifecycleModule, MemoryModule, SearchIndexModule, SessionsModule, WorkspacesModule],
  controllers: [RetentionController],
  providers: [PurgeWorkspaceJob, ReconcileJob, Retention],
})
export class RetentionModule {}
