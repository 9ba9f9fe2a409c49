import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '#libs/client';
import { warn } from '../output.js';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** How long one step may hold up the exit. The steps after it, such as stopping Postgres, still get their turn. */
const PATIENCE_MS = 20_000;
/** Under npm, one Ctrl-C arrives twice: from the terminal, and passed on by npm. */
const ECHO_MS = 1000;
const LINGER_MS = 1000;

type Closer = () => Promise<unknown>;

/** What a server command has opened, closed in reverse order however the command ends. */
export class Lifetime {
  private readonly stopping = new AbortController();
  private readonly closers: Closer[] = [];
  private readonly failures: unknown[] = [];
  private waiting: AbortController | undefined;
  private stoppedAt = 0;

  /** Aborts when the process is asked to stop. */
  readonly signal = this.stopping.signal;
  readonly stopped = new Promise<void>((resolve) => this.signal.addEventListener('abort', () => resolve()));

  /** Gives what `work` returns, or undefined if a signal cut it short. */
  static async run<Result>(work: (lifetime: Lifetime) => Promise<Result>): Promise<Result | undefined> {
    const lifetime = new Lifetime();
    lifetime.listen();
    const result = await lifetime.finish(work(lifetime));
    // A step that was abandoned could keep the process alive, and by now it ignores signals.
    setTimeout(() => process.exit(), LINGER_MS).unref();
    if (lifetime.failures.length === 0) return result;
    for (const later of lifetime.failures.slice(1)) warn(`carryover: ${messageOf(later)}`);
    throw lifetime.failures[0];
  }

  defer(close: Closer): void {
    this.closers.push(close);
  }

  private listen(): void {
    for (const name of STOP_SIGNALS) process.on(name, () => this.onSignal());
    // A closed terminal or pipe must not end the process before it has stopped Postgres.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
    process.on('uncaughtException', (error) => {
      this.failures.push(new Error(`Stopped by an unexpected error: ${error.stack}`));
      this.stopping.abort();
    });
  }

  private onSignal(): void {
    this.stoppedAt ||= Date.now();
    this.stopping.abort();
    if (Date.now() - this.stoppedAt > ECHO_MS) this.waiting?.abort();
  }

  private async finish<Result>(work: Promise<Result>): Promise<Result | undefined> {
    const outcome = work.catch((error: unknown) => {
      const interrupted = this.signal.aborted && error instanceof Error && error.name === 'AbortError';
      if (!interrupted) this.failures.push(error);
      return undefined;
    });
    await Promise.race([outcome, this.stopped]);
    const result = await this.patiently(outcome);
    for (let close; (close = this.closers.pop());) {
      await this.patiently(close()).catch((error: unknown) => this.failures.push(error));
    }
    return result;
  }

  /** Waits for a step until patience runs out or the user signals again. */
  private async patiently<Result>(step: Promise<Result>): Promise<Result | undefined> {
    const waiting = (this.waiting = new AbortController());
    const gaveUp = Symbol();
    const deadline = sleep(PATIENCE_MS, gaveUp, { signal: waiting.signal }).catch(() => gaveUp);
    const first = await Promise.race([step, deadline]).finally(() => waiting.abort());
    if (first !== gaveUp) return first as Result;
    this.failures.push(new Error('Stopped without waiting for the work under way.'));
    return undefined;
  }
}
