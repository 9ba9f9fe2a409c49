import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { AddProjectRemote, ListProjects, Location, pageOf, Project, UpdateProject, type Page } from '#libs/contract';
import { Operation } from '#libs/platform';
import { ProjectsService } from './projects.service.js';

@Controller('v1/projects')
export class ProjectsController {
  constructor(private readonly projects: ProjectsService) {}

  @Get()
  @Requires('workspace.read')
  @Operation("List the workspace's projects, newest first", pageOf(Project))
  list(@Caller() actor: Actor, @Query({ schema: ListProjects }) query: ListProjects): Promise<Page<Project>> {
    return this.projects.list(actor, query);
  }

  @Post()
  @Requires('memory.write')
  @Operation('Find the project at a location, creating it if it is new', Project)
  ensure(@Caller() actor: Actor, @Body({ schema: Location }) location: Location): Promise<Project> {
    return this.projects.ensureAt(actor, location);
  }

  @Post('lookup')
  @Requires('memory.read')
  @Operation('Find the project at a location', Project)
  lookUp(@Caller() actor: Actor, @Body({ schema: Location }) location: Location): Promise<Project> {
    return this.projects.getAt(actor, location);
  }

  @Get(':id')
  @Requires('workspace.read')
  @Operation('Read a project', Project)
  get(@Caller() actor: Actor, @Param('id') id: string): Promise<Project> {
    return this.projects.get(actor, id);
  }

  @Post(':id')
  @Requires('memory.write')
  @Operation('Rename a project', Project)
  rename(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: UpdateProject }) { name }: UpdateProject,
  ): Promise<Project> {
    return this.projects.rename(actor, id, name);
  }

  @Post(':id/remotes')
  @Requires('workspace.administer')
  @Operation('Give a project another remote, for a repository that has moved', Project)
  addRemote(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: AddProjectRemote }) body: AddProjectRemote,
  ): Promise<Project> {
    return this.projects.addRemote(actor, id, body);
  }
}
