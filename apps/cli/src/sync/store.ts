import type { ApiClient } from '#libs/client';
import { route, type BatchResults, type MemoryVersion } from '#libs/contract';
import type { StoreServer } from '#libs/sync-engine';

/** Longer than the feed's long poll, and than a full batch takes. */
const TIMEOUT_MS = 60_000;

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
