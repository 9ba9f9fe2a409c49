import { Injectable } from '@nestjs/common';
import { Tenants, type Actor } from '#libs/auth';
import {
  newId,
  OWN_HARNESS,
  type CreateSession,
  type ForkSession,
  type Location,
  type Session as Resource,
  type SessionAgent,
} from '#libs/contract';
import { AppError, Clock, Database, notFound, type Prisma, type Tx } from '#libs/platform';
import { scrub } from '#libs/redaction';
import { Environments } from '#libs/runners';
import {
  NEW_RUN,
  SessionAccess,
  SessionsRepository,
  SessionsService,
  SessionTransitions,
  type HostedSession,
  type Hosting,
  type Session,
} from '#libs/sessions';
import { HostedAdmissions, placeOf, Projects, workspaceAt, type Admitted, type WantedModel } from '#libs/workspaces';
import { DEFAULT_AGENT, snapshotOf } from '../agents/agent.js';
import { AgentsService } from '../agents/agents.service.js';
import { Inputs } from '../input/inputs.js';
import { readInputs } from '../input/intake.js';
import { Histories } from './histories.js';
import { Hostings } from './hostings.js';
import { LiveRuntimes } from './live-runtimes.js';

/** Where a session is, for projects and handoffs, if it names no directory. */
const NOWHERE_IN_PARTICULAR = 'hosted';

type Spot = Pick<Session, 'projectId' | 'cwd' | 'gitRoot' | 'hasRemote' | 'subpath' | 'branch'>;
type Extras = Spot & Partial<Pick<Session, 'title' | 'metadata'>> & { forkedFrom?: Prisma.InputJsonObject };

/** Makes hosted sessions: from nothing, or from the first turns of another. */
@Injectable()
export class CreateService {
  constructor(
    private readonly db: Database,
    private readonly admissions: HostedAdmissions,
    private readonly runtimes: LiveRuntimes,
    private readonly hostings: Hostings,
    private readonly histories: Histories,
    private readonly agents: AgentsService,
    private readonly environments: Environments,
    private readonly projects: Projects,
    private readonly sessions: SessionsRepository,
    private readonly resources: SessionsService,
    private readonly access: SessionAccess,
    private readonly transitions: SessionTransitions,
    private readonly inputs: Inputs,
    private readonly tenants: Tenants,
    private readonly clock: Clock,
  ) {}

  async create(caller: Actor, request: CreateSession): Promise<Resource> {
    const location = { cwd: request.cwd ?? NOWHERE_IN_PARTICULAR, git: request.git };
    const inputs = await readInputs(request.initial_events ?? [], 'initial_events');
    const { actor, agent } = await this.db.inTenant(caller.tenantId, async (tx) => {
      const routed = {
        ...caller,
        workspaceId: await this.workspaceFor(tx, caller, request, location),
        namedWorkspace: true,
      };
      return { actor: routed, agent: await this.agentFor(tx, routed, request) };
    });

    return this.admit(actor, request.model ?? (request.agent ? agent.model : null), async (tx, admitted, id) => {
      const hosting = await this.hostings.first(tx, actor, admitted, agent, request);
      const extras = {
        ...(await this.spotAt(tx, actor, location)),
        ...scrub({ title: request.title, metadata: request.metadata ?? {} }),
      };
      await this.inputs.apply(tx, actor, await this.insert(tx, actor, id, admitted, hosting, extras), inputs);
    });
  }

  async fork(caller: Actor, sourceId: string, request: ForkSession): Promise<Resource> {
    const { source, point } = await this.db.inTenant(caller.tenantId, async (tx) => {
      const { session } = await this.access.read(tx, caller, sourceId, 'events');
      return { source: session, point: await this.histories.forkPoint(tx, session, request.turn) };
    });
    const actor = { ...caller, workspaceId: source.workspaceId, namedWorkspace: true };
    // A colleague's directories are on their machine, and how far they trust a tool says nothing of the caller.
    const own = source.ownerId === actor.memberId ? source.hosting : null;
    const wishes = {
      ...request,
      environment_id: request.environment_id ?? own?.environmentId,
      cwd: request.cwd ?? own?.workdir,
      thinking: request.thinking ?? source.hosting?.thinking,
      approval_mode: request.approval_mode ?? own?.approvalMode,
    };

    return this.admit(actor, request.model ?? source.hosting?.model ?? null, async (tx, admitted, id) => {
      const fresh = await this.hostings.first(tx, actor, admitted, source.hosting?.agent ?? DEFAULT_AGENT, wishes);
      const attached =
        own?.resources ?? source.hosting?.resources.map((resource) => ({ ...resource, mount_path: null }));
      const resources = attached ? await this.hostings.mount(tx, actor, attached) : fresh.resources;
      const { projectId, cwd, gitRoot, hasRemote, subpath, branch } = source;
      const fork = await this.insert(
        tx,
        actor,
        id,
        admitted,
        { ...fresh, resources, context: point.context },
        {
          ...(request.cwd
            ? await this.spotAt(tx, actor, { cwd: request.cwd, git: request.git })
            : { projectId, cwd, gitRoot, hasRemote, subpath, branch }),
          ...scrub({ title: request.title ?? source.title }),
          forkedFrom: { session_id: source.id, seq: point.seq, copied: true },
        },
      );
      await this.sessions.save(tx, await this.histories.copy(tx, actor, source, fork, point.seq));
    });
  }

  private admit(
    actor: Actor,
    model: WantedModel | null,
    store: (tx: Tx, admitted: Admitted, id: string) => Promise<void>,
  ): Promise<Resource> {
    const id = newId('session');
    return this.admissions.admit(
      { tenantId: actor.tenantId, workspaceId: actor.workspaceId, model },
      async (tx, admitted) => {
        await this.tenants.demandRoom(tx);
        await this.runtimes.admit(tx, actor, id, () => store(tx, admitted, id));
        return this.resources.describe(await this.sessions.getOwned(tx, actor, id));
      },
    );
  }

  private async insert(
    tx: Tx,
    actor: Actor,
    id: string,
    { revision }: Admitted,
    hosting: Hosting,
    extras: Extras,
  ): Promise<HostedSession> {
    const session = await this.sessions.create(tx, actor, {
      ...extras,
      id,
      kind: 'hosted',
      hosting: hosting as object,
      run: NEW_RUN as object,
      state: 'open',
      workspaceId: actor.workspaceId,
      revisionId: revision.id,
      harness: OWN_HARNESS,
      externalId: id,
      createdAt: this.clock.now(),
    });
    await this.transitions.watchForQuiet(tx, session);
    return session as HostedSession;
  }

  /** An environment is of one workspace, so naming it names that. */
  private async workspaceFor(
    tx: Tx,
    actor: Actor,
    { environment_id: id }: CreateSession,
    location: Location,
  ): Promise<string> {
    const environment = id && id !== 'default' ? await this.environments.get(tx, actor, id) : undefined;
    return environment && !actor.namedWorkspace ? environment.workspaceId : workspaceAt(actor, placeOf(location));
  }

  private async agentFor(tx: Tx, actor: Actor, { agent: choice }: CreateSession): Promise<SessionAgent> {
    if (!choice) return DEFAULT_AGENT;
    const agent = await this.agents.read(tx, actor, choice.id, choice.version);
    if (agent.workspace_id !== actor.workspaceId) throw notFound('Agent');
    if (agent.archived_at) throw new AppError('agent_archived');
    return snapshotOf(agent, choice);
  }

  private async spotAt(tx: Tx, actor: Actor, location: Location): Promise<Spot> {
    const place = placeOf(location);
    const { id: projectId } = await this.projects.ensure(tx, actor, place);
    const { remote, subpath, branch } = place;
    return {
      projectId,
      cwd: location.cwd,
      gitRoot: location.git?.root || null,
      hasRemote: remote !== null,
      subpath,
      branch,
    };
  }
}
