import { rmSync } from 'node:fs';
import { ApiError, messageOf, NotSignedInError } from '../errors.js';
import { readIfExists, readJson, writePrivate } from '../files.js';
import type { Spool } from './spool.js';

export interface Trouble {
  kind: 'sign_in' | 'server';
  message: string;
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
}

export const readStatus = (spool: Spool): Status => readJson<Status>(spool.path('status.json')) ?? {};

export function updateStatus(spool: Spool, change: Status): void {
  writePrivate(spool.path('status.json'), JSON.stringify({ ...readStatus(spool), ...change }));
}

export function recordDrop(spool: Spool, cause: string, count = 1): void {
  spool.log(`Dropped: ${cause}`);
  const total = (readStatus(spool).dropped?.count ?? 0) + count;
  updateStatus(spool, { dropped: { count: total, lastAt: new Date().toISOString(), lastCause: cause } });
}

export function troubleOf(error: unknown): Trouble {
  const refused = error instanceof NotSignedInError || (error instanceof ApiError && error.status === 401);
  return { kind: refused ? 'sign_in' : 'server', message: messageOf(error) };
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
