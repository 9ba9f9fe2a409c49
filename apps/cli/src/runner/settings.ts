import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { carryoverHome, makePrivateFolder, type ApiClient, type Env } from '#libs/client';
import type { SyncOptions } from '#libs/sync-engine';
import { isFolder, resolveLinks } from './paths.js';

export interface Notice {
  level: 'info' | 'warn';
  text: string;
}

export const DEFAULTS = {
  maxSessions: 8,
  /** How long a session is kept after its turn has ended. */
  idleMs: 60_000,
  /** The least time between two syncs after tool calls. A negative one switches memory off. */
  syncIntervalMs: 15_000,
  syncLimitMs: 30_000,
  flushLimitMs: 30_000,
  /** The pause between two heartbeats. */
  heartbeatMs: 10_000,
};

export interface RunnerOptions extends Partial<typeof DEFAULTS>, Pick<SyncOptions, 'deletions'> {
  api: ApiClient;
  /** May be `default`, unless the key is an environment's. */
  environmentId: string;
  /** Take only the work of sessions that name this runner. */
  runnerId?: string;
  /** Fresh working directories go under it. It is made if need be. */
  root: string;
  /** Further folders in which sessions may work. */
  allowed?: string[];
  /** Further folders in which a store's `mount_path` may lie. File tools reach only the stores in them. */
  mountRoots?: string[];
  /** What tools inherit, less our credentials, and where the data folder is. By default this process's. */
  env?: Env;
  report: (notice: Notice) => void;
}

/** The options with their defaults, and with every folder as its real path. */
export interface Settings extends Required<Omit<RunnerOptions, 'runnerId'>>, Pick<RunnerOptions, 'runnerId'> {
  /** The data folder, which has the sign-in and the spool. */
  home: string;
  workerId: string;
}

function existing(folder: string): string {
  if (!isFolder(folder)) throw new Error(`${folder} is not a folder.`);
  return resolveLinks(folder);
}

export function settingsOf(options: RunnerOptions): Settings {
  const { env = process.env, allowed = [], mountRoots = [] } = options;
  makePrivateFolder(options.root);
  return {
    ...options,
    maxSessions: options.maxSessions ?? DEFAULTS.maxSessions,
    idleMs: options.idleMs ?? DEFAULTS.idleMs,
    syncIntervalMs: options.syncIntervalMs ?? DEFAULTS.syncIntervalMs,
    syncLimitMs: options.syncLimitMs ?? DEFAULTS.syncLimitMs,
    flushLimitMs: options.flushLimitMs ?? DEFAULTS.flushLimitMs,
    heartbeatMs: options.heartbeatMs ?? DEFAULTS.heartbeatMs,
    deletions: options.deletions ?? 'on',
    env,
    root: existing(options.root),
    allowed: allowed.map(existing),
    mountRoots: mountRoots.map(existing),
    home: resolveLinks(carryoverHome(env)),
    workerId: `${encodeURIComponent(hostname())}-${randomBytes(4).toString('hex')}`,
  };
}
