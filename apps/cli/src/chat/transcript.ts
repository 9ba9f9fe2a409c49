import type { ApiClient } from '#libs/client';
import {
  callIdOf,
  describeOrigin,
  describeStop,
  isCall,
  isResult,
  route,
  textOf,
  type Call,
  type Content,
  type Handoff,
  type LogEvent,
  type PreviewEvent,
  type Result,
} from '#libs/contract';
import { describeResult, nameCall } from './calls.js';
import type { Screen } from './terminal/screen.js';

/** A reply that pauses this long after a sentence is probably writing a tool call, which is not previewed. */
const PAUSE_MS = 1500;
const MARGIN = 4;

/** A return could be parted from its newline by the end of a delta, and would then be shown escaped. */
const withoutReturns = (text: string): string => text.replaceAll('\r', '');

/** Shows one session's events as they come. */
export class Transcript {
  private readonly calls = new Map<string, Call>();
  private lastCallId?: string;
  private preview?: { id: string; shown: string };
  private pause?: NodeJS.Timeout;

  constructor(
    private readonly api: ApiClient,
    private readonly screen: Screen,
  ) {}

  showPreview(event: PreviewEvent): void {
    if (event.type === 'event_start') {
      this.screen.gap();
      this.preview = { id: event.event.id, shown: '' };
    } else if (event.event_id === this.preview?.id) {
      const text = withoutReturns(event.delta.content.text);
      this.preview.shown += text;
      this.screen.piece(text);
      clearTimeout(this.pause);
      // The sign of work can come back only once the line is ended.
      this.pause = setTimeout(() => this.screen.endsSentence && this.screen.endLine(), PAUSE_MS).unref();
    }
  }

  async show(event: LogEvent): Promise<void> {
    const { screen } = this;
    if (isCall(event)) return this.takeCall(event);
    if (isResult(event)) return this.showResult(event);
    switch (event.type) {
      case 'user.message':
        screen.gap();
        return screen.line(`> ${textOf(event.content).trim().replaceAll('\n', '\n  ')}`, 'bold');
      case 'agent.message':
        return this.showReply(event.id, event.content);
      case 'user.interrupt':
        return screen.line('Interrupted.', 'yellow');
      case 'carryover.briefed':
        return event.handoff_id ? this.showHandoff(event.handoff_id) : undefined;
      case 'agent.thread_context_compacted':
        return screen.line('The older part of the conversation was summarised, to make room.', 'dim');
      case 'session.status_rescheduled':
        return screen.line(`${event.cause.message} Trying again.`, 'yellow');
      case 'session.error':
        return screen.line(event.error.message, 'red');
      case 'session.status_idle': {
        const why = describeStop(event.stop_reason);
        return why ? screen.line(why, 'red') : undefined;
      }
    }
  }

  showReconnection(): void {
    this.screen.line('The server is back.', 'dim');
  }

  private showReply(id: string, content: Content): void {
    const text = withoutReturns(textOf(content));
    const shown = this.preview?.id === id ? this.preview.shown : '';
    // Deltas are lost while the stream is down, and then what was shown is not the reply's start.
    const goesOn = shown !== '' && text.startsWith(shown);
    if (!goesOn) this.screen.gap();
    this.screen.piece(goesOn ? text.slice(shown.length) : text);
    this.screen.endLine();
    this.preview = undefined;
  }

  private takeCall(call: Call): void {
    this.calls.set(call.id, call);
    // A question is put to the person in full, and needs no line before that.
    if (call.name !== 'ask_user') this.showCall(call);
  }

  private showCall(call: Call): void {
    this.lastCallId = call.id;
    this.screen.line(`● ${nameCall(call, this.screen.columns - MARGIN)}`, 'cyan');
  }

  private showResult(result: Result): void {
    const call = this.calls.get(callIdOf(result));
    // Calls that run side by side are listed first, so each result needs its call named again.
    if (call && call.id !== this.lastCallId) this.showCall(call);
    for (const line of describeResult(result, call, this.screen.columns - MARGIN)) this.screen.line(...line);
    if (call) this.calls.delete(call.id);
  }

  private async showHandoff(id: string): Promise<void> {
    const handoff = await this.api.get<Handoff>(route`/v1/handoffs/${id}`).catch(() => undefined);
    const about = handoff ? `"${handoff.title}". ${describeOrigin(handoff)}` : id;
    this.screen.line(`Briefed with the handoff ${about}.`, 'dim');
  }
}
