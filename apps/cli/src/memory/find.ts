// The memory or versions that a command's argument names.
import type { ApiClient } from '#libs/client';
import { route, type Memory, type MemoryVersion, type Page } from '#libs/contract';
import { NotFoundError } from '../failures.js';
import { findStore, sharedStore, toPath, type ScopeOptions } from './scope.js';

const PAGE = 100;

export const isId = (target: string): boolean => /^mem_[\da-z]{24}$/.test(target);
export const isVersionId = (target: string): boolean => /^memver_[\da-z]{24}$/.test(target);
export const storeRoute = (id: string): string => route`/v1/memory_stores/${id}`;

async function findAt(api: ApiClient, store: string, path: string): Promise<Memory | undefined> {
  return (await api.get<Page<Memory>>(`${storeRoute(store)}/memories`, { path, view: 'full' })).data[0];
}

/** The error for a path that the scope lacks, which points to the shared store if that has it. */
async function missing(api: ApiClient, message: string, path: string, scope: ScopeOptions): Promise<Error> {
  if (scope.shared || !(await findAt(api, await sharedStore(api), path))) return new NotFoundError(message);
  const how = (scope.project ?? scope.store) === undefined ? 'add --shared' : 'use --shared instead';
  return new NotFoundError(`${message} The shared store has one at ${path}: ${how}.`);
}

export async function getStore(api: ApiClient, scope: ScopeOptions, path?: string): Promise<string> {
  const store = await findStore(api, scope);
  if (store) return store;
  const message = 'This folder has no memories yet. For those elsewhere, use --project, --shared or --store.';
  throw path ? await missing(api, message, path, scope) : new NotFoundError(message);
}

/** An id is found in any store. */
export async function getMemory(api: ApiClient, target: string, scope: ScopeOptions): Promise<Memory> {
  if (isId(target)) return api.get(route`/v1/memories/${target}`);
  const path = toPath(target);
  const memory = await findAt(api, await getStore(api, scope, path), path);
  if (!memory) throw await missing(api, `There is no memory at ${path}.`, path, scope);
  return memory;
}

/** Of a memory, which may be deleted, or of the whole store. Newest first. */
export async function* versionsOf(
  api: ApiClient,
  target: string | undefined,
  scope: ScopeOptions,
): AsyncGenerator<MemoryVersion> {
  const path = target && !isId(target) ? toPath(target) : undefined;
  const list =
    target && !path
      ? route`/v1/memories/${target}/versions`
      : `${storeRoute(await getStore(api, scope, path))}/memory_versions`;
  let isEmpty = true;
  for await (const version of api.list<MemoryVersion>(list, { path, limit: PAGE })) {
    isEmpty = false;
    yield version;
  }
  if (path && isEmpty)
    throw await missing(api, `There is no memory at ${path}, and none was deleted there.`, path, scope);
}
