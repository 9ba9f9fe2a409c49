import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import {
  Agent,
  CreateAgent,
  GetAgent,
  ListAgents,
  ListAgentVersions,
  pageOf,
  UpdateAgent,
  type Page,
} from '#libs/contract';
import { Operation } from '#libs/platform';
import { AgentsService } from './agents.service.js';

@Controller('v1/agents')
export class AgentsController {
  constructor(private readonly agents: AgentsService) {}

  @Post()
  @Requires('session.use')
  @Operation('Create an agent: a model, a prompt and tools', Agent)
  create(@Caller() actor: Actor, @Body({ schema: CreateAgent }) body: CreateAgent): Promise<Agent> {
    return this.agents.create(actor, body);
  }

  @Get()
  @Requires('session.read')
  @Operation("List the workspace's agents, newest first", pageOf(Agent))
  list(@Caller() actor: Actor, @Query({ schema: ListAgents }) query: ListAgents): Promise<Page<Agent>> {
    return this.agents.list(actor, query);
  }

  @Get(':id')
  @Requires('session.read')
  @Operation('Get an agent, by default its latest version', Agent)
  get(@Caller() actor: Actor, @Param('id') id: string, @Query({ schema: GetAgent }) query: GetAgent): Promise<Agent> {
    return this.agents.get(actor, id, query.version);
  }

  @Get(':id/versions')
  @Requires('session.read')
  @Operation("List an agent's versions, newest first", pageOf(Agent))
  listVersions(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Query({ schema: ListAgentVersions }) query: ListAgentVersions,
  ): Promise<Page<Agent>> {
    return this.agents.listVersions(actor, id, query);
  }

  @Post(':id')
  @Requires('session.use')
  @Operation('Make a new version of an agent. Sessions keep the one that they began with', Agent)
  update(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: UpdateAgent }) body: UpdateAgent,
  ): Promise<Agent> {
    return this.agents.update(actor, id, body);
  }

  @Post(':id/archive')
  @Requires('session.use')
  @Operation('Let no new session use an agent', Agent)
  archive(@Caller() actor: Actor, @Param('id') id: string): Promise<Agent> {
    return this.agents.archive(actor, id);
  }
}
