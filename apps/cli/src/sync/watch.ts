import { statSync, watch, type FSWatcher } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, mayWorkLater, messageOf } from '#libs/client';
import { isIgnored, type FolderSync, type Report } from '#libs/sync-engine';
import { warn } from '../output.js';

/** Lets an editor finish saving, and a burst of changes go as one. */
const SETTLE_MS = 200;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;

/** One watcher for each folder, since Node's recursive one on Linux takes one for each file. */
class FolderWatch {
  private watchers = new Map<string, FSWatcher | undefined>();
  private change = new AbortController();

  /** Aborts at the next change. */
  next(): AbortSignal {
    this.change = new AbortController();
    return this.change.signal;
  }

  cover(folders: string[]): void {
    const old = this.watchers;
    this.watchers = new Map();
    for (const folder of folders) {
      // A folder that was made again under the same name is another.
      const stats = statSync(folder, { throwIfNoEntry: false });
      const key = `${stats?.ino} ${stats?.birthtimeMs} ${folder}`;
      this.watchers.set(key, old.has(key) ? old.get(key) : this.start(folder));
      old.delete(key);
    }
    for (const watcher of old.values()) watcher?.close();
  }

  private start(folder: string): FSWatcher | undefined {
    // It may have changed between the look and now.
    this.change.abort();
    try {
      return watch(folder, (_, name) => {
        if (!isIgnored(name ?? '')) this.change.abort();
      }).on('error', () => this.change.abort());
    } catch (error) {
      warn(`Changes in ${folder} may take half a minute to be seen: ${messageOf(error)}`);
      return undefined;
    }
  }
}

/** Syncs whenever either side changes, until `stop` aborts, which it throws. */
export async function keepSyncing(
  folder: FolderSync,
  stop: AbortSignal,
  show: (report: Report) => void,
): Promise<never> {
  const watched = new FolderWatch();
  let failures = 0;
  try {
    for (;;) {
      try {
        const changed = watched.next();
        const report = await folder.sync(stop);
        if (failures > 0) warn('The server is back.');
        failures = 0;
        watched.cover(folder.folders);
        show(report);
        await untilEitherChanges(folder, changed, stop);
        await sleep(SETTLE_MS, undefined, { signal: stop });
      } catch (error) {
        if (stop.aborted || !mayWorkLater(error)) throw error;
        if (failures === 0) warn(`${error.message} Trying again until it answers.`);
        const backoff = Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS);
        const asked = error instanceof ApiError ? error.retryAfterMs : undefined;
        await sleep(Math.max(backoff, asked ?? 0), undefined, { signal: stop });
      }
    }
  } finally {
    watched.cover([]);
  }
}

async function untilEitherChanges(folder: FolderSync, changed: AbortSignal, stop: AbortSignal): Promise<void> {
  try {
    if (!changed.aborted) await folder.untilStoreChanges(AbortSignal.any([changed, stop]));
  } catch (error) {
    if (!changed.aborted) throw error;
  }
}
