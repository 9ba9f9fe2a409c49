import { Body, Controller, Delete, Get, Param, Post } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { CreateLink, Link, pageOf, SyncLink, UpdateLink, type Page } from '#libs/contract';
import { Operation } from '#libs/platform';
import { LinksService } from './links.service.js';

@Controller('v1/memory_stores/:store/links')
export class LinksController {
  constructor(private readonly links: LinksService) {}

  @Post()
  @Requires('workspace.administer')
  @Operation('Link a store to a git repository or to web documents', Link)
  create(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Body({ schema: CreateLink }) body: CreateLink,
  ): Promise<Link> {
    return this.links.create(actor, storeId, body);
  }

  @Get()
  @Requires('memory.read')
  @Operation("List a store's links, with their status", pageOf(Link))
  async list(@Caller() actor: Actor, @Param('store') storeId: string): Promise<Page<Link>> {
    return { data: await this.links.list(actor, storeId), next_page: null };
  }

  @Get(':id')
  @Requires('memory.read')
  @Operation("Get a link's status", Link)
  get(@Caller() actor: Actor, @Param('store') storeId: string, @Param('id') id: string): Promise<Link> {
    return this.links.get(actor, storeId, id);
  }

  @Post(':id')
  @Requires('workspace.administer')
  @Operation("Change a link's interval, or pause or resume it", Link)
  update(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Param('id') id: string,
    @Body({ schema: UpdateLink }) body: UpdateLink,
  ): Promise<Link> {
    return this.links.update(actor, storeId, id, body);
  }

  @Post(':id/sync')
  @Requires('memory.write')
  @Operation('Have a worker run a link now', Link)
  sync(
    @Caller() actor: Actor,
    @Param('store') storeId: string,
    @Param('id') id: string,
    @Body({ schema: SyncLink }) body: SyncLink,
  ): Promise<Link> {
    return this.links.sync(actor, storeId, id, body);
  }

  @Delete(':id')
  @Requires('workspace.administer')
  @Operation('Delete a link, and leave both sides as they are', Link)
  delete(@Caller() actor: Actor, @Param('store') storeId: string, @Param('id') id: string): Promise<Link> {
    return this.links.delete(actor, storeId, id);
  }
}
