import { existsSync, realpathSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { FolderError } from './errors.js';
import { flush } from './flush.js';
import { leftoversOf, type Leftover } from './leftovers.js';
import { FolderLock } from './lock.js';
import type { SyncOptions } from './options.js';
import { Pass } from './pass.js';
import { emptyReport, type FlushReport, type Report } from './report.js';
import type { StoreServer } from './server.js';
import { makeStateFolder, readState, tidyStateFolder } from './state.js';
import { WorkingCopy } from './working-copy.js';

function rootOf(folder: string): string {
  if (!existsSync(folder)) return resolve(folder);
  if (!statSync(folder).isDirectory()) throw new FolderError(`${folder} is not a folder.`);
  return realpathSync(folder);
}

/** Keeps one folder in step with one store, and other syncs out of it until closed. Make one call at a time. */
export class FolderSync {
  /** The folder and those below it at the last sync, for a caller that watches them. */
  folders: string[] = [];
  /** What a pass did before it failed is reported with the next. */
  private report = emptyReport();

  private constructor(
    private readonly copy: WorkingCopy,
    private readonly lock: FolderLock,
  ) {}

  /** Makes the folder if need be. One that belongs to another store, or to a running sync, is refused untouched. */
  static open(folder: string, server: StoreServer, options: SyncOptions = {}): FolderSync {
    const root = rootOf(folder);
    readState(root, server);
    makeStateFolder(root);
    const lock = new FolderLock(root);
    try {
      tidyStateFolder(root);
      // Read again, since the last holder may have written until now.
      const state = readState(root, server);
      const copy = new WorkingCopy(root, server, state, options, lock);
      copy.save({ always: state.cursor === undefined });
      return new FolderSync(copy, lock);
    } catch (error) {
      lock.release();
      throw error;
    }
  }

  /** What a sync would set out to do. Only the server can tell which uploads will merge or conflict. */
  static async preview(folder: string, server: StoreServer, options: SyncOptions = {}): Promise<Report> {
    const [root, report] = [rootOf(folder), emptyReport()];
    await new Pass(new WorkingCopy(root, server, readState(root, server), options), report).preview();
    return report;
  }

  /** Throws if the server fails or `signal` aborts. What was done until then stays done. */
  async sync(signal?: AbortSignal): Promise<Report> {
    const { report } = this;
    const pass = new Pass(this.copy, report, signal);
    try {
      await pass.run();
    } finally {
      this.copy.mirror.forgetTexts();
      this.copy.save();
    }
    this.folders = pass.folders;
    this.report = emptyReport();
    return report;
  }

  /** Only uploads, for at most `limitMs`. A server that fails is no error: the report says what is left. */
  async flush(limitMs: number): Promise<FlushReport> {
    const flushed = await flush(this.copy, limitMs);
    this.copy.save();
    return { ...flushed, conflicts: [...this.report.conflicts.splice(0), ...flushed.conflicts] };
  }

  /** What would be lost with the folder. It asks nothing of the server. */
  leftovers(): Promise<Leftover[]> {
    return leftoversOf(this.copy);
  }

  /** How many files there are, and how many of them have changes that the server lacks. */
  async count(): Promise<{ files: number; unsent: number }> {
    const look = await this.copy.look();
    const { size } = look.problems;
    return { files: look.local.length + size, unsent: this.copy.unsent(look).length + size };
  }

  /** False once the folder has been removed, wiped or taken over. */
  get isHeld(): boolean {
    return this.lock.isHeld;
  }

  /** Resolves when the store has changed since the last sync, or after a while. */
  untilStoreChanges(signal?: AbortSignal): Promise<void> {
    return this.copy.mirror.untilChanged(signal);
  }

  close(): void {
    this.lock.release();
  }
}
