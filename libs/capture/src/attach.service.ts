import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import type { Attachment, AttachSession } from '#libs/contract';
import { Deliveries } from '#libs/handoffs';
import { MemoryStores, toProjectResource } from '#libs/memory';
import { AppError, Clock, Config, Database, type Tx } from '#libs/platform';
import { Briefings } from '#libs/recall';
import {
  attachedSessionId,
  SessionsRepository,
  SessionsService,
  SessionTransitions,
  type Session,
} from '#libs/sessions';
import { placeOf, Projects } from '#libs/workspaces';

/** The start of a session that a harness runs: finds or makes it, gives it its handoff, and briefs it. */
@Injectable()
export class AttachService {
  constructor(
    private readonly db: Database,
    private readonly sessions: SessionsRepository,
    private readonly resources: SessionsService,
    private readonly transitions: SessionTransitions,
    private readonly projects: Projects,
    private readonly stores: MemoryStores,
    private readonly deliveries: Deliveries,
    private readonly briefings: Briefings,
    private readonly clock: Clock,
    private readonly config: Config,
  ) {}

  attach(actor: Actor, request: AttachSession): Promise<Attachment> {
    const id = attachedSessionId(actor.memberId, request.harness, request.external_id);
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const known = (await this.sessions.lock(tx, id)) ?? (await this.create(tx, actor, id, request));
      const row = await this.projects.get(tx, actor, known.projectId);
      const project = toProjectResource(row, (await this.stores.ensureForProject(tx, row)).id);
      if (request.claim) await this.start(tx, known, request);

      const session = await this.sessions.getOwned(tx, actor, id);
      const { text, handoff } = await this.briefings.compose(tx, session, project);
      return {
        session: this.resources.describe(session),
        project,
        handoff,
        briefing: text,
        quiet_period_seconds: this.config.quietPeriodMs / 1000,
      };
    });
  }

  private async create(tx: Tx, actor: Actor, id: string, request: AttachSession): Promise<Session> {
    if (await this.sessions.wasDeleted(tx, id)) throw new AppError('session_deleted');
    const place = placeOf(request);
    const project = await this.projects.ensure(tx, actor, place);
    const session = await this.sessions.create(tx, actor, {
      id,
      kind: 'attached',
      state: 'open',
      workspaceId: project.workspaceId,
      projectId: project.id,
      harness: request.harness,
      externalId: request.external_id,
      cwd: request.cwd,
      gitRoot: request.git?.root || null,
      hasRemote: place.remote !== null,
      subpath: place.subpath,
      branch: place.branch,
      createdAt: this.clock.reported(request.at),
    });
    await this.transitions.watchForQuiet(tx, session);
    return session;
  }

  /** A session keeps its first project and folder for life, but may be resumed on another branch. */
  private async start(tx: Tx, current: Session, request: AttachSession): Promise<void> {
    const sameCheckout = request.git && (request.git.root || null) === current.gitRoot;
    const branch = sameCheckout ? placeOf(request).branch : current.branch;
    const at = request.at ? this.clock.reported(request.at) : undefined;
    const { session, effects, stale } = await this.transitions.apply(
      tx,
      { ...current, branch },
      { type: 'resume', at },
    );
    if (stale) return;
    const start = { briefingId: request.briefing_id ?? null, startedAt: at ?? null };
    await this.deliveries.deliver(tx, session, start, effects.includes('opened'));
  }
}
