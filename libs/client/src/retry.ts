// Riding out a server that is down or busy.
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, isPassing, UnreachableError } from './errors.js';

const FIRST_WAIT_MS = 100;
const LONGEST_WAIT_MS = 5000;

export function mayWorkLater(error: unknown): error is ApiError | UnreachableError {
  return error instanceof UnreachableError || isPassing(error) || (error instanceof ApiError && error.status === 408);
}

/** Waits longer after each failure in a row, by a random share, so that clients do not all come back at once. */
export function backOff(failures: number, error: unknown, signal?: AbortSignal): Promise<void> {
  const wait = Math.min(FIRST_WAIT_MS * 2 ** failures, LONGEST_WAIT_MS) * (0.5 + Math.random() / 2);
  const asked = error instanceof ApiError ? error.retryAfterMs : undefined;
  return sleep(Math.max(wait, asked ?? 0), undefined, { signal });
}

/** Repeats a call until it works, is refused for good, or `signal` aborts. The call must be safe to repeat. */
export async function persist<Answer>(
  call: (signal: AbortSignal) => Promise<Answer>,
  signal: AbortSignal,
  onFirstFailure?: (error: Error) => void,
): Promise<Answer> {
  for (let failures = 0; ; failures++) {
    try {
      return await call(signal);
    } catch (error) {
      if (signal.aborted || !mayWorkLater(error)) throw error;
      if (failures === 0) onFirstFailure?.(error);
      await backOff(failures, error, signal);
    }
  }
}
