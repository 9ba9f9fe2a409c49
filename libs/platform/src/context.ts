import { AsyncLocalStorage } from 'node:async_hooks';

export interface RequestOrigin {
  requestId: string;
  address: string;
}

/** What is known of the request or the job that is being worked on. */
interface WorkContext {
  /** For each line that is logged meanwhile. */
  ids: Record<string, unknown>;
  origin?: RequestOrigin;
}

// One for all of it, since each storage adds to the cost of every promise.
export const workContext = new AsyncLocalStorage<WorkContext>();

/** Of the request that is being served, if any. */
export function currentOrigin(): RequestOrigin | undefined {
  return workContext.getStore()?.origin;
}
