import { Injectable } from '@nestjs/common';
import type { Tx } from '#libs/platform';
import { EventLog, SessionTransitions, type Session } from '#libs/sessions';
import { CheckpointsRepository } from './checkpoints.repository.js';
import type { Handoff } from './handoff.js';
import { HandoffsRepository } from './handoffs.repository.js';
import { isHeld, react, type Receipt, type Signal, type Start } from './receipt.machine.js';
import { ReceiptsRepository } from './receipts.repository.js';
import { obstacleTo, type Candidate, type Obstacle } from './spot.js';

/** What a session is to be told about handoffs. */
export interface Standing {
  held: Handoff | undefined;
  /** One that it was shown, gave back for want of a prompt, and could not have again. */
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
  async deliver(tx: Tx, receiver: Session, start: Start, reopened: boolean): Promise<void> {
    const { missedBriefingId } = await this.checkpoints.getNotes(tx, receiver.id);
    // The hook that asked has given up, so this reply has no reader.
    if (missedBriefingId !== null && missedBriefingId === start.briefingId) return;

    const receipts = await this.signal(tx, receiver, { type: 'start', ...start });
    // What a session kept in an earlier run does not stop it from taking the newer work that waits.
    if (receipts.some(({ state }) => state === 'provisional' || (state === 'kept' && !reopened))) return;

    for (const candidate of await this.lockCandidates(tx, receiver)) {
      const claimed = !obstacleTo(candidate, receiver) && (await this.claim(tx, receiver, candidate.id));
      if (!claimed) continue;
      await this.receipts.save(tx, receiver.id, claimed.id, { state: 'provisional', ...start });
      return this.checkpoints.expireOlder(tx, receiver.ownerId, claimed, this.transitions.quietSince());
    }
  }

  /** On purpose, from wherever it waits. Gives it only if it was not the session's already. */
  async accept(tx: Tx, receiver: Session, handoffId: string): Promise<Handoff | undefined> {
    await this.handoffs.lockScope(tx, receiver.ownerId);
    const claimed = await this.claim(tx, receiver, handoffId);
    const earlier = (await this.receipts.list(tx, receiver.id)).find(({ handoff }) => handoff.id === handoffId);
    if (claimed || (earlier && isHeld(earlier.receipt))) {
      // The answer shows it to the caller, so it no longer depends on any briefing.
      const state = receiver.promptCount > 0 || earlier?.receipt.state === 'kept' ? 'kept' : 'provisional';
      await this.receipts.save(tx, receiver.id, handoffId, { state, briefingId: null, startedAt: null });
    }
    return claimed;
  }

  /** Lets each of the session's receipts react to what has happened, and returns them as they then are. */
  async signal(tx: Tx, session: Session, signal: Signal): Promise<Receipt[]> {
    const receipts: Receipt[] = [];
    for (const { handoff, receipt } of await this.receipts.list(tx, session.id)) {
      const { next = receipt, action } = react(receipt, signal) ?? {};
      if (action === 'give_back') await this.giveBack(tx, session, handoff.id, signal);
      const isLost = action === 'claim_again' && !(await this.claimAgain(tx, session, handoff.id, signal));
      const outcome: Receipt = isLost ? { ...receipt, state: 'lost' } : next;
      if (outcome !== receipt) await this.receipts.save(tx, session.id, handoff.id, outcome);
      receipts.push(outcome);
    }
    return receipts;
  }

  /** Gives the ids of the handoffs that go with it. */
  async sessionDeleted(tx: Tx, session: Session): Promise<string[]> {
    await this.handoffs.lockScope(tx, session.ownerId);
    await this.handoffs.lockAllOf(tx, session.id);
    await this.signal(tx, session, { type: 'left' });
    return this.handoffs.forgetSession(tx, session.id);
  }

  async standingOf(tx: Tx, session: Session): Promise<Standing> {
    const received = await this.receipts.list(tx, session.id);
    const candidates = await this.handoffs.listCandidates(tx, session, this.transitions.quietSince());
    return {
      held: received.find(({ receipt }) => isHeld(receipt))?.handoff,
      lost: received.find(({ receipt }) => receipt.state === 'lost')?.handoff,
      waiting: candidates.map((handoff) => ({ handoff, obstacle: obstacleTo(handoff, session) })),
    };
  }

  /** The lock comes first, so that no source wakes between this look and a claim. */
  private async lockCandidates(tx: Tx, receiver: Session): Promise<Candidate[]> {
    await this.handoffs.lockScope(tx, receiver.ownerId);
    return this.handoffs.listCandidates(tx, receiver, this.transitions.quietSince());
  }

  private async claim(tx: Tx, receiver: Session, handoffId: string): Promise<Handoff | undefined> {
    const claimed = await this.handoffs.claimIfOpen(tx, handoffId, receiver);
    if (claimed) await this.log.note(tx, receiver.id, 'handoff_received', { handoff_id: handoffId });
    return claimed;
  }

  private async giveBack(tx: Tx, session: Session, handoffId: string, cause: Signal): Promise<void> {
    await this.handoffs.lockScope(tx, session.ownerId);
    await this.handoffs.release(tx, handoffId);
    const reason = cause.type === 'left' ? 'no_prompt' : 'not_briefed';
    await this.log.note(tx, session.id, 'handoff_given_back', { handoff_id: handoffId, reason });
  }

  /** A new start is held to every rule of delivery. An agent that merely woke yields only to a source that did too. */
  private async claimAgain(tx: Tx, session: Session, handoffId: string, cause: Signal): Promise<boolean> {
    const candidate = (await this.lockCandidates(tx, session)).find(({ id }) => id === handoffId);
    const obstacle = candidate ? obstacleTo(candidate, session) : 'elsewhere';
    const mayClaim = cause.type === 'start' ? !obstacle : obstacle !== 'source_active';
    if (mayClaim && (await this.claim(tx, session, handoffId))) return true;

    const handoff = await this.handoffs.find(tx, handoffId);
    const fields = {
      handoff_id: handoffId,
      state: handoff?.state,
      accepted_by_session_id: handoff?.acceptedBySessionId,
    };
    await this.log.note(tx, session.id, 'handoff_lost', fields);
    return false;
  }
}
