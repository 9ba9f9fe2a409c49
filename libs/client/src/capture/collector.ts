import { type CloseSession, LIMITS, type NewEventInput, type Recorder } from '#libs/contract';
import { withoutToolOutput } from '#libs/redaction';
import { hasCode, sizeOf } from '../files.js';
import { messageOf } from '../errors.js';
import { readGitState } from '../git-state.js';
import { locate } from '../git.js';
import { isSameSignIn } from './account.js';
import { type Cursor, readCursor, saveCursor } from './cursor.js';
import { fingerprint } from './fingerprint.js';
import { Gaps } from './gaps.js';
import { type Note, noteIds, readNote, removeNote } from './inbox.js';
import { LockLostError, type UploadLock } from './lock.js';
import { type Batch, BATCH_BYTES, bytesOf, Outbox, prepare } from './outbox.js';
import { cachedRules, remoteOf } from './rules.js';
import { nameOf, type Spool } from './spool.js';
import { recordDrop } from './status.js';
import { type Bound, readTranscripts } from './transcript.js';
import { Turn } from './turn.js';
import { enforce, judge, readVerdict, type Verdict } from './verdict.js';
import { pause } from './wake.js';

/** How long after the turn's end its reply may take to reach the transcript. */
const REPLY_WAIT_MS = 500;
const POLL_MS = 25;
/** Longer after a killed session's last sign of life, the checkout may hold someone else's work. */
const GIT_STATE_FRESH_MS = 10 * 60_000;

const DISK_FAULTS = ['ENOSPC', 'EDQUOT', 'EROFS', 'EIO', 'EACCES', 'EMFILE', 'ENFILE'];

const EVERYTHING: Bound = { offset: Infinity, time: Infinity };
const boundAt = (note: Note): Bound => ({ offset: note.offset, time: Date.parse(note.at) });
const opensTurn = ({ moment }: Note): boolean => moment === 'start' || moment === 'prompt';

export type Recorders = (harness: string) => Recorder | undefined;

/** Turns one session's notes, with what its transcripts and git say, into batches. */
class SessionCollector {
  private readonly cursor: Cursor;
  private readonly turn: Turn;
  private readonly gaps: Gaps;
  private verdict?: Verdict;
  private batch?: Batch;
  private batchBytes = 0;
  private gitStateTaken = false;

  constructor(
    private readonly spool: Spool,
    private readonly lock: UploadLock,
    private readonly recorder: Recorder,
    private readonly name: string,
  ) {
    this.cursor = readCursor(spool, name);
    this.turn = new Turn(this.cursor.turn);
    this.gaps = new Gaps(spool, this.cursor.gaps);
    this.verdict = readVerdict(spool, name);
  }

  /** Batches are on disk before the cursor moves, so a crash repeats events and loses none. */
  async collect(notes: Note[]): Promise<void> {
    // An archived session can be brought back, so each new start of one asks the server again.
    if (this.cursor.final === 'session_read_only' && notes.some(({ moment }) => moment === 'start'))
      delete this.cursor.final;
    if (this.cursor.final || this.verdict?.leftOut) return;
    for (const [index, note] of notes.entries()) {
      const next = notes.find((later, laterIndex) => laterIndex > index && opensTurn(later));
      await this.take(note, next ? boundAt(next) : EVERYTHING);
      if (this.verdict?.leftOut) return;
    }
    this.seal();
    saveCursor(this.spool, this.name, this.cursor);
  }

  private async take(note: Note, nextTurn: Bound): Promise<void> {
    this.lock.renew();
    if (this.batch && !isSameSignIn(this.batch.account, note.account)) this.seal();
    this.gaps.seeNote(note);
    const isNew = !this.cursor.attach;
    if (this.gaps.covers(Date.parse(note.at))) {
      // The server does not hear of a session that has done nothing outside a pause.
      if (isNew) return;
    } else if (isNew || note.moment === 'start' || !this.verdict) {
      await this.begin(note);
      if (this.verdict?.leftOut) return;
    }
    if (note.missedBriefing) this.mark(note, { type: 'carryover.briefing_missed', briefing_id: note.missedBriefing });

    const moment = this.turn.isDouble(note) ? 'progress' : note.moment;
    if (moment !== 'prompt' && note.events?.length) {
      this.read(note, boundAt(note));
      this.admit(note, note.events);
    }
    switch (moment) {
      case 'start':
        return this.read(note, boundAt(note));
      case 'prompt':
        this.read(note, boundAt(note));
        this.add(note, ...this.turn.owedPrompt());
        this.turn.start(note);
        this.mark(note, { type: 'carryover.turn_started' });
        this.admit(note, note.events ?? []);
        if (note.transcript === undefined) this.add(note, ...this.turn.owedPrompt());
        return this.read(note, nextTurn);
      case 'compacted':
      case 'progress':
        if (sizeOf(note.transcript) === undefined) this.add(note, ...this.turn.owedPrompt());
        return this.read(note, nextTurn);
      case 'turn_end':
        await this.readReply(note, nextTurn);
        this.add(note, ...this.turn.end(note));
        await this.addGitState(note);
        return this.mark(note, { type: 'carryover.turn_ended' });
      case 'end':
        this.read(note, nextTurn);
        this.add(note, ...this.turn.end(note));
        if (note.reason === 'ended' || Date.now() - Date.parse(note.at) < GIT_STATE_FRESH_MS)
          await this.addGitState(note);
        this.open(note);
        return this.seal({ reason: note.reason ?? 'ended', at: note.at });
    }
  }

  private async begin(note: Note): Promise<void> {
    this.seal();
    const { harness, externalId, account, at } = note;
    const location = await locate(note.cwd);
    // A checkout that has been deleted since a hook judged it has no remote to show.
    const remote = this.verdict && !location.git ? undefined : remoteOf(location);
    this.verdict = judge(this.spool, { name: this.name, account, remote }, cachedRules(this.spool, account));
    this.cursor.attach = { ...location, harness, external_id: externalId, claim: false, at };
    this.open(note);
  }

  private read(note: Note, bound: Bound): void {
    if (note.transcript === undefined) return;
    const onSkipped = (cause: string): void => recordDrop(this.spool, this.name, cause);
    const reading = { recorder: this.recorder, positions: this.cursor.positions, onSkipped };
    try {
      this.admit(note, readTranscripts(reading, note.transcript, bound));
    } catch (error) {
      // The position stays, so a later note reads on from it.
      if (!hasCode(error, 'EACCES', 'ENOENT', 'ENOTDIR')) throw error;
      this.spool.log(`A transcript could not be read: ${messageOf(error)}`);
    }
  }

  private admit(note: Note, events: Iterable<NewEventInput>): void {
    for (const raw of events) {
      if (!this.gaps.admits(raw)) continue;
      const kept = this.verdict?.toolOutput === false ? withoutToolOutput(raw) : raw;
      const event = prepare({ ...kept, processed_at: raw.processed_at ?? note.at });
      if (this.turn.admits(event)) this.add(note, event);
    }
  }

  private async readReply(note: Note, nextTurn: Bound): Promise<void> {
    this.read(note, note.text ? boundAt(note) : nextTurn);
    const giveUpAt = Math.min(Date.parse(note.at), Date.now()) + REPLY_WAIT_MS;
    while (!this.turn.hasReply(note)) {
      this.read(note, nextTurn);
      if (this.turn.hasReply(note) || Date.now() >= giveUpAt || sizeOf(note.transcript) === undefined) return;
      await pause(POLL_MS);
    }
  }

  private async addGitState(note: Note): Promise<void> {
    // These notes were all left before git was asked, so a second answer would say nothing more about them.
    if (this.gitStateTaken) return;
    // The checkout shows what was done in a pause, also one that has come since the note.
    const showsPause = (): boolean =>
      this.gaps.anyBefore(Date.now()) || this.gaps.wasPaused(Date.parse(note.at), Date.now());
    if (showsPause()) return;
    this.gitStateTaken = true;
    const state = await readGitState(note.cwd);
    if (showsPause()) return;
    const mark = state && fingerprint(note.account.keyId + JSON.stringify(state));
    if (!state || mark === this.cursor.gitState) return;
    this.cursor.gitState = mark;
    this.mark(note, { type: 'carryover.git_state', ...state });
  }

  /** Adds an event that comes from the note itself. */
  private mark(note: Note, event: NewEventInput): void {
    this.add(note, prepare({ ...event, key: `${note.id}:${event.type}`, processed_at: note.at }));
  }

  private add(note: Note, ...events: NewEventInput[]): void {
    for (const event of events) {
      // A handoff that no agent saw must go back on offer, paused or not.
      if (event.type !== 'carryover.briefing_missed' && this.gaps.covers(Date.parse(event.processed_at ?? note.at)))
        continue;
      const bytes = bytesOf(event);
      if (this.batch?.events.length === LIMITS.eventsPerBatch || this.batchBytes + bytes > BATCH_BYTES) this.seal();
      this.open(note).events.push(event);
      this.batchBytes += bytes;
    }
  }

  private open({ account, at, harness, externalId, cwd }: Note): Batch {
    const attach = this.cursor.attach ?? { harness, external_id: externalId, cwd, claim: false };
    return (this.batch ??= { account, attach, queuedAt: at, events: [] });
  }

  private seal(close?: CloseSession): void {
    if (!this.batch) return;
    this.lock.renew();
    new Outbox(this.spool, this.name).add({ ...this.batch, close });
    this.batch = undefined;
    this.batchBytes = 0;
  }
}

/** Empties the inbox into the outbox. It needs no server, so a transcript is safe long before its harness deletes it. */
export async function collect(spool: Spool, lock: UploadLock, recorders: Recorders): Promise<void> {
  const bySession = new Map<string, Note[]>();
  for (const id of noteIds(spool)) {
    const note = readNote(spool, id);
    if (note && recorders(note.harness)) {
      const notes = bySession.get(nameOf(note)) ?? [];
      bySession.set(nameOf(note), notes);
      notes.push(note);
    } else {
      recordDrop(spool, undefined, `the note ${id} is damaged`);
      removeNote(spool, id);
    }
  }
  for (const [name, notes] of bySession) {
    const recorder = recorders(notes[0]?.harness ?? '');
    try {
      if (recorder) await new SessionCollector(spool, lock, recorder, name).collect(notes);
    } catch (error) {
      if (error instanceof LockLostError || hasCode(error, ...DISK_FAULTS)) throw error;
      // Kept, these notes would fail again and hold back every other session. The next one reads the transcript on.
      recordDrop(spool, name, `notes of ${name} could not be processed: ${messageOf(error)}`, notes.length);
    }
    for (const note of notes) removeNote(spool, note.id);
  }
  for (const outbox of Outbox.all(spool)) enforce(spool, outbox);
}
