import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import {
  CreatedKey,
  CreateEnvironment,
  CreateEnvironmentKey,
  DeletedEnvironment,
  Environment,
  ListEnvironments,
  pageOf,
  UpdateEnvironment,
  type Page,
} from '#libs/contract';
import { mapPage, Operation } from '#libs/platform';
import { toEnvironmentResource } from './environments.js';
import { EnvironmentsService } from './environments.service.js';

@Controller('v1/environments')
export class EnvironmentsController {
  constructor(private readonly environments: EnvironmentsService) {}

  @Post()
  @Requires('session.use')
  @Operation('Create a pool of runners', Environment)
  async create(
    @Caller() actor: Actor,
    @Body({ schema: CreateEnvironment }) body: CreateEnvironment,
  ): Promise<Environment> {
    return toEnvironmentResource(await this.environments.create(actor, body));
  }

  @Get()
  @Requires('session.use')
  @Operation('List your environments and the shared ones. An admin sees all', pageOf(Environment))
  async list(
    @Caller() actor: Actor,
    @Query({ schema: ListEnvironments }) query: ListEnvironments,
  ): Promise<Page<Environment>> {
    return mapPage(await this.environments.list(actor, query), toEnvironmentResource);
  }

  @Get(':environment')
  @Requires('session.use')
  @Operation('Get an environment. `default` is your personal one', Environment)
  async get(@Caller() actor: Actor, @Param('environment') id: string): Promise<Environment> {
    return toEnvironmentResource(await this.environments.get(actor, id));
  }

  @Post(':environment')
  @Requires('session.use')
  @Operation('Change an environment. Only an admin may share one', Environment)
  async update(
    @Caller() actor: Actor,
    @Param('environment') id: string,
    @Body({ schema: UpdateEnvironment }) body: UpdateEnvironment,
  ): Promise<Environment> {
    return toEnvironmentResource(await this.environments.update(actor, id, body));
  }

  @Post(':environment/archive')
  @Requires('session.use')
  @Operation('Let no session start or resume in an environment', Environment)
  async archive(@Caller() actor: Actor, @Param('environment') id: string): Promise<Environment> {
    return toEnvironmentResource(await this.environments.archive(actor, id));
  }

  @Delete(':environment')
  @Requires('session.use')
  @Operation('Delete an environment that has no work under way, and revoke its keys', DeletedEnvironment)
  async delete(@Caller() actor: Actor, @Param('environment') name: string): Promise<DeletedEnvironment> {
    const { id } = await this.environments.delete(actor, name);
    return { id, environment_id: id, type: 'environment_deleted' };
  }

  @Post(':environment/keys')
  @Requires('session.use')
  @Operation("Make a key for runners, which reaches only this environment's work. It also needs key.manage", CreatedKey)
  createKey(
    @Caller() actor: Actor,
    @Param('environment') id: string,
    @Body({ schema: CreateEnvironmentKey }) body: CreateEnvironmentKey,
  ): Promise<CreatedKey> {
    return this.environments.createKey(actor, id, body);
  }
}
