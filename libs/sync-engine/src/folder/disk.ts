import fs from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { ancestorsOf, type Local } from '../plan.js';
import { FileError, hasCode } from './errors.js';
import { scan, type Scan } from './scan.js';
import { RESOLUTION_MS, type StatCache } from './stat-cache.js';
import { DRAFTS, KEPT } from './state.js';
import { encodeLike, readTextFile, type Form, type TextFile } from './text-file.js';

const statsOf = (place: string): fs.Stats | undefined => fs.lstatSync(place, { throwIfNoEntry: false });

/** The folder's files, by their paths in the store. A file is replaced or removed only while it is as expected. */
export class Disk {
  private places = new Map<string, string>();
  private readonly draft: string;

  constructor(
    readonly root: string,
    private readonly cache: StatCache,
  ) {
    this.draft = join(root, DRAFTS, 'file');
  }

  async scan(hasBase: (path: string) => boolean): Promise<Scan> {
    const found = await scan(this.root, this.cache, hasBase);
    this.places = found.places;
    return found;
  }

  /** Nothing if the file has changed or gone. */
  read({ path, sha }: Local): TextFile | undefined {
    try {
      const file = readTextFile(this.placeOf(path));
      return file.sha === sha ? file : undefined;
    } catch (error) {
      if (error instanceof FileError || hasCode(error, 'ENOENT', 'ELOOP')) return undefined;
      throw error;
    }
  }

  /** False if something else has come to be there. */
  create(file: Local, text: string, form?: Form): boolean {
    const place = this.placeOf(file.path, { makesFolders: true });
    this.writeDraft(encodeLike(form, text), form?.mode);
    const other = statsOf(place);
    if (other?.isDirectory()) removeEmptyTree(place);
    else if (other) return false;
    this.publishDraft(file, place);
    return true;
  }

  /** False if the file is no longer `old`. */
  replace(old: Local, file: Local, text: string): boolean {
    const before = this.read(old);
    if (!before) return false;
    this.writeDraft(encodeLike(before, text), before.mode);
    // Again, since the draft has waited for the disk.
    if (!this.read(old)) return false;
    this.publishDraft(file, this.placeOf(file.path));
    return true;
  }

  /** With the folders that it leaves empty. Gives the form that it had, or nothing if the file is no longer `old`. */
  remove(old: Local): Form | undefined {
    const before = this.read(old);
    if (!before) return undefined;
    const place = this.placeOf(old.path);
    fs.unlinkSync(place);
    try {
      for (let folder = dirname(place); folder !== this.root; folder = dirname(folder)) fs.rmdirSync(folder);
    } catch {
      // It holds something else.
    }
    return { bytes: Buffer.from(before.bytes.subarray(0, 1)), mode: before.mode };
  }

  /** Puts a text aside, and says where below the root. */
  keep({ path, sha }: Local, text: string): string {
    const copy = join(KEPT, sha.slice(0, 12), basename(path));
    fs.mkdirSync(join(this.root, dirname(copy)), { recursive: true });
    this.writeDraft(text, 0o600);
    fs.renameSync(this.draft, join(this.root, copy));
    return copy;
  }

  /** Each folder on the way is checked now, since one may have become a link since the scan. */
  private placeOf(path: string, { makesFolders = false } = {}): string {
    const within = (folder: string, each: string): string => this.places.get(each) ?? folder + sep + basename(each);
    let folder = this.root;
    for (const ancestor of ancestorsOf(path)) {
      folder = within(folder, ancestor);
      const stats = statsOf(folder);
      if (stats && !stats.isDirectory()) throw new FileError(`${ancestor} is a link or a file, and not a folder.`);
      if (!stats && makesFolders) fs.mkdirSync(folder);
    }
    return within(folder, path);
  }

  /** A draft that takes over a `mode` replaces something, so it must reach the disk first. */
  private writeDraft(content: Buffer | string, mode?: number): void {
    if (statsOf(this.draft)) fs.unlinkSync(this.draft);
    const descriptor = fs.openSync(this.draft, 'wx');
    try {
      fs.writeFileSync(descriptor, content);
      // Dated back, so that an edit shows in the timestamp however soon it comes.
      const seconds = (Date.now() - 2 * RESOLUTION_MS) / 1000;
      fs.futimesSync(descriptor, seconds, seconds);
      if (mode === undefined) return;
      fs.fchmodSync(descriptor, mode);
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  }

  private publishDraft({ path, sha }: Local, place: string): void {
    const since = Date.now();
    fs.renameSync(this.draft, place);
    const stats = statsOf(place);
    if (stats) this.cache.note(path, stats, since, { sha });
  }
}

/** Throws if there is any file in it. */
function removeEmptyTree(folder: string): void {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) removeEmptyTree(join(folder, entry.name));
  }
  fs.rmdirSync(folder);
}
