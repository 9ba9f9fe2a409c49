import { join } from 'node:path';
import { pathsIn } from './look-up.js';

export const ANY = /./;
export const JSONL = /\.jsonl$/;

/** What lies below `root`, with a name or a pattern for each level. The last is a pattern. */
export function pathsAt(root: string, ...levels: (string | RegExp)[]): string[] {
  const [level, ...rest] = levels;
  if (level === undefined) return [root];
  const paths = typeof level === 'string' ? [join(root, level)] : pathsIn(root, level);
  return paths.flatMap((path) => pathsAt(path, ...rest));
}
