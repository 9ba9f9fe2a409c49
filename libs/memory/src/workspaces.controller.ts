import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { Caller, Requires, type Principal } from '#libs/auth';
import { CreateWorkspace, ListWorkspaces, pageOf, UpdateWorkspace, Workspace, type Page } from '#libs/contract';
import { Operation } from '#libs/platform';
import { WorkspacesService } from './workspaces.service.js';

@Controller('v1/workspaces')
export class WorkspacesController {
  constructor(private readonly workspaces: WorkspacesService) {}

  @Get()
  @Requires('self')
  @Operation("List the caller's workspaces", pageOf(Workspace))
  async list(
    @Caller() caller: Principal,
    @Query({ schema: ListWorkspaces }) query: ListWorkspaces,
  ): Promise<Page<Workspace>> {
    return { data: await this.workspaces.list(caller, query), next_page: null };
  }

  @Post()
  @Requires('tenant.administer')
  @Operation('Create a workspace, with the caller as its first member', Workspace)
  create(@Caller() caller: Principal, @Body({ schema: CreateWorkspace }) body: CreateWorkspace): Promise<Workspace> {
    return this.workspaces.create(caller, body);
  }

  @Get(':workspace')
  @Requires('self')
  @Operation('Get a workspace, by its id or name or as `default`', Workspace)
  get(@Caller() caller: Principal, @Param('workspace') name: string): Promise<Workspace> {
    return this.workspaces.get(caller, name);
  }

  @Post(':workspace')
  @Requires('tenant.administer')
  @Operation('Rename a workspace, make it the default, or set which remotes land in it', Workspace)
  update(
    @Caller() caller: Principal,
    @Param('workspace') name: string,
    @Body({ schema: UpdateWorkspace }) body: UpdateWorkspace,
  ): Promise<Workspace> {
    return this.workspaces.update(caller, name, body);
  }

  @Delete(':workspace')
  @Requires('tenant.administer')
  @Operation('Remove a workspace. It takes no new session, and keeps all that it has', Workspace)
  remove(@Caller() caller: Principal, @Param('workspace') name: string): Promise<Workspace> {
    return this.workspaces.remove(caller, name);
  }

  @Post(':workspace/restore')
  @Requires('tenant.administer')
  @Operation('Undo the removal of a workspace', Workspace)
  restore(@Caller() caller: Principal, @Param('workspace') name: string): Promise<Workspace> {
    return this.workspaces.restore(caller, name);
  }

  @Post(':workspace/purge')
  @Requires('tenant.administer')
  @Operation('Delete a removed workspace and all that it holds, for good', Workspace)
  purge(@Caller() caller: Principal, @Param('workspace') name: string): Promise<Workspace> {
    return this.workspaces.purge(caller, name);
  }
}
