import { Injectable } from '@nestjs/common';
import { describeHandoff } from '#libs/contract';
import type { Tx } from '#libs/platform';
import { isLive, lifecycleOf, type Session } from '#libs/sessions';
import { composeBaton, type BatonText } from './baton/compose.js';
import { advance, type LoggedEvent, type WorkNotes } from './baton/work-notes.js';
import { CheckpointsRepository } from './checkpoints.repository.js';
import type { Handoff } from './handoff.js';
import { HandoffsRepository } from './handoffs.repository.js';
import { isHeld } from './receipt.machine.js';
import { ReceiptsRepository } from './receipts.repository.js';
import { spotOfSession, type Spot } from './spot.js';

/** What a batch of events shows of a turn. */
export interface Activity {
  /** Its latest time. */
  at: Date;
  /** False if it only marks the start or end of one. */
  hasWork: boolean;
}

/**
 * Keeps a session's automatic baton up to date in the transaction that stores its events. So there is a baton
 * however the session ends, and none can be lost between an end and a later write. Only work makes a baton newer:
 * closing a window that was left open must not displace what was done since.
 */
@Injectable()
export class Checkpoints {
  constructor(
    private readonly checkpoints: CheckpointsRepository,
    private readonly handoffs: HandoffsRepository,
    private readonly receipts: ReceiptsRepository,
  ) {}

  notesOf(tx: Tx, session: Session): Promise<WorkNotes> {
    return this.checkpoints.getNotes(tx, session.id);
  }

  /** Brings the notes forward, and leaves the baton as it is. */
  async takeNotes(tx: Tx, session: Session, events: LoggedEvent[]): Promise<WorkNotes> {
    const notes = advance(await this.checkpoints.getNotes(tx, session.id), events);
    this.checkpoints.saveNotes(tx, session.id, notes);
    return notes;
  }

  /** A session that goes on from another works towards the same goal, whatever it is told first. */
  async inheritGoal(tx: Tx, session: Session, parent: Session): Promise<void> {
    const [notes, { goal }] = [await this.notesOf(tx, session), await this.notesOf(tx, parent)];
    this.checkpoints.saveNotes(tx, session.id, { ...notes, goal: notes.goal ?? goal });
  }

  /** What its baton would say now, less the handoff that it was given, which only its owner may know of. */
  describe(session: Session, notes: WorkNotes): string {
    const baton = composeBaton(notes, { root: session.gitRoot ?? session.cwd });
    const { summary, nextSteps: next_steps, openQuestions: open_questions, filesTouched: files_touched } = baton;
    return describeHandoff({ summary, next_steps, open_questions, files_touched });
  }

  async advance(tx: Tx, session: Session, events: LoggedEvent[], activity: Activity | undefined): Promise<void> {
    const isPrompted = session.promptCount > 0;
    const [notes, receipts, open] = await Promise.all([
      this.takeNotes(tx, session, events),
      this.receipts.list(tx, session.id),
      isPrompted ? this.lockOpen(tx, session) : undefined,
    ]);
    if (!isPrompted) return;

    const received = receipts.find(({ receipt }) => isHeld(receipt))?.handoff;
    const text = composeBaton(notes, { root: session.gitRoot ?? session.cwd, received });
    const baton = { ...text, ...spotOfSession(session) };
    if (!open) return activity?.hasWork ? this.create(tx, session, baton, activity.at) : undefined;

    // A branch that the person switches to between turns is not where this work is.
    const merelyMoved = !activity && notes.betweenTurns && session.branch !== open.branch;
    if (!merelyMoved) this.refresh(tx, { ...open, ...baton }, activity);
  }

  /** Of the ended sessions in a directory, only the one with the latest work keeps its baton. */
  async sessionEnded(tx: Tx, session: Session): Promise<void> {
    const open = await this.lockOpen(tx, session);
    if (!open) return;
    // Someone who has just left a session may be about to go on with it, so one that merely runs beside it is no rival.
    const newest = await this.checkpoints.getNewestBeside(tx, open, {
      ofLiveSessions: session.closeReason === 'quiet',
    });
    this.checkpoints.expireOlder(tx, session.ownerId, newest);
  }

  private async lockOpen(tx: Tx, { id, ownerId }: Session): Promise<Handoff | undefined> {
    const [, open] = await Promise.all([this.handoffs.lockScope(tx, ownerId), this.checkpoints.lockOpen(tx, id)]);
    return open;
  }

  private async create(tx: Tx, session: Session, baton: BatonText & Spot, asOf: Date): Promise<void> {
    // Once the baton is taken, only new work earns another: a straggling event must not hand the same work out twice.
    const straggles = !isLive(lifecycleOf(session)) || (session.reportedAt !== null && asOf < session.reportedAt);
    if (straggles && (await this.checkpoints.hasLeftAny(tx, session.id))) return;
    const created = await this.handoffs.create(tx, {
      ...baton,
      asOf,
      origin: 'checkpoint',
      workspaceId: session.workspaceId,
      fromMemberId: session.ownerId,
      fromSessionId: session.id,
      fromHarness: session.harness,
      toMemberId: session.ownerId,
      toHarness: null,
    });
    this.checkpoints.expireOlder(tx, session.ownerId, created);
  }

  private refresh(tx: Tx, handoff: Handoff, activity: Activity | undefined): void {
    if (!activity) return this.checkpoints.refresh(tx, handoff);
    const asOf = activity.at > handoff.asOf ? activity.at : handoff.asOf;
    const refreshed = { ...handoff, asOf, expiresAt: this.handoffs.newExpiry() };
    this.checkpoints.refresh(tx, refreshed);
    this.checkpoints.expireOlder(tx, handoff.fromMemberId, refreshed);
  }
}
