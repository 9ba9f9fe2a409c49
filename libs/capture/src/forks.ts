import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import type { NewEvent } from '#libs/contract';
import { Checkpoints } from '#libs/handoffs';
import type { Tx } from '#libs/platform';
import { attachedSessionId, SessionAccess, SessionsRepository, type Session } from '#libs/sessions';

/** Links a session to the one that it goes on from. A link gives no right to read: that is checked at each reading. */
@Injectable()
export class Forks {
  constructor(
    private readonly sessions: SessionsRepository,
    private readonly access: SessionAccess,
    private readonly checkpoints: Checkpoints,
  ) {}

  /** The parent need not be here yet. It may be waiting in a spool, or be imported next month. */
  async link(tx: Tx, actor: Actor, session: Session, fresh: { known?: NewEvent; at: Date }[]): Promise<Session> {
    if (session.forkedFrom) return session;
    for (const { known: event, at } of fresh) {
      if (event?.type !== 'carryover.forked') continue;
      const { parent_external_id: externalId, through_seq: seq = null } = event;
      const parentId =
        event.session_id ?? (externalId && attachedSessionId(session.ownerId, session.harness, externalId));
      if (!parentId || parentId === session.id) continue;

      const forkedFrom = { session_id: parentId, seq, at: at.toISOString(), copied: false };
      await this.sessions.saveOrigin(tx, session.id, { forkedFrom });
      return this.inherit(tx, actor, { ...session, forkedFrom }, parentId);
    }
    return session;
  }

  /** Else its title and its baton's goal would be "go on". */
  private async inherit(tx: Tx, actor: Actor, session: Session, parentId: string): Promise<Session> {
    const parent = await this.sessions.find(tx, parentId);
    const right = parent && (await this.access.rightOf(tx, actor, parent));
    // An admin's reading is audited, and this one would not be.
    if (!parent || (right !== 'owner' && right !== 'shared')) return session;
    await this.checkpoints.inheritGoal(tx, session, parent);
    return { ...session, promptTitle: session.promptTitle ?? parent.title ?? parent.promptTitle };
  }
}
