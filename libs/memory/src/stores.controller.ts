import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import {
  CreateMemoryStore,
  DeletedMemoryStore,
  ListMemoryStores,
  MemoryStore,
  pageOf,
  UpdateMemoryStore,
  type Page,
} from '#libs/contract';
import { mapPage, Operation } from '#libs/platform';
import { toStoreResource } from './resources.js';
import { StoreService } from './stores.service.js';

@Controller('v1/memory_stores')
export class StoresController {
  constructor(private readonly stores: StoreService) {}

  @Post()
  @Requires('memory.write')
  @Operation('Create a memory store', MemoryStore)
  async create(
    @Caller() actor: Actor,
    @Body({ schema: CreateMemoryStore }) body: CreateMemoryStore,
  ): Promise<MemoryStore> {
    return toStoreResource(await this.stores.create(actor, body));
  }

  @Get()
  @Requires('memory.read')
  @Operation("List the workspace's memory stores, newest first", pageOf(MemoryStore))
  async list(
    @Caller() actor: Actor,
    @Query({ schema: ListMemoryStores }) query: ListMemoryStores,
  ): Promise<Page<MemoryStore>> {
    return mapPage(await this.stores.list(actor, query), toStoreResource);
  }

  @Get(':store')
  @Requires('memory.read')
  @Operation('Read a memory store', MemoryStore)
  async get(@Caller() actor: Actor, @Param('store') id: string): Promise<MemoryStore> {
    return toStoreResource(await this.stores.get(actor, id));
  }

  @Post(':store')
  @Requires('memory.write')
  @Operation("Change a memory store's name, description or metadata", MemoryStore)
  async update(
    @Caller() actor: Actor,
    @Param('store') id: string,
    @Body({ schema: UpdateMemoryStore }) body: UpdateMemoryStore,
  ): Promise<MemoryStore> {
    return toStoreResource(await this.stores.update(actor, id, body));
  }

  @Post(':store/archive')
  @Requires('memory.write')
  @Operation('Archive a memory store, for good', MemoryStore)
  async archive(@Caller() actor: Actor, @Param('store') id: string): Promise<MemoryStore> {
    return toStoreResource(await this.stores.archive(actor, id));
  }

  @Delete(':store')
  @Requires('memory.write')
  @Operation('Delete a memory store, with its memories, versions and conflicts', DeletedMemoryStore)
  async delete(@Caller() actor: Actor, @Param('store') id: string): Promise<DeletedMemoryStore> {
    await this.stores.delete(actor, id);
    return { id, type: 'memory_store_deleted' };
  }
}
