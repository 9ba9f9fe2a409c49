import { Controller, Get, Param, Post, Query } from '@nestjs/common';
import { Caller, ForRunners, Requires, type Actor } from '#libs/auth';
import {
  FullViewQuery,
  ListMemoryConflicts,
  ListMemoryVersions,
  MemoryConflict,
  MemoryVersion,
  pageOf,
  type Page,
  type ViewQuery,
} from '#libs/contract';
import { mapPage, Operation } from '#libs/platform';
import { Conflicts } from './conflicts.js';
import { toConflictResource, toVersionResource } from './resources.js';
import { VersionService } from './versions.service.js';

/** The writes that a store took, and those that it refused. */
@Controller('v1/memory_stores/:store')
export class HistoryController {
  constructor(
    private readonly versions: VersionService,
    private readonly conflicts: Conflicts,
  ) {}

  @Get('memory_versions')
  @Requires('memory.read')
  @Operation("List a store's versions, newest first", pageOf(MemoryVersion))
  async listVersions(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Query({ schema: ListMemoryVersions }) query: ListMemoryVersions,
  ): Promise<Page<MemoryVersion>> {
    return mapPage(await this.versions.list(actor, storeId, query), (row) => toVersionResource(row, query.view));
  }

  @Get('memory_versions/:id')
  @Requires('memory.read')
  @ForRunners('store.read')
  @Operation('Read a version', MemoryVersion)
  async getVersion(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Param('id') id: string,
    @Query({ schema: FullViewQuery }) { view }: ViewQuery,
  ): Promise<MemoryVersion> {
    return toVersionResource(await this.versions.read(actor, id, storeId), view);
  }

  @Post('memory_versions/:id/redact')
  @Requires('memory.write')
  @Operation("Erase an earlier version's content and path", MemoryVersion)
  async redact(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Param('id') id: string,
  ): Promise<MemoryVersion> {
    return toVersionResource(await this.versions.redact(actor, storeId, id), 'basic');
  }

  @Get('conflicts')
  @Requires('memory.read')
  @Operation('List the refused writes that were kept, newest first', pageOf(MemoryConflict))
  async listConflicts(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Query({ schema: ListMemoryConflicts }) query: ListMemoryConflicts,
  ): Promise<Page<MemoryConflict>> {
    return mapPage(await this.conflicts.list(actor, storeId, query), (row) => toConflictResource(row, query.view));
  }
}
