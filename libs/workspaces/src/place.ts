import { posix } from 'node:path';
import type { Location } from '#libs/contract';
import { normalizeRemote } from '#libs/redaction';

/** A location, with the differences between machines, shells and clones taken out. */
export interface Place {
  /** As in `git.example/acme/shop`. Null with no remote, or one that only this machine can reach. */
  remote: string | null;
  /** The top of the main checkout or, outside git, the working directory. */
  home: string;
  /** The working directory. Like `home` and `subpath` it ends in a slash, so a prefix is always a parent. */
  folder: string;
  /** The working directory from the top of its checkout: `/` or `/api/`. In lower case, as Windows has it. */
  subpath: string;
  branch: string | null;
}

export function placeOf({ cwd, git }: Location): Place {
  const folder = normalizeFolder(cwd);
  const root = git?.root ? normalizeFolder(git.root) : folder;
  const remote = normalizeRemote(git?.remote ?? '');
  return {
    remote,
    home: git?.main_root ? normalizeFolder(git.main_root) : root,
    folder,
    subpath: folder.startsWith(root) ? folder.slice(root.length - 1).toLowerCase() : '/',
    branch: branchOf(git?.branch),
  };
}

/** Git calls a detached HEAD by that name. */
export function branchOf(name: string | null | undefined): string | null {
  return name && name !== 'HEAD' ? name : null;
}

const DRIVE = /^(?:\/\/\?\/)?([a-z]):(?:\/|$)|^\/(?:cygdrive\/)?([a-z])\//i;

/** `C:\dev\shop`, `c:/dev/shop` and `/c/dev/shop` are one folder, and on a drive case does not count. */
export function normalizeFolder(path: string): string {
  const slashed = `${path.normalize('NFC').replaceAll('\\', '/')}/`;
  const drive = DRIVE.exec(slashed);
  if (!drive) return posix.normalize(slashed);
  return posix.normalize(`/${drive[1] ?? drive[2]}/${slashed.slice(drive[0].length)}`).toLowerCase();
}
