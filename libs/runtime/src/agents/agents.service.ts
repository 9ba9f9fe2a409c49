import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { demand, Tenants, type Actor } from '#libs/auth';
import {
  canonicalJson,
  newId,
  type Agent,
  type CreateAgent,
  type ListAgents,
  type ListAgentVersions,
  type Page,
  type UpdateAgent,
} from '#libs/contract';
import {
  AppError,
  byCreation,
  Clock,
  Database,
  mapPage,
  notFound,
  patchMetadata,
  readCursor,
  toPage,
  type Prisma,
  type Row,
  type Tx,
} from '#libs/platform';
import { DEFAULT_AGENT, toAgentResource, withChanges, type Definition } from './agent.js';

/** An agent is its workspace's to use. Its prompt steers tools on its users' machines, so only its maker or an admin changes it. */
@Injectable()
export class AgentsService {
  constructor(
    private readonly db: Database,
    private readonly tenants: Tenants,
    private readonly clock: Clock,
  ) {}

  create(actor: Actor, request: CreateAgent): Promise<Agent> {
    const blank = {
      name: request.name,
      description: null,
      system: null,
      model: DEFAULT_AGENT.model,
      tools: [],
      metadata: {},
    };
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const owned = { tenantId: tx.tenantId, workspaceId: actor.workspaceId, ownerId: actor.memberId };
      const agent = await tx.prisma.agent.create({
        data: { ...owned, id: newId('agent'), version: 1, createdAt: this.clock.now() },
      });
      return this.addVersion(tx, agent, patched(blank, request));
    });
  }

  get(actor: Actor, id: string, version?: number): Promise<Agent> {
    return this.db.inTenant(actor.tenantId, (tx) => this.read(tx, actor, id, version));
  }

  async read(tx: Tx, actor: Actor, id: string, version?: number | null): Promise<Agent> {
    const agent = await find(tx, actor, id);
    return toAgentResource(agent, await versionOf(tx, agent, version));
  }

  list(actor: Actor, query: ListAgents): Promise<Page<Agent>> {
    const paged = byCreation(query);
    const where = {
      ...paged.where,
      workspaceId: actor.workspaceId,
      archivedAt: query.include_archived ? undefined : null,
    };
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const page = paged.toPage(await tx.prisma.agent.findMany({ ...paged.args, where }));
      const data = await Promise.all(
        page.data.map(async (agent) => toAgentResource(agent, await versionOf(tx, agent))),
      );
      return { ...page, data };
    });
  }

  listVersions(actor: Actor, id: string, { limit, page }: ListAgentVersions): Promise<Page<Agent>> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const agent = await find(tx, actor, id);
      const where = { agentId: id, version: { lt: readCursor(page, z.int32()) } };
      const versions = await tx.prisma.agentVersion.findMany({ where, orderBy: { version: 'desc' }, take: limit + 1 });
      return mapPage(
        toPage(versions, limit, (last) => last.version),
        (version) => toAgentResource(agent, version),
      );
    });
  }

  /** One that changes nothing makes no version. */
  update(actor: Actor, id: string, request: UpdateAgent): Promise<Agent> {
    return this.change(actor, id, async (tx, agent) => {
      if (agent.archivedAt) throw new AppError('agent_archived');
      if ((request.version ?? agent.version) !== agent.version) throw new AppError('agent_version_changed');
      const latest = await versionOf(tx, agent);
      const definition = patched(latest.definition as Definition, request);
      if (canonicalJson(definition) === canonicalJson(latest.definition)) return toAgentResource(agent, latest);
      await tx.prisma.agent.updateMany({ where: { id }, data: { version: agent.version + 1 } });
      return this.addVersion(tx, { ...agent, version: agent.version + 1 }, definition);
    });
  }

  archive(actor: Actor, id: string): Promise<Agent> {
    return this.change(actor, id, async (tx) => {
      await tx.prisma.agent.updateMany({ where: { id, archivedAt: null }, data: { archivedAt: this.clock.now() } });
      return this.read(tx, actor, id);
    });
  }

  private change(actor: Actor, id: string, work: (tx: Tx, agent: Row.Agent) => Promise<Agent>): Promise<Agent> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      await tx.sql`SELECT FROM agents WHERE id = ${id} FOR NO KEY UPDATE`;
      const agent = await find(tx, actor, id);
      if (agent.ownerId !== actor.memberId) demand(actor, 'workspace.administer');
      return work(tx, agent);
    });
  }

  private async addVersion(tx: Tx, agent: Row.Agent, definition: Definition): Promise<Agent> {
    await this.tenants.demandRoom(tx);
    const key = { tenantId: tx.tenantId, agentId: agent.id, version: agent.version };
    const data = { ...key, definition: definition as Prisma.InputJsonObject, createdAt: this.clock.now() };
    return toAgentResource(agent, await tx.prisma.agentVersion.create({ data }));
  }
}

async function find(tx: Tx, actor: Actor, id: string): Promise<Row.Agent> {
  const agent = await tx.prisma.agent.findFirst({ where: { id, workspaceId: { in: actor.workspaceIds } } });
  if (!agent) throw notFound('Agent');
  return agent;
}

async function versionOf(tx: Tx, agent: Row.Agent, version?: number | null): Promise<Row.AgentVersion> {
  const found = await tx.prisma.agentVersion.findFirst({
    where: { agentId: agent.id, version: version ?? agent.version },
  });
  if (!found) throw notFound('Agent version');
  return found;
}

function patched(current: Definition, request: UpdateAgent): Definition {
  const { name = current.name, description = current.description, metadata } = request;
  return {
    ...withChanges(current, request),
    name,
    description: description || null,
    metadata: patchMetadata(current.metadata, metadata),
  };
}
