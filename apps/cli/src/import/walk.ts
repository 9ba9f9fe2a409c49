import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '#libs/client';

/** A file or folder that was not imported. */
export interface Ignored {
  path: string;
  reason: string;
  /** It was asked for by name, or could not be read. */
  failed: boolean;
}

const NEVER_ENTERED = new Set(['.git', 'node_modules']);

/** Every file below a folder, in the order of their names. Links to folders are not followed, since they may loop. */
export function* filesBelow(folder: string, ignored: Ignored[]): Generator<string> {
  try {
    const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    for (const entry of entries.filter(({ name }) => !NEVER_ENTERED.has(name))) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) yield* filesBelow(path, ignored);
      else if (entry.isFile() || statSync(path, { throwIfNoEntry: false })?.isFile()) yield path;
    }
  } catch (error) {
    ignored.push({ path: folder, reason: messageOf(error), failed: true });
  }
}
