import { basename, dirname, join } from 'node:path';
import { messageOf } from '#libs/client';
import type { SessionResource } from '#libs/contract';
import { STATE_FOLDER } from '#libs/sync-engine';
import { CannotBegin } from '../cannot-begin.js';
import { liesWithin, resolveLinks } from '../paths.js';
import type { Reach } from '../reach.js';
import type { Settings } from '../settings.js';
import type { WorkItem } from '../work-item.js';
import { MountedStore } from './mounted-store.js';
import { demandNotOfAnother, makeParent, tidyParent } from './store-folder.js';

/** All the stores that are attached to a session, for the time of one work item. */
export class SessionMemory {
  /** By their folders. */
  private readonly stores = new Map<string, MountedStore>();
  /** `<workdir>/memory`, if a store is in it. */
  private parent?: string;
  private syncedAt = 0;

  constructor(
    private readonly item: WorkItem,
    private readonly settings: Settings,
  ) {}

  /** Downloads each store, and opens its folder to the file tools. Call `close` even if this fails. */
  async open(resources: SessionResource[], workdir: string, reach: Reach, signal: AbortSignal): Promise<void> {
    if (resources.length === 0 || this.settings.syncIntervalMs < 0) return;
    if (!this.item.token)
      throw new CannotBegin('session_token_missing', 'It has memory stores, but the work came with no token for them.');
    for (const resource of resources) {
      try {
        await this.mount(resource, workdir, reach).open(signal);
      } catch (error) {
        if (error instanceof CannotBegin) throw error;
        throw new CannotBegin('memory_unavailable', `The store ${resource.name} cannot be had. ${messageOf(error)}`);
      }
    }
    this.syncedAt = performance.now();
  }

  async syncIfDue(stop: AbortSignal): Promise<void> {
    if (performance.now() - this.syncedAt >= this.settings.syncIntervalMs) await this.sync(stop);
  }

  async sync(stop: AbortSignal): Promise<void> {
    await Promise.all([...this.stores.values()].map((store) => store.sync(stop)));
    this.syncedAt = performance.now();
  }

  /** Never throws. With `cut` aborted there is no final sync. */
  async close(cut: AbortSignal): Promise<void> {
    await Promise.all([...this.stores.values()].map((store) => store.close(cut)));
    try {
      if (this.parent) tidyParent(this.parent);
    } catch (error) {
      this.item.report('warn', `${this.parent} could not be removed: ${messageOf(error)}`);
    }
  }

  private mount(resource: SessionResource, workdir: string, reach: Reach): MountedStore {
    const path = resource.mount_path ?? join(workdir, 'memory', resource.name);
    // A link in the folder's own place is not followed: it is something that exists there.
    const folder = join(resolveLinks(dirname(path)), basename(path));
    this.demandFit(folder, reach);
    if (resource.mount_path === null) makeParent((this.parent = dirname(folder)));
    reach.set(folder, resource.access === 'read_only' ? 'read' : 'write');
    reach.set(join(folder, STATE_FOLDER), 'none');
    const store = new MountedStore(resource, folder, this.item, this.settings);
    this.stores.set(folder, store);
    return store;
  }

  /** Whoever starts a session chooses the path and the files, so a mount anywhere would be a write anywhere. */
  private demandFit(folder: string, reach: Reach): void {
    const other = [...this.stores.keys()].find((each) => liesWithin(folder, each) || liesWithin(each, folder));
    if (other)
      throw new CannotBegin('memory_folder_taken', `The folders of two stores overlap: ${other} and ${folder}.`);
    demandNotOfAnother(folder, this.item.sessionId);
    const { mountRoots, home } = this.settings;
    const isMountable = mountRoots.some((root) => liesWithin(folder, root)) && !liesWithin(folder, home);
    if (!isMountable && reach.accessTo(folder) !== 'write')
      throw new Error(`${folder} is outside the folders that this runner allows. See --allow-mount.`);
  }
}
