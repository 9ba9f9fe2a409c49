import type { ApiClient } from '#libs/client';
import { route, type MemoryStore } from '#libs/contract';
import { NotFoundError } from './failures.js';
import { take } from './take.js';

export const isStoreId = (typed: string): boolean => /^memstore_[\da-z]+$/i.test(typed);

export function allStores(api: ApiClient): Promise<MemoryStore[]> {
  return take(api.list<MemoryStore>('/v1/memory_stores', { include_archived: true, limit: 100 }));
}

export async function storeIdOf(api: ApiClient, idOrName: string): Promise<string> {
  if (isStoreId(idOrName)) return (await api.get<MemoryStore>(route`/v1/memory_stores/${idOrName}`)).id;
  const named = (await allStores(api)).filter(({ name }) => name === idOrName);
  const live = named.filter((store) => !store.archived_at);
  const ids = (live.length > 0 ? live : named).map(({ id }) => id);
  if (!ids[0]) throw new NotFoundError(`No store is named "${idOrName}". See \`carryover memory stores\`.`);
  if (ids.length > 1) throw new Error(`Several stores are named "${idOrName}". Give one of: ${ids.join(', ')}.`);
  return ids[0];
}
