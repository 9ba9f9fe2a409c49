import { Module } from '@nestjs/common';
import { Searcher } from './ranking/searcher.js';
import { RebuildJob } from './store/rebuild.job.js';
import { SearchIndex } from './store/search-index.js';
import { EmbeddingBacklog } from './vectors/backlog.js';

const services = [EmbeddingBacklog, RebuildJob, SearchIndex, Searcher];

@Module({ providers: services, exports: services })
export class SearchIndexModule {}
