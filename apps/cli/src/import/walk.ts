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
  const attempt = <Value>(path: string, look: () => Value): Value | undefined => {
    try {
      return look();
    } catch (error) {
      return void ignored.push({ path, reason: messageOf(error), failed: true });
    }
  };
  const entries = attempt(folder, () => readdirSync(folder, { withFileTypes: true })) ?? [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (NEVER_ENTERED.has(entry.name)) continue;
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* filesBelow(path, ignored);
    else if (entry.isFile() || attempt(path, () => statSync(path, { throwIfNoEntry: false }))?.isFile()) yield path;
  }
}
