import type { HostedInput, LoopEvent, SessionEvent, ToolUseEvent } from '#libs/contract';

export type Call = ToolUseEvent & { id: string };

type Event = (LoopEvent | HostedInput) & { id: string };

/** What a session's log says of the calls that a runner owes, and of whether a turn is under way. */
export class CallLog {
  static readonly EVENT_TYPES = [
    'agent.tool_use',
    'agent.tool_result',
    'user.tool_result',
    'user.tool_confirmation',
    'session.status_running',
    'session.status_idle',
  ];

  /** Of the last event that has been read. */
  seq = 0;
  /** When we learned that the last turn has ended. */
  idleSince: number | undefined;
  /** The calls with no result, oldest first. */
  private readonly open = new Map<string, Call>();

  /** False for an event that has been read before, since both the stream and lists bring them. */
  read(stored: SessionEvent): boolean {
    if (stored.seq <= this.seq) return false;
    this.seq = stored.seq;
    const event = stored as unknown as Event;
    if (event.type === 'agent.tool_use') this.open.set(event.id, event);
    else if (event.type === 'agent.tool_result' || event.type === 'user.tool_result') this.close(event.tool_use_id);
    else if (event.type === 'user.tool_confirmation') this.decide(event.tool_use_id, event.result);
    else if (event.type === 'session.status_running') this.idleSince = undefined;
    else if (event.type === 'session.status_idle')
      this.idleSince = event.stop_reason.type === 'requires_action' ? undefined : performance.now();
    return true;
  }

  /** The call to run now. One that awaits its confirmation holds back those after it, which may build on it. */
  get next(): Call | undefined {
    const first = [...this.open.values()].find((call) => call.evaluated_permission !== 'deny');
    return first?.evaluated_permission === 'allow' ? first : undefined;
  }

  isOpen(id: string): boolean {
    return this.open.has(id);
  }

  close(id: string): void {
    this.open.delete(id);
  }

  closeAll(): void {
    this.open.clear();
  }

  private decide(id: string, result: 'allow' | 'deny'): void {
    const call = this.open.get(id);
    if (call?.evaluated_permission === 'ask') this.open.set(id, { ...call, evaluated_permission: result });
  }
}
