import { Injectable } from '@nestjs/common';
import { Members, Tenants, type Actor } from '#libs/auth';
import type {
  Claim,
  CreateHandoff,
  DeclineHandoff,
  Handoff as HandoffResource,
  ListHandoffs,
  Page,
  PassHandoff,
} from '#libs/contract';
import { AppError, Clock, Database, forbidden, invalid, mapPage, type Tx } from '#libs/platform';
import { clipText, scrub, scrubText } from '#libs/redaction';
import {
  isHosted,
  isLive,
  lifecycleOf,
  Resumptions,
  SessionsRepository,
  SessionTransitions,
  type Session,
} from '#libs/sessions';
import { normalizeFolder, placeOf, Projects, workspaceAt } from '#libs/workspaces';
import { Deliveries } from './deliveries.js';
import { membersNamedIn, stateAt, toHandoffResource, type Handoff } from './handoff.js';
import { HandoffsRepository } from './handoffs.repository.js';
import { NOWHERE, spotOfPlace, spotOfSession, type Spot } from './spot.js';

const GOAL_LENGTH = 600;

/** What people and agents do with handoffs on purpose. */
@Injectable()
export class HandoffsService {
  constructor(
    private readonly db: Database,
    private readonly handoffs: HandoffsRepository,
    private readonly deliveries: Deliveries,
    private readonly sessions: SessionsRepository,
    private readonly transitions: SessionTransitions,
    private readonly resumptions: Resumptions,
    private readonly projects: Projects,
    private readonly members: Members,
    private readonly tenants: Tenants,
    private readonly clock: Clock,
  ) {}

  create(actor: Actor, request: CreateHandoff): Promise<HandoffResource> {
    const { summary, next_steps: nextSteps, open_questions: openQuestions, files_touched: filesTouched } = request;
    const text = scrub({ summary, nextSteps, openQuestions, filesTouched });
    if (text.summary.trim() === '') throw invalid([{ path: ['summary'], message: 'must not be empty' }]);
    return this.db.inTenant(actor.tenantId, async (tx) => {
      // Or the addressee could leave between the look-up and the commit, with the handoff left waiting for them.
      await this.members.lock(tx, 'shared');
      await this.tenants.demandRoom(tx);
      const sourceId = request.from_session_id;
      const source = sourceId ? await this.sessions.lockOwned(tx, actor, sourceId) : undefined;
      const workspaceId = source?.workspaceId ?? (await this.workspaceFor(tx, actor, request));
      const handoff = await this.handoffs.create(tx, {
        ...text,
        ...(await this.spotFor(tx, { ...actor, workspaceId, namedWorkspace: true }, request, source)),
        goal: clipText(await tx.masked(text.summary.trim()), GOAL_LENGTH),
        origin: 'written',
        asOf: this.clock.now(),
        workspaceId,
        fromMemberId: actor.memberId,
        fromSessionId: source?.id ?? null,
        fromHarness: source?.harness ?? null,
        toMemberId: await this.addressee(tx, workspaceId, request.to_user),
        toHarness: request.to_harness ?? null,
      });
      return this.describe(tx, handoff);
    });
  }

  get(actor: Actor, id: string): Promise<HandoffResource> {
    return this.db.inTenant(actor.tenantId, async (tx) =>
      this.describe(tx, await this.handoffs.getVisible(tx, actor, id)),
    );
  }

  list(actor: Actor, query: ListHandoffs): Promise<Page<HandoffResource>> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const page = await this.handoffs.list(tx, actor, query);
      return mapPage(page, await this.describer(tx, page.data));
    });
  }

  accept(actor: Actor, id: string, receiverId: string): Promise<Claim> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const isRunning = isLive(lifecycleOf(await this.sessions.getOwned(tx, actor, receiverId)));
      const receiver = await (isRunning
        ? this.sessions.lockOwned(tx, actor, receiverId)
        : this.resumptions.admit(tx, actor, receiverId));
      if (isHosted(receiver) && !isLive(lifecycleOf(receiver)))
        throw invalid([{ path: ['session_id'], message: 'is a hosted session that has ended. Resume it first' }]);
      const claimed = await this.deliveries.accept(tx, receiver, id);
      // After the claim, so that losing never reopens a session that had ended.
      if (claimed) await this.transitions.apply(tx, toBeTold(receiver, actor), { type: 'resume' });
      const handoff = claimed ?? (await this.handoffs.getVisible(tx, actor, id));
      // The winner may be asking again because its first reply was lost.
      return { claimed: handoff.acceptedBySessionId === receiver.id, handoff: await this.describe(tx, handoff) };
    });
  }

  /** From here on an automatic baton is frozen: its new reader is not shown what the session does later. */
  pass(actor: Actor, id: string, { to_user: toUser, to_harness: toHarness }: PassHandoff): Promise<HandoffResource> {
    return this.changeOpen(actor, id, async (handoff, tx) => {
      if (![handoff.fromMemberId, handoff.toMemberId].includes(actor.memberId)) {
        throw forbidden('Only its sender, or the person that it is for, can pass a handoff on.');
      }
      return {
        origin: handoff.origin === 'checkpoint' ? 'passed' : handoff.origin,
        toMemberId: await this.addressee(tx, handoff.workspaceId, toUser),
        toHarness,
        declinedByMemberId: null,
        declineReason: null,
        expiresAt: this.handoffs.newExpiry(),
      };
    });
  }

  /** The work is still undone, so a colleague's handoff goes back to them, or to anyone if they have left. One's own is cancelled. */
  decline(actor: Actor, id: string, { reason }: DeclineHandoff): Promise<HandoffResource> {
    return this.changeOpen(actor, id, async (handoff, tx) => {
      if (handoff.toMemberId !== actor.memberId)
        throw forbidden('Only the person that it is for can decline a handoff.');
      const sender = await this.members.findInWorkspace(tx, handoff.workspaceId, handoff.fromMemberId);
      return {
        state: handoff.fromMemberId === actor.memberId ? 'cancelled' : 'open',
        toMemberId: sender?.id ?? null,
        toHarness: null,
        declinedByMemberId: actor.memberId,
        declineReason: reason ? scrubText(reason) : null,
      };
    });
  }

  cancel(actor: Actor, id: string): Promise<HandoffResource> {
    return this.changeOpen(actor, id, (handoff) => {
      if (handoff.fromMemberId !== actor.memberId) throw forbidden('Only its sender can cancel a handoff.');
      return { state: 'cancelled' };
    });
  }

  freeThoseFor(tx: Tx, memberId: string): Promise<void> {
    return this.handoffs.freeStranded(tx, { memberId });
  }

  /** Looks up the people that these handoffs name, and returns the function that makes a resource of each. */
  async describer(tx: Tx, handoffs: Handoff[]): Promise<(handoff: Handoff) => HandoffResource> {
    const emails = await this.members.emails(tx, [...new Set(handoffs.flatMap(membersNamedIn))]);
    return (handoff) => toHandoffResource(handoff, emails, this.clock.now());
  }

  private async describe(tx: Tx, handoff: Handoff): Promise<HandoffResource> {
    return (await this.describer(tx, [handoff]))(handoff);
  }

  private changeOpen(
    actor: Actor,
    id: string,
    changesTo: (handoff: Handoff, tx: Tx) => Partial<Handoff> | Promise<Partial<Handoff>>,
  ): Promise<HandoffResource> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      await this.members.lock(tx, 'shared');
      await this.handoffs.lock(tx, id);
      const handoff = await this.handoffs.getVisible(tx, actor, id);
      const changes = await changesTo(handoff, tx);
      const state = stateAt(handoff, this.clock.now());
      // A repeated cancel, whose first reply was lost.
      if (state === 'cancelled' && changes.state === 'cancelled') return this.describe(tx, handoff);
      if (state !== 'open') throw new AppError('handoff_not_open', { message: `The handoff is already ${state}.` });
      return this.describe(tx, await this.handoffs.update(tx, id, changes));
    });
  }

  private async addressee(tx: Tx, workspaceId: string, name: string | null | undefined): Promise<string | null> {
    if (!name) return null;
    const member = await this.members.findInWorkspace(tx, workspaceId, name);
    if (!member) throw new AppError('invalid_request', { message: 'to_user: is not a member of the workspace' });
    return member.id;
  }

  private async workspaceFor(
    tx: Tx,
    actor: Actor,
    { cwd, git, project_id: projectId }: CreateHandoff,
  ): Promise<string> {
    if (cwd && git) return workspaceAt(actor, placeOf({ cwd, git }));
    return projectId ? (await this.projects.get(tx, actor, projectId)).workspaceId : actor.workspaceId;
  }

  private async spotFor(tx: Tx, actor: Actor, request: CreateHandoff, source: Session | undefined): Promise<Spot> {
    const { cwd, git, project_id: projectId } = request;
    if (cwd && git) {
      const place = placeOf({ cwd, git });
      return spotOfPlace(cwd, (await this.projects.ensure(tx, actor, place)).id, place);
    }
    if (source) {
      const place = cwd ? placeOf({ cwd, git: { root: source.gitRoot ?? source.cwd } }) : undefined;
      return { ...spotOfSession(source), ...(place && cwd !== source.cwd && { cwd, subpath: place.subpath }) };
    }
    if (projectId) return { ...NOWHERE, cwd: cwd ?? null, projectId };
    if (!cwd) return NOWHERE;
    // Only a path: the sender's earlier sessions there tell which project it is, so that other machines find it too.
    const earlier = await this.sessions.findLatestIn(tx, actor, cwd);
    const project = earlier && { projectId: earlier.projectId, subpath: earlier.subpath };
    return { ...NOWHERE, ...project, cwd, folder: earlier?.hasRemote ? null : normalizeFolder(cwd) };
  }
}

/** A hosted session learns from its next briefing of a handoff that someone else has accepted for it. */
function toBeTold(receiver: Session, actor: Actor): Session {
  if (!isHosted(receiver) || actor.sessionId === receiver.id) return receiver;
  return { ...receiver, run: { ...receiver.run, briefing: receiver.run.briefing ?? 'update' } };
}
