/** `clean` lets the call under way finish, and syncs once more. `now` kills it, and only uploads. */
export type How = 'clean' | 'now';

/** Whether, and how, the work on an item is to end. A clean end can still be cut short. */
export class Ending {
  /** What went wrong, if that is why it ends. */
  error: unknown;
  private readonly asking = new AbortController();
  private readonly cutting = new AbortController();

  /** Aborts at any end. */
  get asked(): AbortSignal {
    return this.asking.signal;
  }

  /** Aborts at an unclean one. */
  get cut(): AbortSignal {
    return this.cutting.signal;
  }

  end(how: How): void {
    if (how === 'now') this.cutting.abort();
    this.asking.abort();
  }

  /** What is thrown once the end has been asked for is only its echo. */
  fail(error: unknown): void {
    if (this.asked.aborted) return;
    this.error = error;
    this.end('now');
  }
}
