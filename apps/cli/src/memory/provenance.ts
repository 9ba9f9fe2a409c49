// The commands that look into a store's past, and bring it back.
import { ApiClient } from '#libs/client';
import {
  route,
  type MemoryDiff,
  type MemoryRevert,
  type MemoryVersion,
  type Page,
  type Query,
  type RestoredMemory,
  type Session,
  type Snapshot,
} from '#libs/contract';
import { NotFoundError } from '../failures.js';
import { getByPrefix } from '../lookup.js';
import { report, warn, type JsonOption } from '../output.js';
import { take } from '../take.js';
import { describeDiff, describeGaps, describeRestore, describeRevert } from './describe-provenance.js';
import { describeVersions } from './describe.js';
import { getStore, isId, isVersionId, storeRoute, versionsOf } from './find.js';
import { toFolder, toPath, type ScopeOptions } from './scope.js';

type Options<Own = unknown> = ScopeOptions & JsonOption & Own;

/** A whole id is not looked up, since its session may be private or deleted. */
export async function writerRoute(api: ApiClient, session: string): Promise<string> {
  const id = /^sesn_[\da-z]{24}$/.test(session) ? session : (await getByPrefix<Session>(api, 'session', session)).id;
  return route`/v1/memory_writers/${id}`;
}

async function readSnapshot(api: ApiClient, store: string, query: Query): Promise<Omit<Snapshot, 'next_page'>> {
  const data: MemoryVersion[] = [];
  for (let page: string | undefined; ;) {
    const snapshot = await api.get<Snapshot>(`${storeRoute(store)}/snapshot`, { ...query, page, limit: 1000 });
    data.push(...snapshot.data);
    if (!snapshot.next_page) return { data, gaps: snapshot.gaps };
    page = snapshot.next_page;
  }
}

export async function listAsOf(folder: string, at: string, options: Options): Promise<void> {
  const api = ApiClient.signedIn();
  const snapshot = await readSnapshot(api, await getStore(api, options), { at, path_prefix: toFolder(folder) });
  const ifEmpty = snapshot.gaps ? 'No memories are known from then.' : 'There were no memories then.';
  report(options, snapshot, ({ data }) => (data.length > 0 ? describeVersions(data) : ifEmpty));
  if (snapshot.gaps) warn(`This list may be incomplete. ${describeGaps(snapshot.gaps)}`);
}

/** A path is the one that the memory had then. */
export async function getAsOf(api: ApiClient, target: string, at: string, scope: ScopeOptions): Promise<MemoryVersion> {
  if (isVersionId(target)) throw new Error("A version never changes. With --as-of, give a memory's path or id.");
  const known = isId(target) ? await api.get<Page<MemoryVersion>>(route`/v1/memories/${target}/versions`) : undefined;
  const store = known?.data[0]?.memory_store_id ?? (await getStore(api, scope));
  const named = known ? { memory_id: target } : { path: toPath(target) };
  const { data, gaps } = await readSnapshot(api, store, { ...named, at, view: 'full' });
  if (data[0]) return data[0];
  const name = named.path ?? target;
  if (gaps) throw new Error(`What ${name} held at ${at} is not known. ${describeGaps(gaps)}`);
  throw new NotFoundError(`There was no memory ${name} at ${at}.`);
}

/** A memory stands for its latest version, which may be its deletion. */
async function versionIdOf(api: ApiClient, target: string, scope: ScopeOptions): Promise<string> {
  if (isVersionId(target)) return target;
  const [latest] = await take(versionsOf(api, target, scope), 1);
  if (!latest) throw new NotFoundError(`There is no memory ${target}.`);
  return latest.id;
}

export async function showDiff(first: string, second: string | undefined, options: Options): Promise<void> {
  const api = ApiClient.signedIn();
  const from = second === undefined ? undefined : await versionIdOf(api, first, options);
  const to = await versionIdOf(api, second ?? first, options);
  report(options, await api.get<MemoryDiff>(route`/v1/memory_versions/${to}/diff`, { from }), describeDiff);
}

export async function restoreVersion(
  version: string,
  options: JsonOption & { path?: string; ifLatest?: string },
): Promise<void> {
  if (!isVersionId(version)) throw new Error('Give the id of a version, as `carryover memory history` lists it.');
  const restored = await ApiClient.signedIn().post<RestoredMemory>(route`/v1/memory_versions/${version}/restore`, {
    path: options.path && toPath(options.path),
    expected_version_id: options.ifLatest,
  });
  report(options, restored, describeRestore);
}

export async function revertSession(
  session: string,
  options: JsonOption & { apply?: boolean; ifPlan?: string },
): Promise<void> {
  const api = ApiClient.signedIn();
  const path = `${await writerRoute(api, session)}/revert`;
  if (options.ifPlan !== undefined && !options.apply) throw new Error('--if-plan goes with --apply.');
  const revert = options.apply
    ? await api.post<MemoryRevert>(path, { expected_plan_sha256: options.ifPlan })
    : await api.get<MemoryRevert>(path, { view: 'full' });
  report(options, revert, describeRevert);
}
