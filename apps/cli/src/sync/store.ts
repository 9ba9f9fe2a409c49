import type { ApiClient } from '#libs/client';
import { route, type BatchResults, type MemoryStore, type MemoryVersion } from '#libs/contract';
import type { StoreServer } from '#libs/sync-engine';
import { NotFoundError } from '../failures.js';
import { take } from '../take.js';

/** Longer than the feed's long poll, and than a full batch takes. */
const TIMEOUT_MS = 60_000;

export async function storeIdOf(api: ApiClient, idOrName: string): Promise<string> {
  if (/^memstore_[\da-z]+$/i.test(idOrName))
    return (await api.get<MemoryStore>(route`/v1/memory_stores/${idOrName}`)).id;
  const stores = await take(api.list<MemoryStore>('/v1/memory_stores', { include_archived: true, limit: 100 }));
  const named = stores.filter(({ name }) => name === idOrName);
  const live = named.filter((store) => !store.archived_at);
  const ids = (live.length > 0 ? live : named).map(({ id }) => id);
  if (!ids[0]) throw new NotFoundError(`No store is named "${idOrName}". See \`carryover memory stores\`.`);
  if (ids.length > 1) throw new Error(`Several stores are named "${idOrName}". Give one of: ${ids.join(', ')}.`);
  return ids[0];
}

export function storeServer(api: ApiClient, storeId: string): StoreServer {
  const store = route`/v1/memory_stores/${storeId}`;
  const timeoutMs = TIMEOUT_MS;
  return {
    url: api.signIn.url,
    storeId,
    changes: (query, signal) => api.get(`${store}/changes`, query, { signal, timeoutMs }),
    write: async (writes, signal) =>
      (await api.post<BatchResults>(`${store}/batch`, { writes }, { signal, timeoutMs })).data,
    read: async (id, signal) =>
      (await api.get<MemoryVersion>(store + route`/memory_versions/${id}`, { view: 'full' }, { signal })).content,
  };
}
