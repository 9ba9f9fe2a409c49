import { namesIn } from '../files.js';
import { noteIds } from './inbox.js';
import { UploadLock } from './lock.js';
import type { Spool } from './spool.js';

const POLL_MS = 10;

export const pause = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Starts the uploader, unless one is at work: that one looks at the inbox again after it releases the lock. The lock
 * is taken first and handed over, so that twenty hooks at once start one process.
 */
export function wakeUploader(spool: Spool, script: string): void {
  const lock = UploadLock.tryAcquire(spool);
  if (!lock) return;
  const child = process.getBuiltinModule('node:child_process').spawn(process.execPath, [script, lock.token], {
    cwd: spool.home,
    env: { ...spool.env, CARRYOVER_HOME: spool.home },
    detached: true,
    stdio: 'ignore',
    windowsHide: true,
  });
  child.on('error', (error) => spool.log(`The uploader did not start: ${error.message}`)).unref();
  if (child.pid === undefined) lock.release();
  else lock.handTo(child.pid);
}

export const hasBacklog = (spool: Spool): boolean =>
  noteIds(spool).length > 0 || namesIn(spool.path('outbox')).length > 0;

/** Has the uploader send what waits. False if it is still at work at `deadline`. */
export async function letSpoolDrain(spool: Spool, script: string, deadline: number): Promise<boolean> {
  if (hasBacklog(spool)) wakeUploader(spool, script);
  while (UploadLock.isHeld(spool) || noteIds(spool).length > 0) {
    if (Date.now() >= deadline) return false;
    await pause(POLL_MS);
  }
  return true;
}
