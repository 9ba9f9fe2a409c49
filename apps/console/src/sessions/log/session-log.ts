import type { Page, SessionEvent } from '#libs/contract';
import { ApiError, isAway, type Api } from '../../api/client.js';
import { readFrames, type Frame } from './frames.js';
import { RowList } from './row-list.js';
import type { Row } from './rows.js';

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 5000;
const PREVIEWS = ['agent.message', 'agent.thinking'];
/** After these, the session's state, title or waits may be others. */
const CHANGES_SESSION = /^(session\.|user\.|carryover\.session_)/;

export interface LogView {
  rows: Row[];
  /** The last event that has been read. */
  seq: number;
  isLoaded: boolean;
  isAway: boolean;
  /** A refusal that trying again would not change. */
  error?: Error;
}

/** One session's events, each once and in order, across drops, restarts of the server and a new sign-in. */
export class SessionLog {
  readonly rows = new RowList();
  private view: LogView = { rows: [], seq: 0, isLoaded: false, isAway: false };
  private readonly listeners = new Set<() => void>();

  constructor(
    private readonly api: Api,
    private readonly path: string,
    private readonly onSessionChange: () => void,
  ) {}

  readonly read = (): LogView => this.view;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** Goes on from the last event that it has. A session that is read-only has no stream to follow. */
  async follow(isReadOnly: boolean, signal: AbortSignal): Promise<void> {
    for (let wait = FIRST_RETRY_MS; !signal.aborted; wait = Math.min(wait * 2, LONGEST_RETRY_MS)) {
      try {
        if (isReadOnly || !this.view.isLoaded) await this.readPages(signal);
        if (isReadOnly) return;
        await this.readStream(signal, () => (wait = FIRST_RETRY_MS));
        // It also ends when the session is archived, deleted or no longer shared.
        this.onSessionChange();
      } catch (error) {
        if (signal.aborted) return;
        if (error instanceof ApiError && !isAway(error)) {
          this.onSessionChange();
          return this.show({ error });
        }
        this.show({ isAway: true });
      }
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  }

  private async readPages(signal: AbortSignal): Promise<void> {
    for (let hasMore = true; hasMore;) {
      const query = { after: this.view.seq, limit: 1000, include_extensions: true };
      const page = await this.api.get<Page<SessionEvent>>(`${this.path}/events`, query, signal);
      this.take(page.data);
      hasMore = page.next_page !== null;
    }
    this.show({ isLoaded: true, isAway: false, error: undefined });
    // It may have moved on between the reading of it and that of its events.
    this.onSessionChange();
  }

  private async readStream(signal: AbortSignal, onOpen: () => void): Promise<void> {
    const query = { after: this.view.seq, include_extensions: true, 'event_deltas[]': PREVIEWS };
    const response = await this.api.send('GET', `${this.path}/events/stream`, { query, signal });
    onOpen();
    this.show({ isAway: false, error: undefined });
    await readFrames(response, (frames) => {
      this.take(frames);
      if (frames.some(({ type }) => CHANGES_SESSION.test(type))) this.onSessionChange();
    });
  }

  private take(frames: Frame[]): void {
    let { seq } = this.view;
    for (const frame of frames) {
      if ('seq' in frame) {
        if (frame.seq <= seq) continue;
        seq = frame.seq;
        this.rows.add(frame);
      } else if (frame.type.startsWith('event_')) this.rows.preview(frame);
    }
    this.show({ seq, rows: this.rows.list() });
  }

  private show(change: Partial<LogView>): void {
    this.view = { ...this.view, ...change };
    for (const listener of this.listeners) listener();
  }
}
