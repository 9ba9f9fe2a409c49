import { writeFile } from 'node:fs/promises';
import { ApiClient, route } from '#libs/client';
import {
  LIMITS,
  type DeletedMemory,
  type Memory,
  type MemoryConflict,
  type MemoryStore,
  type MemoryVersion,
  type Page,
  type WrittenMemory,
} from '#libs/contract';
import { NotFoundError } from '../failures.js';
import { readInput } from '../input.js';
import { take } from '../options.js';
import { report, reportList, warn, type JsonOption } from '../output.js';
import { describeConflicts, describeMemories, describeStores, describeVersions, describeWrite } from './describe.js';
import { ensureStore, findStore, sharedStore, toFolder, toPath, type ScopeOptions } from './scope.js';

type Options<Own = unknown> = ScopeOptions & JsonOption & Own;

const PAGE = 100;

const isId = (target: string): boolean => /^mem_[\da-z]{24}$/.test(target);
const storeRoute = (id: string): string => route`/v1/memory_stores/${id}`;

async function findAt(api: ApiClient, store: string, path: string): Promise<Memory | undefined> {
  return (await api.get<Page<Memory>>(`${storeRoute(store)}/memories`, { path, view: 'full' })).data[0];
}

/** The error for a path that the scope lacks, which points to the shared store if that has it. */
async function missing(api: ApiClient, message: string, path: string, scope: ScopeOptions): Promise<Error> {
  if (scope.shared || !(await findAt(api, await sharedStore(api), path))) return new NotFoundError(message);
  const how = (scope.project ?? scope.store) === undefined ? 'add --shared' : 'use --shared instead';
  return new NotFoundError(`${message} The shared store has one at ${path}: ${how}.`);
}

async function getStore(api: ApiClient, scope: ScopeOptions, path?: string): Promise<string> {
  const store = await findStore(api, scope);
  if (store) return store;
  const message = 'This folder has no memories yet. For those elsewhere, use --project, --shared or --store.';
  throw path ? await missing(api, message, path, scope) : new NotFoundError(message);
}

/** An id is found in any store. */
async function getMemory(api: ApiClient, target: string, scope: ScopeOptions): Promise<Memory> {
  if (isId(target)) return api.get(route`/v1/memories/${target}`);
  const path = toPath(target);
  const memory = await findAt(api, await getStore(api, scope, path), path);
  if (!memory) throw await missing(api, `There is no memory at ${path}.`, path, scope);
  return memory;
}

export async function listStores(options: JsonOption & { archived?: boolean }): Promise<void> {
  const query = { include_archived: options.archived, limit: PAGE };
  reportList(options, await take(ApiClient.signedIn().list<MemoryStore>('/v1/memory_stores', query)), describeStores);
}

export async function listMemories(folder: string, options: Options): Promise<void> {
  const api = ApiClient.signedIn();
  const store = await findStore(api, options);
  const query = { path_prefix: toFolder(folder), limit: PAGE };
  const memories = store ? await take(api.list<Memory>(`${storeRoute(store)}/memories`, query)) : [];
  reportList(options, memories, describeMemories);
}

export async function readMemory(target: string, options: Options<{ output?: string }>): Promise<void> {
  const api = ApiClient.signedIn();
  const read = /^memver_[\da-z]{24}$/.test(target)
    ? await api.get<MemoryVersion>(route`/v1/memory_versions/${target}`)
    : await getMemory(api, target, options);
  const { content } = read;
  if (content === null) throw new Error('That version has no text: it records a deletion, or was redacted.');
  if (options.output) await writeFile(options.output, content);
  report(options, read, () => (options.output ? `Saved ${options.output}.` : content.replace(/^\ufeff|\r?\n$/g, '')));
}

type WriteOptions = Options<{
  encoding: string;
  append?: boolean;
  ifMatch?: string;
  base?: string;
  allowSecrets?: boolean;
  allowEmpty?: boolean;
}>;

export async function writeMemory(path: string, file: string, options: WriteOptions): Promise<void> {
  const api = ApiClient.signedIn();
  const content = await readInput(file, {
    encoding: options.encoding,
    limit: `${LIMITS.memoryBytes} bytes for a memory`,
    exact: !options.append,
  });
  // Most often the command before the pipe has failed.
  if (!content && !options.allowEmpty) throw new Error('The text is empty. If that is meant, add --allow-empty.');
  const base = storeRoute(await ensureStore(api, options));
  const store = await api.get<MemoryStore>(base);
  const written = await api.post<WrittenMemory>(`${base}/write`, {
    path: toPath(path),
    content,
    append: options.append,
    expected_content_sha256: options.ifMatch,
    base_version_id: options.base,
    refuse_secrets: !options.allowSecrets,
  });
  report(options, { ...written.memory, outcome: written.outcome }, () => describeWrite(written, store));
}

export async function deleteMemory(target: string, options: Options<{ ifMatch?: string }>): Promise<void> {
  const api = ApiClient.signedIn();
  const { id, path, memory_store_id: store, memory_version_id: version } = await getMemory(api, target, options);
  const query = { expected_content_sha256: options.ifMatch };
  const deleted = await api.delete<DeletedMemory>(`${storeRoute(store)}/memories/${id}`, query);
  report(options, deleted, () => `Deleted ${path}. \`carryover memory read ${version}\` still shows its text.`);
}

export async function showHistory(target: string | undefined, options: Options<{ limit: number }>): Promise<void> {
  const api = ApiClient.signedIn();
  const path = target && !isId(target) ? toPath(target) : undefined;
  const list =
    target && !path
      ? route`/v1/memories/${target}/versions`
      : `${storeRoute(await getStore(api, options, path))}/memory_versions`;
  const versions = await take(api.list<MemoryVersion>(list, { path, limit: PAGE }), options.limit);
  if (path && versions.length === 0)
    throw await missing(api, `There is no memory at ${path}, and none was deleted there.`, path, options);
  reportList(options, versions, describeVersions);
}

export async function listConflicts(
  path: string | undefined,
  options: Options<{ limit: number; full?: boolean }>,
): Promise<void> {
  const api = ApiClient.signedIn();
  const store = await findStore(api, options);
  const query = { path: path && toPath(path), view: options.full ? 'full' : 'basic', limit: PAGE };
  const conflicts = store ? api.list<MemoryConflict>(`${storeRoute(store)}/conflicts`, query) : undefined;
  const listed = conflicts ? await take(conflicts, options.limit) : [];
  reportList(options, listed, describeConflicts);
  if (listed.length > 0 && !options.json)
    warn('\nSee one with `carryover memory compare ID`, and end it with `carryover memory resolve ID`.');
}
