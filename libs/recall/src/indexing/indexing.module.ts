import { Module } from '@nestjs/common';
import { HandoffsModule } from '#libs/handoffs';
import { SearchIndexModule } from '#libs/search';
import { SessionsModule } from '#libs/sessions';
import { IndexHandoffJob } from './index-handoff.job.js';
import { IndexSessionJob } from './index-session.job.js';
import { Unindexer } from './unindexer.js';

@Module({
  imports: [HandoffsModule, SearchIndexModule, SessionsModule],
  providers: [IndexHandoffJob, IndexSessionJob, Unindexer],
  exports: [Unindexer],
})
export class IndexingModule {}
