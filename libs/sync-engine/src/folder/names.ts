// Which paths a store, or a file system, cannot hold.
import { fitsWindows } from '../files.js';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { MemoryPath } from '#libs/contract';
import { ancestorsOf } from '../plan.js';
import { FileError } from './errors.js';
import type { FileSystemTraits } from './options.js';
import { STATE_FOLDER } from './state.js';

export function detectTraits(root: string): FileSystemTraits {
  return {
    foldsCase: existsSync(join(root, STATE_FOLDER.toUpperCase())),
    hasWindowsNames: process.platform === 'win32',
  };
}

export function demandStorable(path: string): void {
  const issue = MemoryPath.safeParse(path).error?.issues[0];
  if (issue) throw new FileError(`Its path ${issue.message}.`);
}

const fold = (path: string): string => path.toUpperCase().toLowerCase();

/** Admits new paths to a folder that holds `present`. Of two that it cannot tell apart, the first stays. */
export class Names {
  private readonly spellings = new Map<string, string>();

  constructor(
    private readonly traits: FileSystemTraits,
    present: Iterable<string>,
  ) {
    if (traits.foldsCase) for (const path of present) this.spellings.set(fold(path), path);
  }

  admit(path: string): void {
    demandStorable(path);
    if (this.traits.hasWindowsNames && !fitsWindows(path))
      throw new FileError('Windows cannot hold this name. Rename the memory.');
    if (!this.traits.foldsCase) return;
    const parts = [...ancestorsOf(path), path];
    for (const part of parts) {
      const taken = this.spellings.get(fold(part)) ?? part;
      if (taken !== part) throw new FileError(`This file system cannot tell ${part} from ${taken}. Rename one.`);
    }
    for (const part of parts) this.spellings.set(fold(part), part);
  }
}
