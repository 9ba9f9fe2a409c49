// Which store a command means.
import { Option, type Command } from 'commander';
import { ApiError, type ApiClient } from '#libs/client';
import type { Me, Page, Project, Workspace } from '#libs/contract';
import { projectNamed } from '../projects.js';
import { isStoreId, storeIdOf } from '../stores.js';
import { LeftOutError, locateHere } from './place.js';

const INSTEAD = '--project, --shared or --store';

export interface ScopeOptions {
  project?: string;
  shared?: boolean;
  store?: string;
}

/** People leave out the first slash, and macOS spells accents apart from their letters. */
export const toPath = (typed: string): string => typed.replace(/^(?:\.?\/)?/, '/').normalize('NFC');
export const toFolder = (typed: string): string => toPath(typed).replace(/\/?$/, '/');

export function addScopeOptions(command: Command): Command {
  return command
    .addOption(new Option('--project <project>', "a project's id, name or remote (default: this folder's)"))
    .addOption(new Option('--shared', 'the store that all projects share').conflicts('project'))
    .addOption(new Option('--store <store>', "a store's id or name").conflicts(['project', 'shared']));
}

export async function sharedStore(api: ApiClient): Promise<string> {
  const [me, { data }] = await Promise.all([api.get<Me>('/v1/me'), api.get<Page<Workspace>>('/v1/workspaces')]);
  const workspace = data.find(({ id }) => id === me.workspace_id);
  if (!workspace) throw new Error('You are in no workspace.');
  return workspace.memory_store_id;
}

async function projectHere(api: ApiClient): Promise<Project | undefined> {
  try {
    return await api.post<Project>('/v1/projects/lookup', await locateHere(INSTEAD));
  } catch (error) {
    if (error instanceof ApiError && error.code === 'not_found') return undefined;
    throw error;
  }
}

async function namedStore(api: ApiClient, { project, shared, store }: ScopeOptions): Promise<string | undefined> {
  if (store === '') throw new Error("--store needs a store's id or name.");
  if (project !== undefined) return (await projectNamed(api, project)).memory_store_id;
  if (shared) return sharedStore(api);
  return store === undefined || isStoreId(store) ? store : storeIdOf(api, store);
}

/** Gives nothing in a folder whose project is not known yet. Reading never creates one. */
export async function findStore(api: ApiClient, scope: ScopeOptions): Promise<string | undefined> {
  return (await namedStore(api, scope)) ?? (await projectHere(api))?.memory_store_id;
}

/** For a command that can do without: it also gives nothing in a folder that the capture rules leave out. */
export function findStoreIfAllowed(api: ApiClient, scope: ScopeOptions): Promise<string | undefined> {
  return findStore(api, scope).catch((error: unknown) => {
    if (error instanceof LeftOutError) return undefined;
    throw error;
  });
}

export async function ensureStore(api: ApiClient, scope: ScopeOptions): Promise<string> {
  const store = await namedStore(api, scope);
  return store ?? (await api.post<Project>('/v1/projects', await locateHere(INSTEAD))).memory_store_id;
}
