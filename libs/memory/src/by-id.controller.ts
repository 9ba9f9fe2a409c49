import { Controller, Get, Param, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { FullViewQuery, HistoryQuery, Memory, MemoryVersion, pageOf, type Page, type ViewQuery } from '#libs/contract';
import { mapPage, Operation } from '#libs/platform';
import { MemoryService } from './memory.service.js';
import { toMemoryResource, toVersionResource } from './resources.js';
import { VersionService } from './versions.service.js';

/** For a caller who has an id, as from a briefing, and does not know its store. */
@Controller('v1')
export class ByIdController {
  constructor(
    private readonly memories: MemoryService,
    private readonly versions: VersionService,
  ) {}

  @Get('memories/:id')
  @Requires('memory.read')
  @Operation('Read a memory of any store', Memory)
  async getMemory(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Query({ schema: FullViewQuery }) { view }: ViewQuery,
  ): Promise<Memory> {
    return toMemoryResource(await this.memories.read(actor, { id }), view);
  }

  @Get('memories/:id/versions')
  @Requires('memory.read')
  @Operation('List the versions of a memory of any store, newest first', pageOf(MemoryVersion))
  async listVersions(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Query({ schema: HistoryQuery }) query: HistoryQuery,
  ): Promise<Page<MemoryVersion>> {
    return mapPage(await this.versions.history(actor, { id }, query), (row) => toVersionResource(row, query.view));
  }

  @Get('memory_versions/:id')
  @Requires('memory.read')
  @Operation('Read a version of any store', MemoryVersion)
  async getVersion(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Query({ schema: FullViewQuery }) { view }: ViewQuery,
  ): Promise<MemoryVersion> {
    return toVersionResource(await this.versions.read(actor, id), view);
  }
}
