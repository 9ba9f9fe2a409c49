import { ApiError } from '#libs/client';
import type { CallFeed } from './call-feed.js';
import type { Call } from './call-log.js';
import type { Ending } from './ending.js';
import type { ToolResult } from './tools/result.js';
import type { WorkItem } from './work-item.js';

/** What the loop does its work with. */
export interface Workbench {
  run(call: Call, signal: AbortSignal): Promise<ToolResult>;
  afterCall(): Promise<void>;
  /** After a turn in which tools have run. */
  afterTurn(): Promise<void>;
}

/** Runs a session's calls, in order and each at most once, until the work ends. */
export class CallLoop {
  private running?: { id: string; stop: AbortController };
  private wake = (): void => undefined;

  constructor(
    private readonly item: WorkItem,
    private readonly feed: CallFeed,
    private readonly bench: Workbench,
    private readonly ending: Ending,
  ) {
    feed.onNews = () => this.notice();
    for (const signal of [ending.asked, ending.cut]) signal.addEventListener('abort', () => this.notice());
  }

  async run(idleMs: number): Promise<void> {
    const { log } = this.feed;
    const idleLeftMs = (): number => (log.idleSince ?? Infinity) + idleMs - performance.now();
    let hasWorked = false;
    while (!this.ending.asked.aborted) {
      if (log.next) {
        // The call may have been closed meanwhile. This also shows that the item is still ours, as after a laptop's sleep.
        await this.feed.catchUp();
        if (log.next && !this.ending.asked.aborted) await this.execute(log.next);
        hasWorked = true;
      } else if (idleLeftMs() <= 0) {
        await this.feed.catchUp();
        if (idleLeftMs() <= 0) this.ending.end('clean');
      } else if (hasWorked && log.idleSince !== undefined) {
        hasWorked = false;
        await this.bench.afterTurn();
      } else {
        await this.untilNews(idleLeftMs());
      }
    }
  }

  private notice(): void {
    const { running } = this;
    if (running && (this.ending.cut.aborted || !this.feed.log.isOpen(running.id))) running.stop.abort();
    this.wake();
  }

  private async untilNews(limitMs: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.wake = resolve;
      if (limitMs < Infinity) timer = setTimeout(resolve, limitMs);
    });
    clearTimeout(timer);
  }

  private async execute(call: Call): Promise<void> {
    const stop = new AbortController();
    this.running = { id: call.id, stop };
    const result = await this.bench.run(call, stop.signal);
    this.running = undefined;
    this.feed.log.close(call.id);
    // The server has answered a call that was stopped, or will when the item stops.
    if (!stop.signal.aborted) await this.answer(call, result);
    if (!this.ending.asked.aborted) await this.bench.afterCall();
  }

  private async answer({ id }: Call, result: ToolResult): Promise<void> {
    const send = ({ text, isError }: ToolResult): Promise<void> =>
      this.item.send(
        { type: 'user.tool_result', tool_use_id: id, content: [{ type: 'text', text }], is_error: isError },
        this.ending.cut,
      );
    try {
      await send(result);
    } catch (error) {
      if (!(error instanceof ApiError && [400, 413].includes(error.status))) throw error;
      await send({ text: `The tool ran, but the server refused its result: ${error.message}`, isError: true });
    }
  }
}
