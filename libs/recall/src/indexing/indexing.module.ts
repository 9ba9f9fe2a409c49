import { Module } from '@nestjs/common';
import { HandoffsModule } from '#libs/handoffs';
import { SearchIndexModule } from '#libs/search';
import { SessionsModule } from '#libs/sessions';
import { Filer } from './filer.js';
import { IndexHandoffJob } from './index-handoff.job.js';
import { IndexSessionJob } from './index-session.job.js';
import { RefileJob } from './refile.job.js';
import { Unindexer } from './unindexer.js';

@Module({
  imports: [HandoffsModule, SearchIndexModule, SessionsModule],
  providers: [Filer, IndexHandoffJob, IndexSessionJob, RefileJob, Unindexer],
  exports: [Unindexer],
})
export class IndexingModule {}
