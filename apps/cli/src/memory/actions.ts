import { writeFile } from 'node:fs/promises';
import { ApiClient, ApiError } from '#libs/client';
import {
  LIMITS,
  route,
  type DeletedMemory,
  type Memory,
  type MemoryConflict,
  type MemoryStore,
  type MemoryVersion,
  type WrittenMemory,
} from '#libs/contract';
import { readInput } from '../input.js';
import { report, reportList, warn, type JsonOption } from '../output.js';
import { allStores } from '../stores.js';
import { take } from '../take.js';
import { describeConflicts, describeMemories, describeStores, describeVersions, describeWrite } from './describe.js';
import { getMemory, isVersionId, storeRoute, versionsOf } from './find.js';
import { getAsOf, listAsOf, writerRoute } from './provenance.js';
import { ensureStore, findStore, toFolder, toPath, type ScopeOptions } from './scope.js';

type Options<Own = unknown> = ScopeOptions & JsonOption & Own;

const PAGE = 100;

export async function listStores(options: JsonOption & { archived?: boolean }): Promise<void> {
  const query = { include_archived: options.archived, limit: PAGE };
  reportList(options, await take(ApiClient.signedIn().list<MemoryStore>('/v1/memory_stores', query)), describeStores);
}

/** The API lets two stores share a name, but a command could then name neither. */
export async function createStore(name: string, options: JsonOption & { description?: string }): Promise<void> {
  const api = ApiClient.signedIn();
  const other = (await allStores(api)).find((store) => store.name === name && !store.archived_at);
  if (other) throw new ApiError(409, 'name_taken', `There is a store named "${name}" already: ${other.id}.`);
  const store = await api.post<MemoryStore>('/v1/memory_stores', { name, description: options.description });
  report(options, store, ({ id }) => `Created the store ${name} (${id}). Commands reach it with --store.`);
}

export async function listMemories(folder: string, options: Options<{ asOf?: string }>): Promise<void> {
  if (options.asOf) return listAsOf(folder, options.asOf, options);
  const api = ApiClient.signedIn();
  const store = await findStore(api, options);
  const query = { path_prefix: toFolder(folder), limit: PAGE };
  const memories = store ? await take(api.list<Memory>(`${storeRoute(store)}/memories`, query)) : [];
  reportList(options, memories, describeMemories);
}

function getText(api: ApiClient, target: string, options: Options<{ asOf?: string }>): Promise<Memory | MemoryVersion> {
  if (options.asOf) return getAsOf(api, target, options.asOf, options);
  return isVersionId(target) ? api.get(route`/v1/memory_versions/${target}`) : getMemory(api, target, options);
}

export async function readMemory(target: string, options: Options<{ output?: string; asOf?: string }>): Promise<void> {
  const read = await getText(ApiClient.signedIn(), target, options);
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

export async function showHistory(
  target: string | undefined,
  options: Options<{ limit: number; session?: string }>,
): Promise<void> {
  const api = ApiClient.signedIn();
  if (target && options.session !== undefined) throw new Error('Give a memory or --session, not both.');
  const versions =
    options.session === undefined
      ? versionsOf(api, target, options)
      : api.list<MemoryVersion>(`${await writerRoute(api, options.session)}/versions`, { limit: PAGE });
  reportList(options, await take(versions, options.limit), describeVersions);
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
