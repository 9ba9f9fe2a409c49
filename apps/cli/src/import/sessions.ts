import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import {
  type ApiClient,
  ApiError,
  type Destination,
  type Destinations,
  HistorySender,
  messageOf,
  type SkippedLine,
  type Spool,
  type Tally,
  TranscriptReader,
  VERSION,
} from '#libs/client';
import { plural, type NewEventInput } from '#libs/contract';
import { concernsAll } from './failures.js';
import { Progress } from './progress.js';
import { eventsOf, filesOf, keyOf, titleOf, type Transcript } from './transcripts.js';

export interface Planned extends Transcript, Destination {
  bytes: number;
  modifiedAt: number;
  edition: string;
}

/** As `--json` prints it. */
export interface SessionOutcome {
  id: string | null;
  harness: string;
  external_id: string;
  cwd: string;
  paths: string[];
  status: 'found' | 'imported' | 'unchanged' | 'empty' | 'left_out' | 'failed';
  reason: string | null;
  events: number;
  new_events: number;
  paused_events: number;
  skipped_line_count: number;
  skipped_lines: SkippedLine[];
}

type Ending = Pick<SessionOutcome, 'status'> & { reason?: string };

/** For a transcript that names no folder. No folder is called so, and the capture rules treat it as one that has gone. */
const NO_FOLDER = '(unknown)';
/** A fork says so before anything else happens in it. */
const FORK_WITHIN = 5;

const LEFT_OUT = new Map([
  ['session_deleted', 'it was deleted, and stays so'],
  ['session_read_only', 'it is archived or finalized'],
  ['session_hosted', 'it has gone on as a hosted session'],
  ['capture_not_allowed', "the workspace's capture rules leave out this folder"],
]);

export async function planSession(transcript: Transcript, destinations: Destinations): Promise<Planned> {
  const files = filesOf(transcript).flatMap((path) => statSync(path, { throwIfNoEntry: false }) ?? []);
  const marks = [VERSION, transcript.paths, files.map(({ size, mtimeMs }) => [size, mtimeMs])];
  return {
    ...transcript,
    ...(await destinations.ofSession(transcript, { ...transcript, cwd: transcript.cwd || NO_FOLDER })),
    bytes: files.reduce((sum, { size }) => sum + size, 0),
    modifiedAt: files.reduce((latest, { mtimeMs }) => Math.max(latest, mtimeMs), 0),
    edition: createHash('sha256').update(JSON.stringify(marks)).digest('hex'),
  };
}

function endingOf({ sessionId, events, added, paused, refused, refusal }: Tally, dryRun?: boolean): Ending {
  if (refused > 0) return { status: 'failed', reason: `the server refused ${plural(refused, 'event')}: ${refusal}` };
  if (events > 0 && paused === events) return { status: 'left_out', reason: 'capture was paused' };
  if (events === 0) return { status: 'empty' };
  if (dryRun) return { status: 'found' };
  return { status: sessionId && added > 0 ? 'imported' : 'unchanged' };
}

/** A fork or continuation in which nothing has happened holds only its link. */
function* unlessUnused(events: Iterable<NewEventInput>): Generator<NewEventInput> {
  let links: NewEventInput[] | undefined = [];
  for (const event of events) {
    if (links && event.type === 'carryover.forked') {
      links.push(event);
    } else {
      yield* [...(links ?? []), event];
      links = undefined;
    }
  }
}

interface Setting {
  spool: Spool;
  api: ApiClient;
  scratch: string;
  signal: AbortSignal;
  dryRun?: boolean;
  keepEmpty: boolean;
  receiptsFolder: string;
}

export class SessionImport {
  private readonly outcomes: SessionOutcome[] = [];
  private readonly waiting: Set<Planned>;
  private readonly byId: Map<string, Planned>;
  private readonly progress: Progress;

  constructor(
    private readonly setting: Setting,
    sessions: Planned[],
  ) {
    this.waiting = new Set(sessions);
    this.byId = new Map(sessions.map((session) => [keyOf(session.harness, session.externalId), session]));
    this.progress = new Progress(
      'Session',
      sessions.length,
      sessions.reduce((sum, { bytes }) => sum + bytes, 0),
    );
  }

  async run(): Promise<SessionOutcome[]> {
    try {
      for (const session of this.waiting) await this.take(session);
      return this.outcomes;
    } finally {
      this.progress.clear();
    }
  }

  private async take(session: Planned): Promise<void> {
    this.waiting.delete(session);
    const reader = new TranscriptReader(this.setting.scratch);
    let tally: Tally | undefined;
    let ending: Ending = { status: 'left_out', reason: session.leftOut };
    try {
      if (!session.leftOut) {
        // A fork takes its title and its goal from its parent, if that is there.
        const parent = this.parentOf(session);
        if (parent && this.waiting.has(parent)) await this.take(parent);
        const sender = this.senderOf(session, reader);
        tally = sender.tally;
        await sender.send();
        ending = endingOf(tally, this.setting.dryRun);
      }
    } catch (error) {
      const leftOut = error instanceof ApiError ? LEFT_OUT.get(error.code ?? '') : undefined;
      if (this.setting.signal.aborted || (!leftOut && concernsAll(error))) throw error;
      ending = leftOut ? { status: 'left_out', reason: leftOut } : { status: 'failed', reason: messageOf(error) };
    }
    this.progress.passed(session.bytes);
    this.outcomes.push({
      id: tally?.sessionId ?? null,
      harness: session.harness,
      external_id: session.externalId,
      cwd: session.location.cwd,
      paths: session.paths,
      status: ending.status,
      reason: ending.reason ?? null,
      events: tally?.events ?? 0,
      new_events: tally?.added ?? 0,
      paused_events: tally?.paused ?? 0,
      skipped_line_count: reader.skippedCount,
      skipped_lines: reader.skipped,
    });
  }

  private senderOf(session: Planned, reader: TranscriptReader): HistorySender {
    const { spool, api, signal, dryRun, keepEmpty, receiptsFolder } = this.setting;
    if (!dryRun && HistorySender.isSpooled(spool, session))
      throw new Error('some of it still waits in the spool. `carryover flush` says why');
    const onProgress = (): void => this.progress.show(Math.min(reader.bytesRead, session.bytes));
    const history = {
      ...session,
      lacksTimes: session.archive.lacksTimes,
      title: titleOf(session, reader),
      events: keepEmpty ? eventsOf(session, reader) : unlessUnused(eventsOf(session, reader)),
    };
    return new HistorySender(spool, api, history, { signal, receiptsFolder, dryRun, keepEmpty, onProgress });
  }

  private parentOf(session: Planned): Planned | undefined {
    let seen = 0;
    for (const event of this.waiting.size > 0 ? eventsOf(session, new TranscriptReader(this.setting.scratch)) : []) {
      if (event.type === 'carryover.forked')
        return this.byId.get(keyOf(session.harness, event.parent_external_id ?? ''));
      if (++seen === FORK_WITHIN) break;
    }
    return undefined;
  }
}
