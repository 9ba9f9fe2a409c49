import { Injectable } from '@nestjs/common';
import type { Tx } from '#libs/platform';
import { EventLog, SessionTransitions, type Session } from '#libs/sessions';
import { CheckpointsRepository } from './checkpoints.repository.js';
import type { Handoff } from './handoff.js';
import { HandoffsRepository } from './handoffs.repository.js';
import { isHeld, ReceiptsRepository, type Received } from './receipts.repository.js';
import { obstacleTo, type Obstacle } from './spot.js';

/** What a session is to be told about handoffs. */
export interface Standing {
  held: Handoff | undefined;
  /** One that it was shown, gave back for want of a prompt, and can no longer have. */
  lost: Handoff | undefined;
  waiting: { handoff: Handoff; obstacle: Obstacle | undefined }[];
}

/**
 * Gives handoffs to sessions, and takes back those that nobody saw. A handoff has one holder at a time and is never
 * used up unseen. Every method expects the receiving session's lock to be held.
 */
@Injectable()
export class Deliveries {
  constructor(
    private readonly handoffs: HandoffsRepository,
    private readonly receipts: ReceiptsRepository,
    private readonly checkpoints: CheckpointsRepository,
    private readonly transitions: SessionTransitions,
    private readonly log: EventLog,
  ) {}

  /** At a session's start, claims the best handoff that waits where it works. Asking again claims no second one. */
  async deliver(tx: Tx, receiver: Session, start: { reopened: boolean; briefingId?: string }): Promise<void> {
    const { missedBriefingId } = await this.checkpoints.getNotes(tx, receiver.id);
    // The hook that asked has given up, so this reply has no reader.
    if (start.briefingId === missedBriefingId) return;

    // Taken before the sources are looked at, so that none of them wakes between the look and the claim.
    await this.handoffs.lockScope(tx, receiver.ownerId);
    const received = await this.receipts.list(tx, receiver.id);
    if (received.some(isHeld) && !start.reopened) return;
    if (await this.reclaim(tx, receiver, received, 'provisional', start.briefingId)) return;

    const quietSince = this.transitions.quietSince();
    for (const candidate of await this.handoffs.listCandidates(tx, receiver, quietSince)) {
      if (obstacleTo(candidate, receiver)) continue;
      const claimed = await this.claim(tx, receiver, candidate.id, 'provisional', start.briefingId);
      if (claimed) return this.checkpoints.expireOlder(tx, receiver.ownerId, claimed, quietSince);
    }
  }

  async claim(
    tx: Tx,
    receiver: Session,
    handoffId: string,
    receipt: 'provisional' | 'kept',
    briefingId?: string,
  ): Promise<Handoff | undefined> {
    await this.handoffs.lockScope(tx, receiver.ownerId);
    const claimed = await this.handoffs.claimIfOpen(tx, handoffId, receiver);
    if (!claimed) return undefined;
    await this.receipts.record(tx, receiver.id, handoffId, receipt, briefingId);
    await this.log.note(tx, receiver.id, 'handoff_received', { handoff_id: handoffId });
    return claimed;
  }

  /** A prompt shows that someone is there: the session keeps what it holds, and takes back what it gave up. */
  async prompted(tx: Tx, session: Session): Promise<void> {
    const received = await this.receipts.list(tx, session.id);
    if (!received.some(({ receipt }) => receipt === 'provisional' || receipt === 'given_back')) return;
    await this.handoffs.lockScope(tx, session.ownerId);
    await this.reclaim(tx, session, received, 'kept');
    for (const { id, receipt } of received) {
      if (receipt === 'provisional') await this.receipts.mark(tx, session.id, id, 'kept');
    }
  }

  /** For a session that ends, goes quiet or is deleted. */
  async giveBackUnprompted(tx: Tx, session: Session): Promise<void> {
    for (const { id, receipt } of await this.receipts.list(tx, session.id)) {
      if (receipt !== 'provisional') continue;
      await this.giveBack(tx, session, id, 'no_prompt');
      await this.receipts.mark(tx, session.id, id, 'given_back');
    }
  }

  /** The agent never saw this briefing, so what was claimed for it goes back, and is not claimed again on waking. */
  async briefingMissed(tx: Tx, session: Session, briefingId: string): Promise<void> {
    for (const received of await this.receipts.list(tx, session.id)) {
      if (received.briefingId !== briefingId) continue;
      if (isHeld(received)) await this.giveBack(tx, session, received.id, 'not_briefed');
      await this.receipts.mark(tx, session.id, received.id, 'unseen');
    }
  }

  async sessionDeleted(tx: Tx, session: Session): Promise<void> {
    await this.handoffs.lockScope(tx, session.ownerId);
    await this.giveBackUnprompted(tx, session);
    await this.handoffs.forgetSession(tx, session.id);
  }

  async standingOf(tx: Tx, session: Session): Promise<Standing> {
    const received = await this.receipts.list(tx, session.id);
    const candidates = await this.handoffs.listCandidates(tx, session, this.transitions.quietSince());
    return {
      held: received.find(isHeld),
      lost: received.find(({ receipt, state }) => receipt === 'lost' && state !== 'open'),
      waiting: candidates.map((handoff) => ({ handoff, obstacle: obstacleTo(handoff, session) })),
    };
  }

  private async giveBack(tx: Tx, session: Session, handoffId: string, reason: string): Promise<void> {
    await this.handoffs.lockScope(tx, session.ownerId);
    await this.handoffs.release(tx, handoffId);
    await this.log.note(tx, session.id, 'handoff_given_back', { handoff_id: handoffId, reason });
  }

  /** Tries for what the session gave back. Returns whether it got any. */
  private async reclaim(
    tx: Tx,
    session: Session,
    received: Received[],
    receipt: 'provisional' | 'kept',
    briefingId?: string,
  ): Promise<boolean> {
    let reclaimed = false;
    for (const handoff of received.filter((entry) => entry.receipt === 'given_back')) {
      if (await this.claim(tx, session, handoff.id, receipt, briefingId)) {
        reclaimed = true;
      } else {
        await this.receipts.mark(tx, session.id, handoff.id, 'lost');
        const { id, state, acceptedBySessionId } = (await this.handoffs.lock(tx, handoff.id)) ?? handoff;
        const fields = { handoff_id: id, state, accepted_by_session_id: acceptedBySessionId };
        await this.log.note(tx, session.id, 'handoff_lost', fields);
      }
    }
    return reclaimed;
  }
}
