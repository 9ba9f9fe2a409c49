import { Controller, Get, Param, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { Backlinks, ConflictCounts, ListOutline, OutlineEntry, pageOf, type Page } from '#libs/contract';
import { Operation } from '#libs/platform';
import { OutlineService } from './outline.service.js';

@Controller('v1')
export class OutlineController {
  constructor(private readonly outline: OutlineService) {}

  @Get('memory_stores/:store/outline')
  @Requires('memory.read')
  @Operation("List the paths, titles and marks of a store's memories", pageOf(OutlineEntry))
  list(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Query({ schema: ListOutline }) query: ListOutline,
  ): Promise<Page<OutlineEntry>> {
    return this.outline.list(actor, storeId, query);
  }

  @Get('memory_stores/:store/memories/:id/backlinks')
  @Requires('memory.read')
  @Operation('List the memories that link to a memory', Backlinks)
  async backlinks(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Param('id') id: string,
  ): Promise<Backlinks> {
    return { data: await this.outline.backlinks(actor, storeId, id) };
  }

  @Get('memory_conflict_counts')
  @Requires('memory.read')
  @Operation("Count the conflicts in each of the workspace's stores", ConflictCounts)
  async conflictCounts(@Caller() actor: Actor): Promise<ConflictCounts> {
    return { data: await this.outline.conflictCounts(actor) };
  }
}
