import { Controller, Get, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { pageOf, SearchHit, SearchQuery, type Page } from '#libs/contract';
import { notSupported, Operation } from '#libs/platform';
import { SearchService } from './search.service.js';

@Controller('v1/search')
export class SearchController {
  constructor(private readonly search: SearchService) {}

  @Get()
  @Requires('memory.read')
  @Operation('Search memories, best first', pageOf(SearchHit))
  async get(@Caller() actor: Actor, @Query({ schema: SearchQuery }) query: SearchQuery): Promise<Page<SearchHit>> {
    const { q: text, type = 'memory', limit } = query;
    if (type !== 'memory') throw notSupported(`searching with type=${type}`);
    const storeIds = [query.memory_store_id ?? [], query['memory_store_id[]'] ?? []].flat();
    return { data: await this.search.searchMemories(actor, { text, storeIds, limit }), next_page: null };
  }
}
