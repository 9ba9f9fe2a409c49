import { Module } from '@nestjs/common';
import { Searcher } from './ranking/searcher.js';
import { Filing } from './store/filing.js';
import { RebuildJob } from './store/rebuild.job.js';
import { SearchIndex } from './store/search-index.js';
import { EmbeddingBacklog } from './vectors/backlog.js';

const services = [EmbeddingBacklog, Filing, RebuildJob, SearchIndex, Searcher];

@Module({ providers: services, exports: services })
export class SearchIndexModule {}
