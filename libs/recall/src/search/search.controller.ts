import { Controller, Get, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { SearchQuery, SearchResults } from '#libs/contract';
import { Operation } from '#libs/platform';
import { SearchService } from './search.service.js';

@Controller('v1/search')
export class SearchController {
  constructor(private readonly search: SearchService) {}

  /** Each type needs the permission to read it, which the service checks. */
  @Get()
  @Requires('workspace.read')
  @Operation('Search memories, sessions and handoffs, best first', SearchResults)
  get(@Caller() actor: Actor, @Query({ schema: SearchQuery }) query: SearchQuery): Promise<SearchResults> {
    return this.search.search(actor, query);
  }
}
