import type { BatchResult, BatchWrite, Changes, ListChanges } from '#libs/contract';

/** One store, as the engine needs it. A refusal is thrown as an error that has the API's `code`. */
export interface StoreServer {
  /** With `storeId`, this says whose a folder is. */
  url: string;
  storeId: string;
  /** A tenant's copy has the same store at the same address. A runner does not know its tenant. */
  tenantId?: string;
  changes(query: Partial<ListChanges>, signal?: AbortSignal): Promise<Changes>;
  write(writes: BatchWrite[], signal?: AbortSignal): Promise<BatchResult[]>;
  /** A version's text, unless that has been redacted. */
  read(versionId: string, signal?: AbortSignal): Promise<string | null>;
}
