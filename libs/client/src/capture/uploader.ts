import { rmSync } from 'node:fs';
import { ApiClient } from '../api.js';
import { isMaintenance, isPassing } from '../errors.js';
import { modifiedAt, namesIn } from '../files.js';
import { accountOf } from './account.js';
import { collect, type Recorders } from './collector.js';
import { reportHealth } from './health.js';
import { noteIds } from './inbox.js';
import { LockLostError, UploadLock } from './lock.js';
import { cachedRules, fetchRules } from './rules.js';
import { Sender } from './sender.js';
import type { Spool } from './spool.js';
import { forgetNotice, readStatus, type Trouble, troubleOf, updateStatus, waitLeftMs } from './status.js';
import { pause } from './wake.js';

const REQUEST_TIMEOUT_MS = 10_000;
/** Short, because the next hook tries again in any case. */
const BACKOFF_MS = [200, 800];
const RULES_OLD_MS = 10 * 60_000;
/** Short, because transcripts wait to be read meanwhile. */
const RULES_TIMEOUT_MS = 1000;
const DAY_MS = 24 * 60 * 60_000;
const FORGET_AFTER_MS = 45 * DAY_MS;

export interface Outcome {
  sent: number;
  trouble?: Trouble;
}

async function renewOldRules(spool: Spool): Promise<void> {
  if (waitLeftMs(readStatus(spool).trouble) > 0) return;
  try {
    const api = ApiClient.signedIn(spool.env, { timeoutMs: RULES_TIMEOUT_MS });
    const fetchedAt = cachedRules(spool, accountOf(api.signIn))?.fetchedAt ?? 0;
    if (Math.abs(Date.now() - fetchedAt) > RULES_OLD_MS) await fetchRules(spool, api);
  } catch {
    // The sender asks again before it sends a new session, and reports what is wrong.
  }
}

async function sendWithRetries(sender: Sender): Promise<void> {
  for (const delay of BACKOFF_MS) {
    try {
      return await sender.sendAll();
    } catch (error) {
      if (!isPassing(error) || isMaintenance(error)) throw error;
      // A database that restarts is waited for, since after a session's last hook nothing else would send its end.
      if (error.retryAfterMs && error.code !== 'dependency_unavailable') throw error;
      await pause(Math.max(delay * (0.5 + Math.random()), error.retryAfterMs ?? 0));
    }
  }
  await sender.sendAll();
}

async function send(spool: Spool, lock: UploadLock): Promise<Outcome> {
  const earlier = readStatus(spool).trouble;
  if (waitLeftMs(earlier) > 0) return { sent: 0, trouble: earlier };

  let sender: Sender | undefined;
  let trouble: Trouble | undefined;
  try {
    sender = new Sender(spool, lock, ApiClient.signedIn(spool.env, { timeoutMs: REQUEST_TIMEOUT_MS }));
    await sendWithRetries(sender);
    forgetNotice(spool);
  } catch (error) {
    if (error instanceof LockLostError) throw error;
    trouble = troubleOf(error);
  }
  if (trouble?.message !== earlier?.message)
    spool.log(trouble ? `Not sent: ${trouble.message}` : 'Sending works again.');
  if (trouble ?? earlier) updateStatus(spool, { trouble });
  return { sent: sender?.sent ?? 0, trouble };
}

/** Once a day, forgets the sessions that have long been silent. What waits to be sent is never forgotten. */
function tidy(spool: Spool): void {
  const now = Date.now();
  if (now - (readStatus(spool).tidiedAt ?? 0) < DAY_MS) return;
  for (const part of ['live', 'cursors'] as const) {
    for (const path of namesIn(spool.path(part)).map((name) => spool.path(part, name))) {
      if (now - (modifiedAt(path) ?? now) > FORGET_AFTER_MS) rmSync(path, { force: true });
    }
  }
  for (const name of namesIn(spool.path('verdicts'))) {
    const path = spool.path('verdicts', name);
    const inUse = modifiedAt(spool.path('cursors', name)) ?? modifiedAt(spool.path('live', name));
    if (!inUse && now - (modifiedAt(path) ?? now) > FORGET_AFTER_MS) rmSync(path, { force: true });
  }
  updateStatus(spool, { tidiedAt: now });
}

/** Collects and sends until no note is left, and releases the lock. */
export async function upload(spool: Spool, firstLock: UploadLock, recorders: Recorders): Promise<Outcome> {
  const outcome: Outcome = { sent: 0 };
  let lock: UploadLock | undefined = firstLock;
  while (lock) {
    try {
      await renewOldRules(spool);
      do {
        await collect(spool, lock, recorders);
        const { sent, trouble } = await send(spool, lock);
        outcome.sent += sent;
        outcome.trouble = trouble;
      } while (noteIds(spool).length > 0);
      tidy(spool);
      await reportHealth(spool);
    } finally {
      lock.release();
    }
    // A hook that came just before the release found the lock taken, and counts on this look.
    lock = noteIds(spool).length > 0 ? UploadLock.tryAcquire(spool) : undefined;
  }
  return outcome;
}
