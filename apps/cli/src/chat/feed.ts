import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { followEvents, type ApiClient } from '#libs/client';
import {
  callIdOf,
  isCall,
  isResult,
  route,
  textOf,
  type Call,
  type HostedInput,
  type LogEvent,
  type PreviewEvent,
  type SentEvents,
  type Session,
  type StopReason,
} from '#libs/contract';
import type { Transcript } from './transcript.js';

export interface FeedOptions {
  api: ApiClient;
  session: Session;
  transcript: Transcript;
  showsReplies: boolean;
}

/** How a turn went, as far as it has come. */
export interface Turn {
  /** Missing while the model or the server is at work. */
  stop?: StopReason;
  reply: string;
  error?: { code: string; message: string };
}

const hasEnded = ({ stop }: Turn): boolean => stop !== undefined && stop.type !== 'requires_action';

function stopOf({ status, waiting_for: waits }: Session): StopReason | undefined {
  if (waits.length > 0) return { type: 'requires_action', event_ids: waits.map(({ event_id: id }) => id) };
  return status === 'idle' ? { type: 'end_turn' } : undefined;
}

/** Follows a session's log for as long as we hold the session: shows it, and knows where the turn stands. */
export class Feed {
  turn: Turn;
  /** Those that have no result yet. */
  readonly calls = new Map<string, Call>();
  /** Set when the session cannot go on here, as after a delete. */
  failure?: Error;
  private seq: number;
  /** Of the last message that we sent. */
  private sentSeq = 0;
  private readonly ownKeys = new Set<string>();
  private readonly watchers = new Set<() => void>();
  private readonly closing = new AbortController();

  /** `past` is the end of the log so far, which has the calls that may still wait. */
  constructor(
    private readonly options: FeedOptions,
    past: LogEvent[],
  ) {
    this.seq = options.session.event_count;
    this.turn = { stop: stopOf(options.session), reply: '' };
    const waiting = new Set(options.session.waiting_for.map(({ event_id: id }) => id));
    for (const call of past.filter(isCall)) if (waiting.has(call.id)) this.calls.set(call.id, call);
    this.follow().catch((error: unknown) => this.fail(error));
  }

  /** Until the log has reached our message, the end that we know of is that of the turn before. */
  get isInTurn(): boolean {
    return this.seq < this.sentSeq || !hasEnded(this.turn);
  }

  /** False while it is sure that the turn waits for nobody but a runner or the model. */
  get mayWaitForUs(): boolean {
    const isOurs = (call: Call): boolean =>
      call.evaluated_permission === 'ask' || call.type === 'agent.custom_tool_use';
    return this.turn.stop?.type === 'requires_action' && [...this.calls.values()].some(isOurs);
  }

  /** The latest event that has been shown. */
  get position(): number {
    return this.seq;
  }

  async say(text: string): Promise<void> {
    const key = randomUUID();
    this.ownKeys.add(key);
    const { data } = await this.send({ type: 'user.message', content: [{ type: 'text', text }], key });
    this.sentSeq = data[0]?.seq ?? this.sentSeq;
  }

  send(event: HostedInput): Promise<SentEvents> {
    return this.options.api.post(route`/v1/sessions/${this.options.session.id}/events`, { events: [event] });
  }

  /** Runs `work` with a signal that aborts once `isOver`, which is asked after each event, or once `outer` does. */
  async during<Value>(
    isOver: () => boolean,
    outer: AbortSignal,
    work: (signal: AbortSignal) => Promise<Value>,
  ): Promise<Value> {
    const over = new AbortController();
    const look = (): void => {
      if (outer.aborted || this.failure || isOver()) over.abort();
    };
    this.watchers.add(look);
    outer.addEventListener('abort', look);
    try {
      look();
      return await work(over.signal);
    } finally {
      this.watchers.delete(look);
      outer.removeEventListener('abort', look);
    }
  }

  until(isOver: () => boolean, outer: AbortSignal): Promise<unknown> {
    return this.during(isOver, outer, async (signal) => signal.aborted || once(signal, 'abort'));
  }

  fail(error: unknown): void {
    this.failure ??= error instanceof Error ? error : new Error(String(error));
    this.notify();
  }

  close(): void {
    this.closing.abort();
  }

  private async follow(): Promise<void> {
    const { api, session, transcript, showsReplies } = this.options;
    const { signal } = this.closing;
    const query = { include_extensions: true, 'event_deltas[]': showsReplies ? ['agent.message'] : [] };
    // The runner has said so when the server went away.
    const onConnection = (error?: Error): void => {
      if (!error) transcript.showReconnection();
    };
    for await (const each of followEvents(api, session.id, { after: this.seq, query, signal, onConnection })) {
      const event = each as unknown as LogEvent | PreviewEvent | { type: 'session.deleted' };
      if (signal.aborted) return;
      if (event.type === 'session.deleted') throw new Error('The session was deleted.');
      if (event.type === 'event_start' || event.type === 'event_delta') {
        transcript.showPreview(event);
        continue;
      }
      if (this.isToShow(event)) await transcript.show(event);
      this.note(event);
      this.notify();
    }
    if (!signal.aborted) throw new Error('The session has been finalized or archived, so it can only be read.');
  }

  private isToShow(event: LogEvent): boolean {
    // Our own message has just been typed, so it is on the screen already.
    if (event.type === 'user.message') return !this.ownKeys.delete(event.key ?? '');
    return event.type !== 'agent.message' || this.options.showsReplies;
  }

  private note(event: LogEvent): void {
    this.seq = event.seq;
    if (isCall(event)) this.calls.set(event.id, event);
    else if (isResult(event)) this.calls.delete(callIdOf(event));
    else if (event.type === 'agent.message') this.turn.reply = textOf(event.content);
    else if (event.type === 'session.error') this.turn.error = event.error;
    else if (event.type === 'session.status_idle') this.turn.stop = event.stop_reason;
    else if (event.type === 'session.status_running') this.turn.stop = undefined;
    else if (event.type === 'user.message' && hasEnded(this.turn)) this.turn = { reply: '' };
  }

  private notify(): void {
    for (const look of this.watchers) look();
  }
}
