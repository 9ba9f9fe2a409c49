import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { Caller, Requires, type Actor, type Principal } from '#libs/auth';
import {
  CreateWorkspace,
  ListProjects,
  ListWorkspaces,
  Location,
  pageOf,
  Project,
  Workspace,
  type Page,
} from '#libs/contract';
import { Operation } from '#libs/platform';
import { DirectoryService } from './directory.service.js';

@Controller('v1')
export class DirectoryController {
  constructor(private readonly directory: DirectoryService) {}

  @Get('workspaces')
  @Requires('self')
  @Operation("List the caller's workspaces", pageOf(Workspace))
  async listWorkspaces(
    @Caller() caller: Principal,
    @Query({ schema: ListWorkspaces }) { scope }: ListWorkspaces,
  ): Promise<Page<Workspace>> {
    return { data: await this.directory.listWorkspaces(caller, scope), next_page: null };
  }

  @Post('workspaces')
  @Requires('tenant.administer')
  @Operation('Create a workspace, with the caller as its first member', Workspace)
  createWorkspace(
    @Caller() caller: Principal,
    @Body({ schema: CreateWorkspace }) { name }: CreateWorkspace,
  ): Promise<Workspace> {
    return this.directory.createWorkspace(caller, name);
  }

  @Get('projects')
  @Requires('workspace.read')
  @Operation("List the workspace's projects, newest first", pageOf(Project))
  listProjects(@Caller() actor: Actor, @Query({ schema: ListProjects }) query: ListProjects): Promise<Page<Project>> {
    return this.directory.listProjects(actor, query);
  }

  @Get('projects/:id')
  @Requires('workspace.read')
  @Operation('Read a project', Project)
  getProject(@Caller() actor: Actor, @Param('id') id: string): Promise<Project> {
    return this.directory.getProject(actor, id);
  }

  @Post('projects')
  @Requires('memory.write')
  @Operation('Find the project at a location, creating it if it is new', Project)
  ensureProject(@Caller() actor: Actor, @Body({ schema: Location }) location: Location): Promise<Project> {
    return this.directory.ensureProjectAt(actor, location);
  }

  @Post('projects/lookup')
  @Requires('memory.read')
  @Operation('Find the project at a location', Project)
  lookUpProject(@Caller() actor: Actor, @Body({ schema: Location }) location: Location): Promise<Project> {
    return this.directory.getProjectAt(actor, location);
  }
}
