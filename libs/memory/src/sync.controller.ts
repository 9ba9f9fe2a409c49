import { Body, Controller, Get, Param, Post, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { Caller, ForRunners, Requires, type Actor } from '#libs/auth';
import {
  BatchResults,
  Changes,
  ConflictComparison,
  ListChanges,
  ResolveConflict,
  ResolvedConflict,
  WriteBatch,
} from '#libs/contract';
import { Operation } from '#libs/platform';
import { ChangeFeed } from './change-feed.js';
import { ConflictService } from './conflict.service.js';
import { MemoryService } from './memory.service.js';
import { toMemoryResource } from './resources.js';

/** For clients that keep a copy of a store. */
@Controller('v1/memory_stores/:store')
export class SyncController {
  constructor(
    private readonly feed: ChangeFeed,
    private readonly memories: MemoryService,
    private readonly conflicts: ConflictService,
  ) {}

  @Get('changes')
  @Requires('memory.read')
  @ForRunners('store.read')
  @Operation('List the memories that have changed since a cursor, waiting for one if asked', Changes)
  changes(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Query({ schema: ListChanges }) query: ListChanges,
    @Res({ passthrough: true }) response: Response,
  ): Promise<Changes> {
    const gone = new AbortController();
    response.once('close', () => gone.abort());
    return this.feed.read(actor, storeId, query, gone);
  }

  @Post('batch')
  @Requires('memory.write')
  @ForRunners('store.hand_in')
  @Operation('Make many guarded writes, each with a result of its own', BatchResults)
  async batch(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Body({ schema: WriteBatch }) { writes }: WriteBatch,
  ): Promise<BatchResults> {
    return { data: await this.memories.writeAll(actor, storeId, writes) };
  }

  @Get('conflicts/:id')
  @Requires('memory.read')
  @Operation('Compare a conflict with its memory as that is now', ConflictComparison)
  compare(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Param('id') id: string,
  ): Promise<ConflictComparison> {
    return this.conflicts.compare(actor, id, storeId);
  }

  @Post('conflicts/:id/resolve')
  @Requires('memory.write')
  @Operation('Keep the current text, use that of the conflict, or merge the two', ResolvedConflict)
  async resolve(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Param('id') id: string,
    @Body({ schema: ResolveConflict }) body: ResolveConflict,
  ): Promise<ResolvedConflict> {
    const memory = await this.conflicts.resolve(actor, id, body, storeId);
    return { id, type: 'memory_conflict_resolved', memory: memory ? toMemoryResource(memory, 'basic') : null };
  }
}
