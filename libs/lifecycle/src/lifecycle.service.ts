import { Injectable } from '@nestjs/common';
import { AuditLog, can, type Actor } from '#libs/auth';
import type { CloseSession, Resumed, Session as SessionResource } from '#libs/contract';
import { Deliveries } from '#libs/handoffs';
import { AppError, Clock, Database, Notifier, notFound, type Tx } from '#libs/platform';
import { Unindexer } from '#libs/recall';
import { WorkItems } from '#libs/runners';
import {
  isActive,
  isHosted,
  isLive,
  lifecycleOf,
  Resumptions,
  SessionsRepository,
  SessionsService,
  SessionTransitions,
  type Command,
  type Session,
} from '#libs/sessions';
import { Revisions } from '#libs/workspaces';
import { Endings } from './endings.js';
import { Runtimes } from './runtimes.js';

type Change = Extract<Command, { type: 'close' }> | { type: 'finalize' | 'archive' | 'unarchive' };

/** Changes a session's state together with all that follows from it, in one transaction. */
@Injectable()
export class LifecycleService {
  constructor(
    private readonly db: Database,
    private readonly sessions: SessionsRepository,
    private readonly resources: SessionsService,
    private readonly transitions: SessionTransitions,
    private readonly resumptions: Resumptions,
    private readonly revisions: Revisions,
    private readonly runtimes: Runtimes,
    private readonly work: WorkItems,
    private readonly deliveries: Deliveries,
    private readonly unindexer: Unindexer,
    private readonly endings: Endings,
    private readonly notifier: Notifier,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  close(actor: Actor, id: string, { reason, at }: CloseSession): Promise<SessionResource> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const session = can(actor, 'session.oversee')
        ? await this.sessions.lock(tx, id)
        : await this.sessions.lockOwned(tx, actor, id);
      if (!session || !actor.workspaceIds.includes(session.workspaceId)) throw notFound('Session');
      if (session.ownerId !== actor.memberId) {
        await this.audit.record(tx, actor, 'session.close', id, { owner: session.ownerEmail });
      }
      return this.apply(tx, session, { type: 'close', reason, at: at ? this.clock.reported(at) : undefined });
    });
  }

  resumeAttached(actor: Actor, id: string): Promise<Resumed> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const session = await this.resumptions.admit(tx, actor, id);
      if (isHosted(session)) throw new AppError('session_hosted');
      await this.transitions.apply(tx, session, { type: 'resume' });
      return { id, already_active: isActive(session, this.transitions.quietSince()) };
    });
  }

  change(actor: Actor, id: string, type: 'finalize' | 'archive' | 'unarchive'): Promise<SessionResource> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      // From here on it holds its revision again, unless a prune got there first.
      if (type === 'unarchive')
        await this.revisions.lock(tx, (await this.sessions.getOwned(tx, actor, id)).workspaceId, 'shared');
      return this.apply(tx, await this.sessions.lockOwned(tx, actor, id), { type });
    });
  }

  delete(actor: Actor, id: string): Promise<void> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      await this.erase(tx, await this.sessions.lockOwned(tx, actor, id));
      await this.audit.record(tx, actor, 'session.delete', id);
    });
  }

  /** For a session whose lock is held, and a caller that writes its own audit entry. */
  async erase(tx: Tx, session: Session): Promise<void> {
    if (session.run) {
      await this.work.release(tx, session.id);
      await this.work.forget(tx, session.id);
    }
    await this.unindexer.dropHandoffs(tx, await this.deliveries.sessionDeleted(tx, session));
    await this.unindexer.dropSession(tx, session.id);
    await this.sessions.delete(tx, session.id);
    this.notifier.changed(tx, session.id);
  }

  async closeAllOf(tx: Tx, memberId: string): Promise<void> {
    for (const session of await this.sessions.lockOpenOf(tx, memberId)) {
      if (isLive(lifecycleOf(session))) await this.apply(tx, session, { type: 'close', reason: 'ended' });
    }
  }

  /** For a session whose lock is held. */
  async apply(tx: Tx, session: Session, change: Change): Promise<SessionResource> {
    if (!isHosted(session)) {
      const { session: next, effects } = await this.transitions.apply(tx, session, change);
      if (effects.includes('ended')) await this.endings.follow(tx, next);
    } else if (change.type !== 'close') {
      await this.runtimes.apply(tx, session, change);
    } else if (!change.at) {
      // One with a time is a late word from the harness that the session once had.
      await this.runtimes.apply(tx, { ...session, closeReason: change.reason }, { type: 'close' });
    }
    // Read again, for the events that all this has added.
    return this.resources.describe((await this.sessions.find(tx, session.id)) ?? session);
  }
}
