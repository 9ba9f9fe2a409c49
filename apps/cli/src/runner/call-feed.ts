import { followEvents, persist } from '#libs/client';
import { route, type SessionEvent } from '#libs/contract';
import { CallLog } from './call-log.js';
import type { Ending } from './ending.js';
import type { WorkItem } from './work-item.js';

const [RUNTIME_ENDED, TERMINATED] = ['carryover.session_ended', 'session.status_terminated'];
const QUERY = { 'types[]': [...CallLog.EVENT_TYPES, RUNTIME_ENDED, TERMINATED], include_extensions: true };

/** Keeps a call log up to date, and ends the work when the session's events say so. */
export class CallFeed {
  readonly log = new CallLog();
  /** Called after each new event. */
  onNews = (): void => undefined;
  /** Until the history has been read, an end in it is that of an earlier runtime. */
  private isLive = false;

  constructor(
    private readonly item: WorkItem,
    private readonly ending: Ending,
  ) {}

  /** Reads the history, and from then on follows the stream until the work ends. */
  async start(): Promise<void> {
    await this.catchUp();
    this.isLive = true;
    this.follow().catch((error: unknown) => this.ending.fail(error));
  }

  /** The stream may lag, or be in the middle of a replay. After this, the log has all that the server had. */
  catchUp(): Promise<void> {
    const { api, sessionId } = this.item;
    return persist(async (signal) => {
      const query = { ...QUERY, after: this.log.seq, limit: 1000 };
      for await (const event of api.list<SessionEvent>(route`/v1/sessions/${sessionId}/events`, query, { signal }))
        this.read(event);
    }, this.ending.asked);
  }

  private async follow(): Promise<void> {
    const { api, sessionId } = this.item;
    const signal = this.ending.cut;
    for await (const event of followEvents(api, sessionId, { after: this.log.seq, query: QUERY, signal }))
      if ('seq' in event) this.read(event);
    if (!signal.aborted) this.endWithSession();
  }

  private read(event: SessionEvent): void {
    if (!this.log.read(event) || !this.isLive) return;
    if (event.type === RUNTIME_ENDED) this.ending.end('now');
    if (event.type === TERMINATED) this.endWithSession();
    this.onNews();
  }

  /** A session that is read-only or deleted takes no more results. */
  private endWithSession(): void {
    this.log.closeAll();
    this.ending.end('clean');
    this.onNews();
  }
}
