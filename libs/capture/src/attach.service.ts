import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import type { Attachment, AttachSession, BriefingPreview, PreviewBriefing } from '#libs/contract';
import { Deliveries } from '#libs/handoffs';
import { Runtimes } from '#libs/lifecycle';
import { MemoryStores, toProjectResource } from '#libs/memory';
import { AppError, Clock, Config, Database, Maintenance, type Tx } from '#libs/platform';
import { Briefings } from '#libs/recall';
import { mayCapture, scrub } from '#libs/redaction';
import {
  attachedSessionId,
  isHosted,
  Resumptions,
  SessionsRepository,
  SessionsService,
  SessionTransitions,
  type Session,
} from '#libs/sessions';
import { captureRulesOf, placeOf, Projects, Revisions, workspaceAt, type Place } from '#libs/workspaces';

const NO_BRIEFING = { text: '', handoff: null, anchors: [] };

/** The start of a session that a harness runs: finds or makes it, gives it its handoff, and briefs it. */
@Injectable()
export class AttachService {
  constructor(
    private readonly db: Database,
    private readonly sessions: SessionsRepository,
    private readonly resources: SessionsService,
    private readonly transitions: SessionTransitions,
    private readonly resumptions: Resumptions,
    private readonly runtimes: Runtimes,
    private readonly maintenance: Maintenance,
    private readonly revisions: Revisions,
    private readonly projects: Projects,
    private readonly stores: MemoryStores,
    private readonly deliveries: Deliveries,
    private readonly briefings: Briefings,
    private readonly clock: Clock,
    private readonly config: Config,
  ) {}

  attach(actor: Actor, request: AttachSession): Promise<Attachment> {
    return this.db.inTenant(actor.tenantId, (tx) => this.attachIn(tx, actor, request));
  }

  /** A real start that is then undone, so that what it shows cannot drift from what a session is told. */
  async preview(actor: Actor, place: PreviewBriefing): Promise<BriefingPreview> {
    const request = { ...place, external_id: randomUUID(), claim: true, brief: true };
    const { briefing, anchors, handoff } = await this.db.rehearse(actor.tenantId, (tx) =>
      this.attachIn(tx, actor, request),
    );
    return { type: 'briefing_preview', briefing, anchors, handoff_id: handoff?.id ?? null };
  }

  private async attachIn(tx: Tx, actor: Actor, sent: AttachSession): Promise<Attachment> {
    const { title, model } = scrub(sent);
    const request = { ...sent, title, model, claim: sent.claim && !sent.imported };
    const id = attachedSessionId(actor.memberId, request.harness, request.external_id);
    const known = await this.admit(tx, actor, id, request);
    const row = await this.projects.get(tx, actor, known.projectId);
    const project = toProjectResource(row, (await this.stores.ensureForProject(tx, row)).id);
    if (request.claim) await this.start(tx, known, request);
    if (model && !known.harnessModel) await this.sessions.saveOrigin(tx, id, { harnessModel: model });

    const session = await this.sessions.getOwned(tx, actor, id);
    const isBriefed = request.brief && !request.imported;
    const { text, handoff, anchors } = isBriefed ? await this.briefings.compose(tx, session, project) : NO_BRIEFING;
    return {
      session: this.resources.describe(session),
      project,
      handoff,
      briefing: text,
      anchors,
      quiet_period_seconds: this.config.quietPeriodMs / 1000,
    };
  }

  /** An attach that claims nothing resumes nothing, so for a session that exists it passes the barrier. */
  private async admit(tx: Tx, actor: Actor, id: string, request: AttachSession): Promise<Session> {
    const isNew = !(await this.sessions.find(tx, id));
    if (isNew || request.claim) await this.maintenance.admit(tx);
    const revisionId = isNew ? await this.pin(tx, actor, placeOf(request)) : undefined;
    if (await this.sessions.lock(tx, id)) {
      const session = await this.sessions.getOwned(tx, actor, id);
      if (!request.claim) return session;
      await this.resumptions.demandResumable(tx, session);
      if (!isHosted(session)) return session;
      // It had been resumed as a hosted session, and now its harness has it again.
      await this.runtimes.apply(tx, session, { type: 'close' });
      await this.sessions.dropHosting(tx, id);
      return this.sessions.getOwned(tx, actor, id);
    }
    if (!revisionId || (await this.sessions.wasDeleted(tx, id))) throw new AppError('session_deleted');
    return this.create(tx, actor, id, request, revisionId);
  }

  private async pin(tx: Tx, actor: Actor, place: Place): Promise<string> {
    const { id, descriptor } = await this.revisions.pin(tx, workspaceAt(actor, place));
    if (!mayCapture(captureRulesOf(descriptor), place.remote)) throw new AppError('capture_not_allowed');
    return id;
  }

  private async create(tx: Tx, actor: Actor, id: string, request: AttachSession, revisionId: string): Promise<Session> {
    const place = placeOf(request);
    const project = await this.projects.ensure(tx, actor, place);
    const createdAt = this.clock.reported(request.at);
    const values = {
      id,
      kind: 'attached',
      title: request.title,
      workspaceId: project.workspaceId,
      projectId: project.id,
      harness: request.harness,
      externalId: request.external_id,
      cwd: request.cwd,
      gitRoot: request.git?.root || null,
      hasRemote: place.remote !== null,
      subpath: place.subpath,
      branch: place.branch,
      createdAt,
    };
    if (request.imported) {
      const history = { ...values, state: 'closed', closeReason: 'ended', closedAt: createdAt };
      return this.sessions.create(tx, actor, history, createdAt);
    }
    const session = await this.sessions.create(tx, actor, { ...values, state: 'open', revisionId });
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
