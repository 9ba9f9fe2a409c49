// What the views of one store read about it.
import type { UseQueryResult } from '@tanstack/react-query';
import { useMemo } from 'react';
import { useParams } from 'react-router';
import {
  LinkTargets,
  route,
  type ConflictCounts,
  type Memory,
  type MemoryStore,
  type OutlineEntry,
  type StaleMark,
  type StaleMarks,
} from '#libs/contract';
import { ApiError } from '../api/client.js';
import { useAll, useGet } from '../api/hooks.js';
import { useLastError } from '../api/last-error.js';
import { usePaths, useViewer } from '../shell/viewer.js';

export const storeUrl = (store: string): string => route`/v1/memory_stores/${store}`;
export const memoryUrl = (store: string, id: string): string => storeUrl(store) + route`/memories/${id}`;
export const conflictUrl = (store: string, id: string): string => storeUrl(store) + route`/conflicts/${id}`;

export const isGone = (error: unknown): boolean => error instanceof ApiError && error.status === 404;

export const useIsGone = (query: UseQueryResult): boolean => isGone(useLastError(query));

export const nameOf = ({ title, path }: Pick<Memory, 'title' | 'path'>): string =>
  title ?? path.slice(path.lastIndexOf('/') + 1);

/** People leave out the first slash. */
export const asPath = (typed: string): string => typed.trim().replace(/^\/?/, '/').normalize();

export const useStoreId = (): string => useParams().store ?? '';

export const useStore = (): UseQueryResult<MemoryStore> => useGet(storeUrl(useStoreId()));

export function useMemory(id: string | undefined): UseQueryResult<Memory> {
  return useGet(memoryUrl(useStoreId(), id ?? ''), undefined, { enabled: id !== undefined });
}

export function useMayWrite(): boolean {
  const [{ can }, { data, error }] = [useViewer(), useStore()];
  return can('memory.write') && data?.archived_at === null && !isGone(error);
}

export function useTrail(): { name: string; to: string }[] {
  const [paths, store] = [usePaths(), useStore().data];
  return [{ name: 'Memory', to: paths.stores }, ...(store ? [{ name: store.name, to: paths.store(store.id) }] : [])];
}

export const useOutline = (): UseQueryResult<OutlineEntry[]> =>
  useAll(`${storeUrl(useStoreId())}/outline`, { limit: 1000 });

export function useLinkTargets(): LinkTargets<OutlineEntry> {
  const { data } = useOutline();
  return useMemo(() => new LinkTargets(data ?? []), [data]);
}

/** By memory. */
export function useStaleMarks(): Map<string, StaleMark> {
  const { data } = useGet<StaleMarks>(`${storeUrl(useStoreId())}/stale_marks`);
  return useMemo(() => new Map(data?.data.map((mark) => [mark.memory_id, mark])), [data]);
}

/** By store. */
export function useConflictCounts(): Map<string, number> {
  const { data } = useGet<ConflictCounts>('/v1/memory_conflict_counts');
  return new Map(data?.data.map(({ memory_store_id, count }) => [memory_store_id, count]));
}
