import { Controller, Get } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { Link, pageOf, type Page } from '#libs/contract';
import { Operation } from '#libs/platform';
import { LinksService } from './links.service.js';

@Controller('v1/memory_links')
export class WorkspaceLinksController {
  constructor(private readonly links: LinksService) {}

  @Get()
  @Requires('memory.read')
  @Operation("List the links of all the workspace's stores, with their status", pageOf(Link))
  async list(@Caller() actor: Actor): Promise<Page<Link>> {
    return { data: await this.links.listInWorkspace(actor), next_page: null };
  }
}
