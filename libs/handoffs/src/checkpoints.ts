import { Injectable } from '@nestjs/common';
import type { Tx } from '#libs/platform';
import { isLive, lifecycleOf, type Session } from '#libs/sessions';
import { composeBaton } from './baton/compose.js';
import { advance, type LoggedEvent } from './baton/work-notes.js';
import { CheckpointsRepository } from './checkpoints.repository.js';
import type { Handoff } from './handoff.js';
import { HandoffsRepository } from './handoffs.repository.js';
import { isHeld, ReceiptsRepository } from './receipts.repository.js';
import { spotOfSession } from './spot.js';

/**
 * Keeps a session's automatic baton up to date in the transaction that stores its events. So there is a baton
 * however the session ends, and none can be lost between an end and a later write.
 */
@Injectable()
export class Checkpoints {
  constructor(
    private readonly checkpoints: CheckpointsRepository,
    private readonly handoffs: HandoffsRepository,
    private readonly receipts: ReceiptsRepository,
  ) {}

  /** `workedAt` is the time of the last of the events in which the person or the agent did something. */
  async advance(tx: Tx, session: Session, events: LoggedEvent[], workedAt: Date | undefined): Promise<void> {
    const notes = advance(await this.checkpoints.getNotes(tx, session.id), events);
    await this.checkpoints.saveNotes(tx, session.id, notes);
    if (session.promptCount === 0) return;

    const received = (await this.receipts.list(tx, session.id)).find(isHeld);
    const baton = {
      ...composeBaton(notes, { root: session.gitRoot ?? session.cwd, received }),
      ...spotOfSession(session),
    };
    await this.handoffs.lockScope(tx, session.ownerId);
    const open = await this.checkpoints.lockOpen(tx, session.id);
    if (open) return this.refresh(tx, { ...open, ...baton }, workedAt);

    // Once the baton is taken, only new work earns another: a straggling event must not hand the same work out twice.
    if (!workedAt || (!isLive(lifecycleOf(session)) && (await this.checkpoints.hasLeftAny(tx, session.id)))) return;
    const created = await this.handoffs.create(tx, {
      ...baton,
      origin: 'checkpoint',
      asOf: workedAt,
      workspaceId: session.workspaceId,
      fromMemberId: session.ownerId,
      fromSessionId: session.id,
      fromHarness: session.harness,
      toMemberId: session.ownerId,
      toHarness: null,
    });
    await this.checkpoints.expireOlder(tx, session.ownerId, created);
  }

  /** `endedAt` is given where someone ended the session on purpose: theirs is then the work to go on with. */
  async sessionEnded(tx: Tx, session: Session, endedAt: Date | undefined): Promise<void> {
    await this.handoffs.lockScope(tx, session.ownerId);
    const open = await this.checkpoints.lockOpen(tx, session.id);
    if (!open) return;
    await this.refresh(tx, open, endedAt);
    if (session.closeReason === 'quiet') {
      await this.checkpoints.expireOlder(tx, session.ownerId, await this.checkpoints.getNewestBeside(tx, open));
    }
  }

  private async refresh(tx: Tx, handoff: Handoff, at: Date | undefined): Promise<void> {
    const asOf = at && at > handoff.asOf ? at : handoff.asOf;
    const refreshed = { ...handoff, asOf, expiresAt: at ? this.handoffs.newExpiry() : handoff.expiresAt };
    await this.checkpoints.refresh(tx, refreshed);
    await this.checkpoints.expireOlder(tx, handoff.fromMemberId, refreshed);
  }
}
