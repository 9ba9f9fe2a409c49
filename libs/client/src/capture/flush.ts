import { requireSignIn } from '../sign-in.js';
import { accountOf } from './account.js';
import type { Recorders } from './collector.js';
import { leaveNote } from './inbox.js';
import { endAbandoned, listLive } from './live.js';
import { UploadLock } from './lock.js';
import { Outbox } from './outbox.js';
import { cachedRules, landingOf, remoteOf } from './rules.js';
import type { Spool } from './spool.js';
import { readStatus, recordDrop, updateStatus } from './status.js';
import { type Outcome, upload } from './uploader.js';
import { pause } from './wake.js';

const POLL_MS = 25;

async function waitForLock(spool: Spool): Promise<UploadLock> {
  for (;;) {
    const lock = UploadLock.tryAcquire(spool);
    if (lock) return lock;
    await pause(POLL_MS);
  }
}

/** Sends everything now, with what running sessions have written since their last hook. */
export async function flush(spool: Spool, recorders: Recorders): Promise<Outcome> {
  const lock = await waitForLock(spool);
  // A person asks, perhaps because the limit has been raised, so one try does not wait for `retry-after`.
  const { trouble } = readStatus(spool);
  if (trouble?.retryAt) updateStatus(spool, { trouble: { ...trouble, retryAt: undefined } });
  endAbandoned(spool);
  for (const session of listLive(spool)) leaveNote(spool, session, { moment: 'progress', at: Date.now() });
  return upload(spool, lock, recorders);
}

/**
 * Gives whatever is still in the outbox to the member who is signed in now, or throws it away. Counts its events.
 * A session keeps its workspace, unless `workspace` names another whose rules take it.
 */
export async function settleLeftovers(spool: Spool, how: 'adopt' | 'discard', workspace?: string): Promise<number> {
  const account = how === 'adopt' ? accountOf(requireSignIn(spool.env)) : undefined;
  const lock = await waitForLock(spool);
  let total = 0;
  try {
    for (const outbox of Outbox.all(spool)) {
      let events = 0;
      for (const file of outbox.files()) {
        const batch = outbox.read(file);
        events += batch?.events.length ?? 0;
        if (!batch || !account) continue;
        const target = workspace ?? batch.account.workspace;
        // It would be dropped there, so it stays where it is.
        if (landingOf(cachedRules(spool, account), target, remoteOf(batch.attach))?.allowed === false) continue;
        outbox.write(file, { ...batch, account: { ...account, workspace: target } });
      }
      total += events;
      if (account) continue;
      outbox.clear();
      recordDrop(spool, outbox.name, `${outbox.name} was discarded on request`, events);
    }
    return total;
  } finally {
    lock.release();
  }
}
