import { Module } from '@nestjs/common';
import { SearchIndexModule } from '#libs/search';
import { WorkspacesModule } from '#libs/workspaces';
import { EmbedJob } from './embed.job.js';
import { EmbeddingsController } from './embeddings.controller.js';
import { EmbeddingsService } from './embeddings.service.js';
import { QueryVectors } from './query-vectors.js';

@Module({
  imports: [SearchIndexModule, WorkspacesModule],
  controllers: [EmbeddingsController],
  providers: [EmbedJob, EmbeddingsService, QueryVectors],
  exports: [QueryVectors],
})
export class EmbeddingsModule {}
