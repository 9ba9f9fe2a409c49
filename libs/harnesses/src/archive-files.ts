import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** What is at a path below `root`, one name for each level. A pattern stands for every name that it matches. */
export function pathsAt(root: string, ...levels: (string | RegExp)[]): string[] {
  const [level, ...rest] = levels;
  const stats = statSync(root, { throwIfNoEntry: false });
  if (level === undefined) return stats?.isFile() ? [root] : [];
  if (!stats?.isDirectory()) return [];
  const names = typeof level === 'string' ? [level] : readdirSync(root).filter((name) => level.test(name));
  return names.sort().flatMap((name) => pathsAt(join(root, name), ...rest));
}

export const ANY = /./;
export const JSONL = /\.jsonl$/;
