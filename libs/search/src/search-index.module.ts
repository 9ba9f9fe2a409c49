import { Module } from '@nestjs/common';
import { SearchIndex } from './search-index.js';
import { Searcher } from './searcher.js';

@Module({ providers: [SearchIndex, Searcher], exports: [SearchIndex, Searcher] })
export class SearchIndexModule {}
