// DIR/.carryover: what the last sync knew, and the mark of whose folder this is.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { isIgnored } from '../files.js';
import { FolderError } from './errors.js';
import type { StoreServer } from './server.js';

export const STATE_FOLDER = '.carryover';
export const DRAFTS = join(STATE_FOLDER, 'drafts');
export const KEPT = join(STATE_FOLDER, 'kept');
/** Where a program that makes and removes the folder may note on whose behalf. */
export const OWNER_FILE = join(STATE_FOLDER, 'owner');
const STATE_FILE = join(STATE_FOLDER, 'sync.json');
const OUR_NAMES = /^(\.gitignore|drafts|kept|owner|lock\..*)$/;
const FORMAT = 1;

const [path, sha] = [z.string(), z.string()];

const KnownFile = z.object({
  path,
  /** Stays the same through renames and edits in place. */
  identity: z.string(),
  /** Changes with any edit. Null for a file that was too fresh for that to be certain. */
  stamp: z.string().nullable(),
  sha: sha.optional(),
  problem: z.string().optional(),
});
export type KnownFile = z.infer<typeof KnownFile>;

const State = z.object({
  format: z.literal(FORMAT),
  url: z.string(),
  storeId: z.string(),
  tenantId: z.string().optional(),
  cursor: z.string().optional(),
  /** Memories that we have written since the cursor, of which the feed is yet to tell. */
  awaited: z.array(z.string()),
  /** Paths whose deletion was asked about and refused. */
  refused: z.array(path),
  remote: z.array(z.object({ id: z.string(), path, versionId: z.string(), sha })),
  base: z.array(z.object({ id: z.string().nullable(), path, versionId: z.string().nullable(), sha })),
  files: z.array(KnownFile),
});
export type State = z.infer<typeof State>;

/** A blank state for a folder that has none. Throws, having changed nothing, for one that is not this store's. */
export function readState(root: string, { url, storeId, tenantId }: StoreServer): State {
  const folder = join(root, STATE_FOLDER);
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  const isForeign = new FolderError(`${folder} is not a sync's own folder. Choose another folder to sync.`);
  if (stats && !stats.isDirectory()) throw isForeign;
  const entries = stats ? readdirSync(folder, { withFileTypes: true }) : [];
  if (entries.some((entry) => entry.isSymbolicLink())) throw isForeign;
  if (!entries.some(({ name }) => name === 'sync.json')) {
    if (entries.some(({ name }) => !OUR_NAMES.test(name) && !isIgnored(name))) throw isForeign;
    demandNotWithin(root, storeId);
    return { format: FORMAT, url, storeId, tenantId, awaited: [], refused: [], remote: [], base: [], files: [] };
  }

  const advice = `To merge its files into this store, delete ${join(root, STATE_FILE)} and sync again.`;
  const saved = parseJson(readFileSync(join(root, STATE_FILE), 'utf8'));
  if (Number(saved?.format) > FORMAT) throw new FolderError(`A newer Carryover syncs ${root}. Upgrade this one.`);
  const { data: state } = State.safeParse(saved);
  if (!state) throw new FolderError(`The sync state of ${root} is damaged. ${advice}`);
  if (state.url !== url || state.storeId !== storeId)
    throw new FolderError(`${root} is synced with the store ${state.storeId} at ${state.url}. ${advice}`);
  if (state.tenantId && tenantId && state.tenantId !== tenantId)
    throw new FolderError(`${root} is synced with another tenant's store of the same id. ${advice}`);
  return { ...state, tenantId: state.tenantId ?? tenantId };
}

export const isSynced = (folder: string): boolean => existsSync(join(folder, STATE_FILE));

/** Its files would be uploaded a second time, at the store's top. */
function demandNotWithin(folder: string, storeId: string): void {
  const parent = dirname(folder);
  if (parent === folder) return;
  if (isSynced(parent) && parseJson(readFileSync(join(parent, STATE_FILE), 'utf8'))?.storeId === storeId)
    throw new FolderError(`This folder lies within ${parent}, which is synced with that store. Sync that one.`);
  demandNotWithin(parent, storeId);
}

function parseJson(text: string): Record<string, unknown> | undefined {
  try {
    return JSON.parse(text) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}

export function makeStateFolder(root: string): void {
  mkdirSync(root, { recursive: true });
  mkdirSync(join(root, STATE_FOLDER), { recursive: true, mode: 0o700 });
}

/** Under the lock. Clears away what a crash has left. */
export function tidyStateFolder(root: string): void {
  writeFileSync(join(root, STATE_FOLDER, '.gitignore'), '*\n');
  rmSync(join(root, DRAFTS), { recursive: true, force: true });
  mkdirSync(join(root, DRAFTS));
}

export function writeState(root: string, state: State): void {
  const draft = join(root, DRAFTS, 'sync.json');
  writeFileSync(draft, JSON.stringify(state), { flush: true });
  renameSync(draft, join(root, STATE_FILE));
}
