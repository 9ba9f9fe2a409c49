import { lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { hasCode } from '#libs/client';

const MOST_LINKS = 40;

/** Where a path leads. It need not exist, and a dangling link counts as the file that a write through it would make. */
export function resolveLinks(path: string, followed = 0): string {
  const absolute = resolve(path);
  try {
    return realpathSync.native(absolute);
  } catch (error) {
    if (!hasCode(error, 'ENOENT') || followed > MOST_LINKS) throw error;
  }
  const parent = resolveLinks(dirname(absolute), followed);
  const place = join(parent, basename(absolute));
  const isLink = lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? resolveLinks(resolve(parent, readlinkSync(place)), followed + 1) : place;
}

/** A folder lies within itself. */
export function liesWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
