import { existsSync, lstatSync, readdirSync, type Stats } from 'node:fs';
import { sep } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { isIgnored } from '../files.js';
import type { Local } from '../plan.js';
import { FileError, hasCode, reasonOf } from './errors.js';
import { identityOf, type StatCache } from './stat-cache.js';
import { isSynced, STATE_FOLDER, type KnownFile } from './state.js';

/** Calls to the file system are synchronous, which is several times faster. After this many files, other work gets a turn. */
export const FILES_PER_TURN = 500;

export interface Scan {
  local: Local[];
  /** Why each of these paths must be left alone. */
  problems: Map<string, string>;
  /** Those paths, and the ones that their files were moved from, which must not look deleted. */
  held: Set<string>;
  /** Where each file and folder lies, by its path in the store, which may be spelled otherwise. */
  places: Map<string, string>;
  folders: string[];
}

/** `hasBase` tells the paths from which a file may have moved. */
export async function scan(root: string, cache: StatCache, hasBase: (path: string) => boolean): Promise<Scan> {
  const since = Date.now();
  const files: KnownFile[] = [];
  const [problems, places] = [new Map<string, string>(), new Map<string, string>()];
  /** The identities of the files that have a problem. */
  const troubled: string[] = [];
  const folders: string[] = [];

  async function list(folderPath: string, folder: string): Promise<void> {
    const names = readdirSync(folder);
    if (folderPath && names.includes(STATE_FOLDER) && isSynced(folder))
      throw new FileError('It is a synced folder of its own.');
    folders.push(folder);
    for (const name of names) {
      const isIgnoredAsFile = isIgnored(name);
      if (isIgnoredAsFile && isIgnored(`${name}/`)) continue;
      const [path, place] = [`${folderPath}/${name.normalize('NFC')}`, folder + sep + name];
      let stats: Stats | undefined;
      try {
        if (places.has(path)) throw new FileError('Two names here differ only in their Unicode form. Rename one.');
        stats = lstatSync(place);
        if (isIgnoredAsFile && !stats.isDirectory()) continue;
        places.set(path, place);
        if (stats.isDirectory()) await list(path, place);
        else if (stats.isFile()) files.push(cache.inspect(path, place, stats, since));
        else throw new FileError(stats.isSymbolicLink() ? 'Links are not followed.' : 'It is not an ordinary file.');
      } catch (error) {
        if (!hasCode(error, 'ENOENT')) problems.set(path, reasonOf(error));
        else if (name.includes('\ufffd')) problems.set(path, 'Its name is not UTF-8.');
        if (stats && problems.has(path)) troubled.push(identityOf(stats));
      }
      if (places.size % FILES_PER_TURN === 0) await breathe();
    }
  }
  // A folder that is only previewed need not exist.
  if (existsSync(root)) await list('', root);

  const departed = cache.departed(places, hasBase);
  const local: Local[] = [];
  for (const { path, sha, problem, identity } of files) {
    if (sha) local.push({ path, sha, movedFrom: departed.get(identity) });
    if (!problem) continue;
    problems.set(path, problem);
    troubled.push(identity);
  }
  const held = new Set([...problems.keys(), ...troubled.flatMap((identity) => departed.get(identity) ?? [])]);
  return { local, problems, held, places, folders };
}
