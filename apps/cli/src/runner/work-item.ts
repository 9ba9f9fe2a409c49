import { ApiError, parseObject, persist, type ApiClient } from '#libs/client';
import {
  route,
  type Heartbeat,
  type HostedInput,
  type SendHeartbeat,
  type Session,
  type Work,
  type WorkFailure,
} from '#libs/contract';
import type { Notice, Settings } from './settings.js';

/** After this, the server finds out by the lease. */
const STOP_LIMIT_MS = 5000;

function tokenIn(secret: string | null): string | undefined {
  const token = parseObject(Buffer.from(secret ?? '', 'base64url').toString())?.sessions_token;
  return typeof token === 'string' && token !== '' ? token : undefined;
}

/** A work item that we have taken, and the calls that its token may make. */
export class WorkItem {
  readonly id: string;
  readonly sessionId: string;
  readonly token: string | undefined;
  /** With the item's token, or failing that the runner's own key. */
  readonly api: ApiClient;
  private readonly path: string;

  constructor(
    work: Work,
    private readonly settings: Pick<Settings, 'api' | 'report'>,
  ) {
    this.id = work.id;
    this.sessionId = work.data.id;
    this.token = tokenIn(work.secret);
    this.api = this.token ? settings.api.withKey(this.token) : settings.api;
    this.path = route`/v1/environments/${work.environment_id}/work/${work.id}`;
  }

  report(level: Notice['level'], text: string): void {
    this.settings.report({ level, text: `${this.sessionId} (${this.id}): ${text}` });
  }

  async acknowledge(signal: AbortSignal): Promise<void> {
    await persist(() => this.settings.api.post(`${this.path}/ack`, {}, { signal }), signal);
  }

  heartbeat(query: SendHeartbeat, timeoutMs: number, signal: AbortSignal): Promise<Heartbeat> {
    return this.api.post(`${this.path}/heartbeat`, {}, { query, timeoutMs, signal });
  }

  session(signal: AbortSignal): Promise<Session> {
    return persist(() => this.api.get(route`/v1/sessions/${this.sessionId}`, {}, { signal }), signal);
  }

  async send(event: HostedInput, signal: AbortSignal): Promise<void> {
    const path = route`/v1/sessions/${this.sessionId}/events`;
    await persist(() => this.api.post(path, { events: [event] }, { signal }), signal);
  }

  async stop(failure?: WorkFailure): Promise<void> {
    const signal = AbortSignal.timeout(STOP_LIMIT_MS);
    try {
      await persist(() => this.api.post(`${this.path}/stop`, { force: true, failure }, { signal }), signal);
    } catch (error) {
      // Any refusal means that the item is stopped already, is gone with its session, or is another runner's by now.
      const isRefused = error instanceof ApiError && error.status < 500;
      if (!isRefused) this.report('warn', 'The server could not be told that the work has stopped.');
    }
  }
}
