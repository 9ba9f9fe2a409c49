import type { Stats } from 'node:fs';
import { FileError } from './errors.js';
import { demandStorable } from './names.js';
import type { KnownFile } from './state.js';
import { readTextFile } from './text-file.js';

/** The coarsest timestamps in use, FAT's. A second edit within this time may leave them as they were. */
export const RESOLUTION_MS = 2000;

/** With the time of birth, since a deleted file's inode goes to the next new one. */
export const identityOf = ({ ino, birthtimeMs }: Stats): string => `${ino}:${Math.trunc(birthtimeMs * 1000)}`;

const stampOf = ({ ino, size, mtimeMs, ctimeMs }: Stats): string =>
  `${ino}:${size}:${Math.trunc(mtimeMs * 1000)}:${Math.trunc(ctimeMs * 1000)}`;

/** Emptied with its time unchanged, which no program does: its text had not reached the disk when the power went. */
function isTorn(stamp: string | null | undefined, { ino, size, mtimeMs }: Stats): boolean {
  const [inode, bytes = 0, microseconds = 0] = stamp?.split(':').map(Number) ?? [];
  return size === 0 && bytes > 0 && inode === ino && Math.abs(microseconds / 1000 - mtimeMs) < 1;
}

/** What each file held when it was last read, so that one which has not been touched need not be read again. */
export class StatCache {
  hasChanged = false;
  readonly torn = new Set<string>();
  private readonly known: Map<string, KnownFile>;

  constructor(files: KnownFile[]) {
    this.known = new Map(files.map((file) => [file.path, file]));
  }

  get files(): KnownFile[] {
    return [...this.known.values()];
  }

  /** `stats` must have been taken after the time `since`. */
  inspect(path: string, file: string, stats: Stats, since: number): KnownFile {
    const known = this.known.get(path);
    if (known?.stamp === stampOf(stats)) return known;
    if (isTorn(known?.stamp, stats)) this.torn.add(path);
    try {
      demandStorable(path);
      return this.note(path, stats, since, { sha: readTextFile(file).sha });
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      return this.note(path, stats, since, { problem: error.message });
    }
  }

  note(path: string, stats: Stats, since: number, content: Pick<KnownFile, 'sha' | 'problem'>): KnownFile {
    const isSettled = Math.min(stats.mtimeMs, stats.ctimeMs) < since - RESOLUTION_MS;
    const known = { path, identity: identityOf(stats), stamp: isSettled ? stampOf(stats) : null, ...content };
    this.known.set(path, known);
    this.hasChanged = true;
    return known;
  }

  /** The paths of the files that are no longer `present`, by identity. Those that are not `wanted` are forgotten. */
  departed(present: ReadonlyMap<string, unknown>, isWanted: (path: string) => boolean): Map<string, string> {
    const departed = new Map<string, string>();
    for (const { path, identity } of this.known.values()) {
      if (present.has(path)) continue;
      if (isWanted(path)) departed.set(identity, path);
      else this.known.delete(path);
    }
    return departed;
  }
}
