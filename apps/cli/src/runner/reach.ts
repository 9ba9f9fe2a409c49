import { join, relative } from 'node:path';
import { ownerAround } from './memory/store-folder.js';
import { liesWithin } from './paths.js';
import type { Settings } from './settings.js';

export type Access = 'none' | 'read' | 'write';

/** Which real paths one session's file tools may touch. Of the folders that a path lies in, the innermost decides. */
export class Reach {
  /** The working directory that the session gets if it names none. */
  readonly freshFolder: string;
  private readonly root: string;
  private readonly folders = new Map<string, Access>();

  constructor(
    { root, allowed, home }: Pick<Settings, 'root' | 'allowed' | 'home'>,
    private readonly sessionId: string,
  ) {
    this.root = root;
    this.freshFolder = join(root, encodeURIComponent(sessionId));
    for (const folder of [root, ...allowed, this.freshFolder]) this.set(folder, 'write');
    this.set(home, 'none');
  }

  set(folder: string, access: Access): void {
    this.folders.set(folder, access);
  }

  accessTo(path: string): Access {
    if (this.isOfAnotherSession(path)) return 'none';
    const around = [...this.folders].filter(([folder]) => liesWithin(path, folder));
    return around.sort(([one], [other]) => other.length - one.length)[0]?.[1] ?? 'none';
  }

  /** Its fresh directory, or one of its stores, whichever runner has put that there. */
  private isOfAnotherSession(path: string): boolean {
    const isInFreshFolder = /^sesn_/i.test(relative(this.root, path)) && !liesWithin(path, this.freshFolder);
    return isInFreshFolder || (ownerAround(path) ?? this.sessionId) !== this.sessionId;
  }
}
