import { Module } from '@nestjs/common';
import { AuthModule } from '#libs/auth';
import { HandoffsModule } from '#libs/handoffs';
import { MemoryModule } from '#libs/memory';
import { SearchIndexModule } from '#libs/search';
import { SessionsModule } from '#libs/sessions';
import { WorkspacesModule } from '#libs/workspaces';
import { EmbeddingsModule } from '../embeddings/embeddings.module.js';
import { Hits } from './hits.js';
import { Reach } from './reach.js';
import { SearchController } from './search.controller.js';
import { SearchService } from './search.service.js';

@Module({
  imports: [
    AuthModule,
    EmbeddingsModule,
    HandoffsModule,
    MemoryModule,
    SearchIndexModule,
    SessionsModule,
    WorkspacesModule,
  ],
  controllers: [SearchController],
  providers: [Hits, Reach, SearchService],
  exports: [SearchService],
})
export class SearchModule {}
