// The making and removing of a store's folder. One that is not this session's is never touched.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { hasCode } from '#libs/client';
import { OWNER_FILE, STATE_FOLDER } from '#libs/sync-engine';
import { CannotBegin } from '../cannot-begin.js';

/** Keeps the stores out of a checkout's status and commits, and shows that a runner made the folder that they are in. */
const GITIGNORE = '# Made by carryover runner, which removes it again.\n*\n';

function textAt(path: string): string | undefined {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false })?.isFile() ? fs.readFileSync(path, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}

/** The id of the session that a folder was made for. */
export const ownerOf = (folder: string): string | undefined => textAt(join(folder, OWNER_FILE));

/** The same, for the nearest such folder that a path lies in. */
export function ownerAround(path: string): string | undefined {
  return ownerOf(path) ?? (path === dirname(path) ? undefined : ownerAround(dirname(path)));
}

export function demandNotOfAnother(folder: string, sessionId: string): void {
  const owner = ownerAround(folder) ?? sessionId;
  if (owner === sessionId) return;
  const message = `A store's folder, ${folder}, is the session ${owner}'s. Let that end, or move it away.`;
  throw new CannotBegin('memory_folder_taken', message);
}

export function markFolder(folder: string, sessionId: string): void {
  fs.mkdirSync(join(folder, STATE_FOLDER), { recursive: true, mode: 0o700 });
  fs.writeFileSync(join(folder, OWNER_FILE), sessionId);
}

/** Makes the folder, unless a runner that was killed has left it for this same session. */
export function claimFolder(folder: string, sessionId: string): void {
  fs.mkdirSync(dirname(folder), { recursive: true });
  try {
    fs.mkdirSync(folder, { mode: 0o700 });
    markFolder(folder, sessionId);
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
    if (ownerOf(folder) === sessionId) return;
    const message = `A store's folder, ${folder}, exists and is not this session's. To go on, move it away.`;
    throw new CannotBegin('memory_folder_taken', message);
  }
}

/** Moved away first: a folder that a kill had left half removed would read as deletions. */
export function removeFolder(folder: string): void {
  const doomed = join(dirname(folder), `.${basename(folder)}.${randomBytes(4).toString('hex')}.tmp`);
  fs.renameSync(folder, doomed);
  fs.rmSync(doomed, { recursive: true, force: true });
}

/** `<workdir>/memory`, if it is not there. */
export function makeParent(parent: string): void {
  if (fs.mkdirSync(parent, { recursive: true })) fs.writeFileSync(join(parent, '.gitignore'), GITIGNORE);
}

/** Undoes `makeParent`, once the last store has left. What else has been put there stays. */
export function tidyParent(parent: string): void {
  const gitignore = join(parent, '.gitignore');
  if (textAt(gitignore) !== GITIGNORE) return;
  const names = fs.readdirSync(parent);
  if (names.some((name) => ownerOf(join(parent, name)))) return;
  fs.rmSync(gitignore);
  if (names.length === 1) fs.rmdirSync(parent);
}
