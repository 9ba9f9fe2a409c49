import { ApiClient, findStale, locate } from '#libs/client';
import {
  route,
  SearchType,
  type Me,
  type MemoryStore,
  type Page,
  type Query,
  type SearchHit,
  type SearchResults,
  type Staleness,
  type Turn,
} from '#libs/contract';
import { findStoreIfAllowed, sharedStore, type ScopeOptions } from '../memory/scope.js';
import { printJson, reportList, warn, type JsonOption } from '../output.js';
import { getSession } from '../sessions/lookup.js';
import { describeResults, describeTurn } from './describe.js';

interface SearchOptions extends ScopeOptions, JsonOption {
  all?: boolean;
  session?: string;
  type?: SearchType[];
  person?: string;
  harness?: string;
  branch?: string;
  since?: string;
  until?: string;
  tier?: string;
  tag?: string[];
  expired?: boolean;
  superseded?: boolean;
  maxTokens?: string;
  explain?: boolean;
  limit: number;
}

const getStore = (api: ApiClient, id: string): Promise<MemoryStore> => api.get(route`/v1/memory_stores/${id}`);

/** A project is searched with the shared store, as its sessions see them. */
async function extentOf(api: ApiClient, options: SearchOptions): Promise<Query> {
  const { type } = options;
  if (options.session !== undefined) return { session_id: (await getSession(api, options.session, 'mine')).id };
  const store = options.all ? undefined : await findStoreIfAllowed(api, options);
  if (!store) return { type };
  if (options.shared || options.store) return { type, memory_store_id: store };
  const [{ project_id: project }, shared, { permissions }] = await Promise.all([
    getStore(api, store),
    sharedStore(api),
    api.get<Me>('/v1/me'),
  ]);
  const readable = SearchType.options.filter((kind) => permissions.includes(`${kind}.read`));
  return { type: type ?? readable, project_id: project ?? undefined, memory_store_id: [store, shared] };
}

async function storeNames(api: ApiClient, hits: SearchHit[]): Promise<Map<string, string>> {
  const ids = new Set(hits.flatMap((hit) => (hit.type === 'memory' ? [hit.memory_store_id] : [])));
  const stores = await Promise.all([...ids].map((id) => getStore(api, id)));
  return new Map(stores.map(({ id, name }) => [id, name]));
}

/** The server is asked about this folder only if a hit names files. */
async function staleAmong(api: ApiClient, hits: SearchHit[]): Promise<Map<string, Staleness>> {
  const anchored = hits.filter((hit) => hit.type === 'memory').filter(({ files }) => files.length > 0);
  if (anchored.length === 0) return new Map();
  const [location, ownStore] = await Promise.all([locate(process.cwd()), findStoreIfAllowed(api, {})]);
  return findStale(
    location,
    anchored.map((hit) => ({ ...hit, memory_id: hit.id, of_this_project: hit.memory_store_id === ownStore })),
  );
}

export async function search(words: string[], options: SearchOptions): Promise<void> {
  const api = ApiClient.signedIn();
  const { person, harness, branch, since, until, tier, tag, explain, limit } = options;
  const results = await api.get<SearchResults>('/v1/search', {
    q: words.join(' '),
    ...(await extentOf(api, options)),
    person,
    harness,
    branch,
    since,
    until,
    tier,
    tag,
    include_expired: options.expired,
    include_superseded: options.superseded,
    max_tokens: options.maxTokens,
    explain,
    limit,
  });
  const stale = await staleAmong(api, results.data);
  if (options.json) {
    const data = results.data.map((hit) => ({ ...hit, staleness: stale.get(hit.id) }));
    return printJson({ ...results, data, next_page: undefined });
  }
  const hasColor = process.stdout.isTTY && process.stdout.hasColors();
  process.stdout.write(`${describeResults(results, await storeNames(api, results.data), stale, hasColor)}\n`);
  for (const { message } of results.warnings) warn(message);
}

interface TurnOptions extends JsonOption {
  around?: string;
  seq?: string;
  maxTokens?: string;
}

export async function showTurn(prefix: string, turn: string, options: TurnOptions): Promise<void> {
  const api = ApiClient.signedIn();
  const { id } = await getSession(api, prefix, 'mine');
  const query = { turn, around: options.around, seq: options.seq, max_tokens: options.maxTokens };
  const { data } = await api.get<Page<Turn>>(route`/v1/sessions/${id}/turns`, query);
  reportList(options, data, () => data.map(describeTurn).join('\n\n'));
}
