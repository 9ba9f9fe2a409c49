import { rmSync } from 'node:fs';
import { ApiError, messageOf, NotSignedInError } from '../errors.js';
import { readIfExists, readJson, writePrivate } from '../files.js';
import { harnessOf, type Spool } from './spool.js';

const LONGEST_WAIT_MS = 5 * 60_000;
const WORKSPACE_CODES = ['workspace_not_found', 'workspace_removed', 'workspace_revision_unavailable'];

export interface Trouble {
  kind: 'sign_in' | 'rate_limit' | 'storage' | 'workspace' | 'maintenance' | 'server';
  message: string;
  /** The server asked for no request before this time. */
  retryAt?: number;
}

interface HarnessStatus {
  lastDeliveryAt?: string;
  dropped?: number;
  lastDropAt?: string;
}

/** Only the holder of the lock writes this. */
export interface Status {
  lastDeliveryAt?: string;
  /** Why the last upload stopped short. */
  trouble?: Trouble;
  dropped?: { count: number; lastAt: string; lastCause: string };
  /** The member that each key, by its fingerprint, was found to belong to. */
  members?: Record<string, string>;
  tidiedAt?: number;
  harnesses?: Record<string, HarnessStatus>;
  machineId?: string;
  /** The spool is soon thrown away, so it is not to be listed as a machine. */
  isTemporary?: boolean;
  /** When the last health report was tried, and fingerprints of it. `whole` is set once the server has it. */
  reported?: { at: number; gist: string; whole?: string };
}

export const readStatus = (spool: Spool): Status => readJson<Status>(spool.path('status.json')) ?? {};

export function updateStatus(spool: Spool, change: Status): void {
  writePrivate(spool.path('status.json'), JSON.stringify({ ...readStatus(spool), ...change }));
}

function updateHarness(
  spool: Spool,
  session: string | undefined,
  change: (was: HarnessStatus) => HarnessStatus,
  also: Status,
): void {
  const { harnesses = {} } = readStatus(spool);
  const harness = harnessOf(session ?? '') ?? 'unknown';
  const was = harnesses[harness] ?? {};
  updateStatus(spool, { ...also, harnesses: { ...harnesses, [harness]: { ...was, ...change(was) } } });
}

/** `session` is its name in the spool. */
export function recordDelivery(spool: Spool, session: string): void {
  const delivery = { lastDeliveryAt: new Date().toISOString() };
  updateHarness(spool, session, () => delivery, delivery);
}

export function recordDrop(spool: Spool, session: string | undefined, cause: string, count = 1): void {
  spool.log(`Dropped: ${cause}`);
  const lastAt = new Date().toISOString();
  const dropped = { count: (readStatus(spool).dropped?.count ?? 0) + count, lastAt, lastCause: cause };
  updateHarness(spool, session, (was) => ({ dropped: (was.dropped ?? 0) + count, lastDropAt: lastAt }), { dropped });
}

function kindOf(error: unknown): Trouble['kind'] {
  if (!(error instanceof ApiError)) return error instanceof NotSignedInError ? 'sign_in' : 'server';
  if (error.status === 401) return 'sign_in';
  if (error.status === 429) return 'rate_limit';
  if (error.code === 'storage_quota_exceeded') return 'storage';
  if (error.code === 'maintenance') return 'maintenance';
  return WORKSPACE_CODES.includes(error.code ?? '') ? 'workspace' : 'server';
}

export function troubleOf(error: unknown): Trouble {
  const waitMs = error instanceof ApiError ? error.retryAfterMs : undefined;
  const retryAt = waitMs && Date.now() + Math.min(waitMs, LONGEST_WAIT_MS);
  return { kind: kindOf(error), message: messageOf(error), retryAt };
}

/** How much longer the server asked us to stay away. A time too far ahead is from a clock that has been set back. */
export function waitLeftMs(trouble: Trouble | undefined): number {
  const left = (trouble?.retryAt ?? 0) - Date.now();
  return left > 0 && left <= LONGEST_WAIT_MS ? left : 0;
}

/** The person hears of a trouble once, and again only after it has passed. */
export function isNews(spool: Spool, { kind }: Trouble): boolean {
  if (readIfExists(spool.path('noticed')) === kind) return false;
  writePrivate(spool.path('noticed'), kind);
  return true;
}

export function forgetNotice(spool: Spool): void {
  rmSync(spool.path('noticed'), { force: true });
}
