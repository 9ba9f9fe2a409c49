import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { Caller, ForRunners, Requires, type Actor } from '#libs/auth';
import {
  BasicViewQuery,
  CreateMemory,
  DeletedMemory,
  DeleteMemory,
  FullViewQuery,
  ListMemories,
  Memory,
  MemoryListItem,
  pageOf,
  UpdateMemory,
  WriteMemory,
  WrittenMemory,
  type Page,
  type ViewQuery,
} from '#libs/contract';
import { mapPage, Operation } from '#libs/platform';
import { MemoryService } from './memory.service.js';
import { toListItemResource, toMemoryResource } from './resources.js';

@Controller('v1/memory_stores/:store')
export class MemoriesController {
  constructor(private readonly memories: MemoryService) {}

  @Post('memories')
  @Requires('memory.write')
  @ForRunners('store.write')
  @Operation('Create a memory at a path that is free', Memory)
  async create(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Query({ schema: BasicViewQuery }) { view }: ViewQuery,
    @Body({ schema: CreateMemory }) body: CreateMemory,
  ): Promise<Memory> {
    return toMemoryResource(await this.memories.create(actor, storeId, body), view);
  }

  @Post('write')
  @Requires('memory.write')
  @Operation('Create, replace or add to the memory at a path', WrittenMemory)
  async write(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Query({ schema: BasicViewQuery }) { view }: ViewQuery,
    @Body({ schema: WriteMemory }) body: WriteMemory,
  ): Promise<WrittenMemory> {
    const { outcome, memory } = await this.memories.write(actor, storeId, body);
    return { outcome, memory: toMemoryResource(memory, outcome === 'merged' ? 'full' : view) };
  }

  @Get('memories')
  @Requires('memory.read')
  @ForRunners('store.read')
  @Operation('List memories by path', pageOf(MemoryListItem))
  async list(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Query({ schema: ListMemories }) query: ListMemories,
  ): Promise<Page<MemoryListItem>> {
    return mapPage(await this.memories.list(actor, storeId, query), (item) => toListItemResource(item, query.view));
  }

  @Get('memories/:id')
  @Requires('memory.read')
  @ForRunners('store.read')
  @Operation('Read a memory', Memory)
  async get(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Param('id') id: string,
    @Query({ schema: FullViewQuery }) { view }: ViewQuery,
  ): Promise<Memory> {
    return toMemoryResource(await this.memories.read(actor, { storeId, id }), view);
  }

  @Post('memories/:id')
  @Requires('memory.write')
  @ForRunners('store.write')
  @Operation("Change a memory's content or path", Memory)
  async update(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Param('id') id: string,
    @Query({ schema: BasicViewQuery }) { view }: ViewQuery,
    @Body({ schema: UpdateMemory }) body: UpdateMemory,
  ): Promise<Memory> {
    return toMemoryResource(await this.memories.update(actor, storeId, id, body), view);
  }

  @Delete('memories/:id')
  @Requires('memory.write')
  @ForRunners('store.write')
  @Operation('Delete a memory and keep its versions', DeletedMemory)
  async delete(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Param('id') id: string,
    @Query({ schema: DeleteMemory }) query: DeleteMemory,
  ): Promise<DeletedMemory> {
    await this.memories.delete(actor, { storeId, id }, query.expected_content_sha256);
    return { id, type: 'memory_deleted' };
  }
}
