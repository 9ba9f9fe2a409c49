import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, persist } from '#libs/client';
import { plural, type SessionResource } from '#libs/contract';
import { FolderBusyError, FolderSync, type Conflict, type Report, type SyncOptions } from '#libs/sync-engine';
import { describeUnsynced, listed } from '../../sync/describe.js';
import { storeServer } from '../../sync/store.js';
import { resolveLinks } from '../paths.js';
import type { Settings } from '../settings.js';
import type { WorkItem } from '../work-item.js';
import { Spool } from './spool.js';
import { claimFolder, markFolder, ownerOf, removeFolder } from './store-folder.js';

/** Longer than another runner takes to wind the session down, and than a dead one's lock lasts. */
const BUSY_LIMIT_MS = 120_000;
const BUSY_PAUSE_MS = 200;

function describeConflicts(conflicts: Conflict[]): string[] {
  return conflicts.map(({ path, id }) =>
    id
      ? `${path} was also changed by another. Both texts are kept: see \`carryover memory compare ${id}\`.`
      : `A file could not be moved to ${path}, which is taken.`,
  );
}

/** One attached store in its folder, for the time of one work item. */
export class MountedStore {
  private engine?: FolderSync;
  /** What was last said to be amiss, which is not said again after each sync. */
  private lastWarning = '';

  constructor(
    private readonly store: SessionResource,
    private readonly folder: string,
    private readonly item: WorkItem,
    private readonly settings: Settings,
  ) {}

  /** Downloads the store. The edits in a folder that a killed runner has left are uploaded. */
  async open(signal: AbortSignal): Promise<void> {
    const engine = await this.take(signal);
    this.tell(await persist(() => engine.sync(signal), signal));
  }

  /** A failure is only reported, since the next sync or the flush makes up for it. */
  async sync(stop: AbortSignal, name = 'sync'): Promise<void> {
    const { syncLimitMs } = this.settings;
    const limit = AbortSignal.timeout(syncLimitMs);
    try {
      this.tell(await this.held().sync(AbortSignal.any([stop, limit])));
    } catch (error) {
      if (stop.aborted) return;
      const cause = limit.aborted ? `was cut off after ${syncLimitMs / 1000} s.` : `failed. ${messageOf(error)}`;
      this.warn(`The ${name} ${cause} ${await this.describeLeft()}`);
    }
  }

  /** Saves what it can, spools the rest, and removes the folder. With `cut` aborted there is no final sync. */
  async close(cut: AbortSignal): Promise<void> {
    if (!this.engine) return;
    try {
      if (!cut.aborted) await this.sync(cut, 'final sync');
      await this.flush();
      const leftovers = await this.held().leftovers();
      if (leftovers.length > 0) {
        const place = new Spool(this.settings).keep(this.item, this.store.memory_store_id, leftovers);
        this.warn(`What did not upload is kept in ${place}.`);
      }
      removeFolder(this.folder);
    } catch (error) {
      this.warn(`${this.folder} is left as it is. ${messageOf(error)}`);
    } finally {
      this.engine.close();
    }
  }

  private async take(signal: AbortSignal): Promise<FolderSync> {
    const deadline = performance.now() + BUSY_LIMIT_MS;
    for (;;) {
      claimFolder(this.folder, this.item.sessionId);
      try {
        return this.startEngine();
      } catch (error) {
        if (!(error instanceof FolderBusyError) || performance.now() > deadline) throw error;
        await sleep(BUSY_PAUSE_MS, undefined, { signal });
      }
    }
  }

  private startEngine(): FolderSync {
    const options: SyncOptions = {
      deletions: this.settings.deletions,
      readOnly: this.store.access === 'read_only',
      // There is nobody to ask. The folder is only a copy, but the store is the team's.
      confirm: ({ from }) => from === 'folder',
    };
    return (this.engine = FolderSync.open(
      this.folder,
      storeServer(this.item.api, this.store.memory_store_id),
      options,
    ));
  }

  /** A command may have removed the folder, as `git clean` does. It then starts anew, knowing of no file to miss. */
  private held(): FolderSync {
    if (this.engine?.isHeld) return this.engine;
    this.engine?.close();
    const { sessionId } = this.item;
    if (resolveLinks(this.folder) !== this.folder || (ownerOf(this.folder) ?? sessionId) !== sessionId)
      throw new Error("The folder is no longer this session's.");
    markFolder(this.folder, sessionId);
    this.warn('Its folder has been removed or wiped. Nothing is deleted from the store for that.');
    return this.startEngine();
  }

  private async flush(): Promise<void> {
    const { total, left, conflicts } = await this.held().flush(this.settings.flushLimitMs);
    const outcome = `The flush left ${left.length} of ${plural(total, 'changed file')} unsent.`;
    if (left.length > 0) this.warn([outcome, ...describeUnsynced(left)].join('\n'));
    else if (total > 0) this.say('info', `The flush uploaded ${plural(total, 'changed file')}.`);
    if (conflicts.length > 0) this.warn(describeConflicts(conflicts).join('\n'));
  }

  private async describeLeft(): Promise<string> {
    const counts = await this.engine?.count().catch(() => undefined);
    return counts ? `${counts.unsent} of ${plural(counts.files, 'file')} not uploaded yet.` : '';
  }

  private tell({ conflicts, unsynced, withheld }: Report): void {
    const kept = withheld.length > 0 ? ['Deleted here, but kept in the store:', ...listed(withheld)] : [];
    const warning = [...describeConflicts(conflicts), ...describeUnsynced(unsynced), ...kept].join('\n');
    if (warning && warning !== this.lastWarning) this.warn(warning);
    this.lastWarning = warning;
  }

  private warn(text: string): void {
    this.say('warn', text);
  }

  private say(level: 'info' | 'warn', text: string): void {
    this.item.report(level, `Store ${this.store.name} (${this.store.memory_store_id}): ${text}`);
  }
}
