import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import {
  route,
  type Attachment,
  type AttachSessionInput,
  LIMITS,
  type NewEventInput,
  type SentEvents,
} from '#libs/contract';
import { scrubText, withoutToolOutput } from '#libs/redaction';
import type { ApiClient } from '../api.js';
import { readCursor } from '../capture/cursor.js';
import { Gaps } from '../capture/gaps.js';
import { BATCH_BYTES, bytesOf, Outbox, prepare } from '../capture/outbox.js';
import { nameOf, type SessionRef, type Spool } from '../capture/spool.js';
import { readJson, writePrivate } from '../files.js';
import { sendWhatIsTaken } from '../halving.js';
import { backOff, mayWorkLater } from '../retry.js';
import type { Destination } from './destinations.js';

/** One session, as its transcript tells it. */
export interface History extends SessionRef, Destination {
  createdAt: string;
  /** When its files were last written. */
  modifiedAt: number;
  /** Its events' times are guesses, so any pause in its life keeps all of them back. */
  lacksTimes?: boolean;
  model?: { provider?: string; id: string };
  title?: string;
  /** It changes whenever `events` might. */
  edition: string;
  /** Not yet redacted. */
  events: Iterable<NewEventInput>;
}

export interface Tally {
  /** Unset while the server has not been told of the session. */
  sessionId?: string;
  events: number;
  /** Those that the server lacked. */
  added: number;
  /** Those that a pause keeps back. */
  paused: number;
  /** Those that the server would not take, and why it refused the first. */
  refused: number;
  refusal?: string;
}

/** How far an import has come. Without it the events are sent again, which is harmless. */
interface Bookmark {
  sessionId: string;
  edition: string;
  /** How many of the edition's events have been dealt with. */
  reached: number;
  /** The length of the server's log then. A shorter one has been restored from a backup. */
  logLength: number;
}

const MOST_TRIES = 6;
/** Events between two looks at the signal and reports of progress. */
const STRIDE = 200;

const asLabel = (text: string | undefined): string | undefined =>
  scrubText(text ?? '')
    .replace(/\s+/g, ' ')
    .trim()
    .slice(0, LIMITS.name)
    .toWellFormed() || undefined;

interface Options {
  signal: AbortSignal;
  /** Where this machine notes what it has imported to this tenant. */
  receiptsFolder: string;
  /** Reads and counts, and tells the server nothing. */
  dryRun?: boolean;
  /** A transcript with no events makes a session too. */
  keepEmpty?: boolean;
  onProgress(): void;
}

/** Sends one session's history straight to the server, a batch at a time. The transcript is its own spool. */
export class HistorySender {
  readonly tally: Tally = { events: 0, added: 0, paused: 0, refused: 0 };
  private readonly gaps: Gaps;
  private readonly bookmarkPath: string;
  private bookmark?: Bookmark;

  constructor(
    spool: Spool,
    private readonly api: ApiClient,
    private readonly history: History,
    private readonly options: Options,
  ) {
    const { periods } = readCursor(spool, nameOf(history)).gaps;
    this.gaps = new Gaps(spool, { periods, readTo: Date.parse(history.createdAt) });
    this.bookmarkPath = join(options.receiptsFolder, `${nameOf(history)}.json`);
  }

  /** Then history must wait: it would take the place of events that are to make a handoff. */
  static isSpooled(spool: Spool, session: SessionRef): boolean {
    return new Outbox(spool, nameOf(session)).files().length > 0;
  }

  async send(): Promise<void> {
    const { history, tally, options } = this;
    let batch: NewEventInput[] = [];
    let [bytes, time] = [0, history.createdAt];
    for (const raw of history.events) {
      tally.events += 1;
      if (tally.events % STRIDE === 0) await this.breathe();
      time = raw.processed_at ?? time;
      if (!this.admits(raw)) {
        tally.paused += 1;
        continue;
      }
      if (options.dryRun || tally.events <= (await this.attach()).reached) continue;

      const event = prepare({ ...(history.toolOutput ? raw : withoutToolOutput(raw)), processed_at: time });
      const size = bytesOf(event);
      if (batch.length === LIMITS.eventsPerBatch || bytes + size > BATCH_BYTES) {
        await this.deliver(batch, tally.events - 1);
        [batch, bytes] = [[], 0];
      }
      batch.push(event);
      bytes += size;
    }
    if (batch.length > 0) await this.deliver(batch, tally.events);
    if (tally.events === 0 && options.keepEmpty && !options.dryRun && !this.metPause()) await this.attach();
  }

  private admits(event: NewEventInput): boolean {
    if (!this.gaps.admits(event) || (this.history.lacksTimes && this.metPause())) return false;
    // Its summary would retell the pause.
    const isSummary = event.type === 'agent.thread_context_compacted' && event.content !== undefined;
    return !(isSummary && this.tally.paused > 0);
  }

  private metPause(): boolean {
    return this.gaps.wasPaused(Date.parse(this.history.createdAt), this.history.modifiedAt);
  }

  private async breathe(): Promise<void> {
    await setImmediate();
    this.options.signal.throwIfAborted();
    this.options.onProgress();
  }

  private async attach(): Promise<Bookmark> {
    if (this.bookmark) return this.bookmark;
    const { harness, externalId, location, createdAt, model, title, edition } = this.history;
    const modelId = asLabel(model?.id);
    const request: AttachSessionInput = {
      ...location,
      harness,
      external_id: externalId,
      imported: true,
      at: createdAt,
      model: modelId ? { provider: asLabel(model?.provider), id: modelId } : undefined,
      title: this.metPause() ? undefined : asLabel(title),
    };
    const { session } = await this.post<Attachment>(this.api, '/v1/sessions/attach', request);
    const saved = readJson<Bookmark>(this.bookmarkPath);
    const holds =
      saved?.sessionId === session.id && saved.edition === edition && saved.logLength <= session.event_count;
    this.tally.sessionId = session.id;
    this.bookmark = {
      sessionId: session.id,
      edition,
      reached: holds ? saved.reached : 0,
      logLength: session.event_count,
    };
    return this.bookmark;
  }

  private async deliver(events: NewEventInput[], reached: number): Promise<void> {
    const bookmark = await this.attach();
    await sendWhatIsTaken(
      events,
      (some) => this.append(bookmark, some),
      (_, cause) => this.refuse(cause),
    );
    // A repeat tries the refused ones again, and reports them again.
    if (this.tally.refused === 0) writePrivate(this.bookmarkPath, JSON.stringify({ ...bookmark, reached }));
    this.options.onProgress();
  }

  private async append(bookmark: Bookmark, events: NewEventInput[]): Promise<void> {
    const path = route`/v1/sessions/${bookmark.sessionId}/events`;
    const api = this.api.inWorkspace(undefined);
    const { data, rejected } = await this.post<SentEvents>(api, path, { events, imported: true });
    const added = new Set(data.map(({ seq }) => seq).filter((seq) => seq > bookmark.logLength));
    bookmark.logLength = Math.max(bookmark.logLength, ...added);
    this.tally.added += added.size;
    for (const { message } of rejected) this.refuse(message);
  }

  private refuse(cause: string): void {
    this.tally.refused += 1;
    this.tally.refusal ??= cause;
  }

  private async post<Answer>(api: ApiClient, path: string, body: object): Promise<Answer> {
    const { signal } = this.options;
    for (let tries = 1; ; tries += 1) {
      try {
        return await api.post<Answer>(path, body, { signal });
      } catch (error) {
        if (signal.aborted || tries === MOST_TRIES || !mayWorkLater(error)) throw error;
        await backOff(tries - 1, error, signal);
      }
    }
  }
}
