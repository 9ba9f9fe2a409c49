import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import {
  ApplyRevert,
  BasicViewQuery,
  DiffVersions,
  HistoryQuery,
  MemoryDiff,
  MemoryRevert,
  MemoryVersion,
  pageOf,
  ReadSnapshot,
  RestoredMemory,
  RestoreVersion,
  Snapshot,
  type Page,
  type ViewQuery,
} from '#libs/contract';
import { mapPage, Operation } from '#libs/platform';
import { toVersionResource } from '../resources.js';
import { VersionService } from '../versions.service.js';
import { RestoreService } from './restore.service.js';
import { RevertService } from './revert.service.js';
import { Snapshots } from './snapshots.js';

/** A session's writes are not under `/v1/sessions`: they are the workspace's to read, and they outlive the session. */
@Controller('v1')
export class ProvenanceController {
  constructor(
    private readonly versions: VersionService,
    private readonly snapshots: Snapshots,
    private readonly restores: RestoreService,
    private readonly reverts: RevertService,
  ) {}

  @Get('memory_stores/:store/snapshot')
  @Requires('memory.read')
  @Operation('List the versions that were current at a time, by path', Snapshot)
  snapshot(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Query({ schema: ReadSnapshot }) query: ReadSnapshot,
  ): Promise<Snapshot> {
    return this.snapshots.read(actor, storeId, query);
  }

  @Get('memory_versions/:id/diff')
  @Requires('memory.read')
  @Operation('Compare a version with the one before it, or with any other', MemoryDiff)
  diff(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Query({ schema: DiffVersions }) { from }: DiffVersions,
  ): Promise<MemoryDiff> {
    return this.restores.diff(actor, id, from);
  }

  @Post('memory_versions/:id/restore')
  @Requires('memory.write')
  @Operation('Make a memory as it was in this version, by a new one', RestoredMemory)
  restore(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: RestoreVersion }) body: RestoreVersion,
  ): Promise<RestoredMemory> {
    return this.restores.restore(actor, id, body);
  }

  @Get('memory_writers/:session/versions')
  @Requires('memory.read')
  @Operation('List the versions that a session wrote, in any store, newest first', pageOf(MemoryVersion))
  async listWritten(
    @Caller() actor: Actor,
    @Param('session') sessionId: string,
    @Query({ schema: HistoryQuery }) query: HistoryQuery,
  ): Promise<Page<MemoryVersion>> {
    return mapPage(await this.versions.writtenBy(actor, sessionId, query), (row) => toVersionResource(row, query.view));
  }

  @Get('memory_writers/:session/revert')
  @Requires('memory.read')
  @Operation("Preview the revert of a session's writes", MemoryRevert)
  previewRevert(
    @Caller() actor: Actor,
    @Param('session') sessionId: string,
    @Query({ schema: BasicViewQuery }) { view }: ViewQuery,
  ): Promise<MemoryRevert> {
    return this.reverts.preview(actor, sessionId, view);
  }

  @Post('memory_writers/:session/revert')
  @Requires('memory.write')
  @Operation('Take back what a session wrote, and keep what others have written since', MemoryRevert)
  revert(
    @Caller() actor: Actor,
    @Param('session') sessionId: string,
    @Query({ schema: BasicViewQuery }) { view }: ViewQuery,
    @Body({ schema: ApplyRevert }) body: ApplyRevert,
  ): Promise<MemoryRevert> {
    return this.reverts.apply(actor, sessionId, body, view);
  }
}
