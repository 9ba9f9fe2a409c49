import { route, type PreviewEvent, type Query, type Session, type SessionEvent } from '#libs/contract';
import type { ApiClient } from './api.js';
import { backOff, mayWorkLater } from './retry.js';

export interface FollowOptions {
  /** The `seq` of the last event that the caller has. By default 0, which replays the whole log first. */
  after?: number;
  /** The stream's other parameters, such as `include_extensions` and `event_deltas[]`. */
  query?: Query;
  /** Ends the generator quietly. */
  signal?: AbortSignal;
  /** Told once when the server cannot be reached, and with no error when it is back. */
  onConnection?: (error?: Error) => void;
}

/**
 * A session's events, each once and in order, across disconnects and restarts of the server. Previews are not replayed.
 * It ends after `session.deleted`, or with the last event of a read-only session. A refusal for good is thrown.
 */
export async function* followEvents(
  api: ApiClient,
  sessionId: string,
  { after = 0, query, signal, onConnection }: FollowOptions = {},
): AsyncGenerator<SessionEvent | PreviewEvent> {
  const session = route`/v1/sessions/${sessionId}`;
  let [failures, isDown, wasReadOnly] = [0, false, false];
  while (!signal?.aborted) {
    let failure: Error | undefined;
    try {
      const stream = await api.stream(`${session}/events/stream`, { ...query, after }, { signal });
      if (isDown) onConnection?.();
      isDown = false;
      for await (const { event: name, data } of stream) {
        if (name === 'ping' || name === 'error') continue;
        const event = JSON.parse(data) as SessionEvent | PreviewEvent;
        if ('seq' in event) after = event.seq;
        failures = 0;
        yield event;
        if (event.type === 'session.deleted') return;
      }
      // A server that shuts down ends its streams too. Only one that began on a read-only session has surely told all.
      if (wasReadOnly) return;
      wasReadOnly = (await api.get<Session>(session, {}, { signal })).status === 'terminated';
      if (wasReadOnly) continue;
    } catch (error) {
      if (signal?.aborted) return;
      if (!mayWorkLater(error)) throw error;
      if (!isDown) onConnection?.(error);
      [isDown, failure] = [true, error];
    }
    await backOff(failures++, failure, signal).catch(() => undefined);
  }
}
