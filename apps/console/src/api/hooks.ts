import {
  keepPreviousData,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import type { Page, Query } from '#libs/contract';
import { useViewer } from '../shell/viewer.js';
import { toast } from '../ui/toasts.js';
import type { Api } from './client.js';
import { refresh } from './query-client.js';

interface ReadOptions {
  enabled?: boolean;
  /** Milliseconds between reads, while the tab is in view. */
  every?: number | false;
  /** Shows the last answer while that for a changed query is on its way. */
  keep?: boolean;
}

export type List<Item> = UseInfiniteQueryResult<Item[]>;

export const useApi = (): Api => useViewer().api;

function optionsOf(api: Api, key: unknown[], { enabled, every, keep }: ReadOptions = {}) {
  return {
    queryKey: [api.workspaceId, ...key],
    enabled,
    refetchInterval: every,
    placeholderData: keep ? keepPreviousData : undefined,
  };
}

export function useGet<Answer>(path: string, query?: Query, options?: ReadOptions): UseQueryResult<Answer> {
  const api = useApi();
  return useQuery<Answer>({
    ...optionsOf(api, ['get', path, query], options),
    queryFn: ({ signal }) => api.get(path, query, signal),
  });
}

/** Every page at once, for a list that stays short. */
export function useAll<Item>(path: string, query?: Query, options?: ReadOptions): UseQueryResult<Item[]> {
  const api = useApi();
  return useQuery<Item[]>({
    ...optionsOf(api, ['all', path, query], options),
    queryFn: ({ signal }) => api.all(path, query, signal),
  });
}

const itemsOf = <Item>({ pages }: { pages: Page<Item>[] }): Item[] => pages.flatMap(({ data }) => data);

/** A page at a time. `<More>` asks for the next. */
export function useList<Item>(path: string, query?: Query, options?: ReadOptions): List<Item> {
  const api = useApi();
  return useInfiniteQuery<Page<Item>, Error, Item[], unknown[], string | null>({
    ...optionsOf(api, ['list', path, query], options),
    queryFn: ({ pageParam: page, signal }) => api.get(path, { limit: 50, ...query, page }, signal),
    initialPageParam: null,
    getNextPageParam: ({ next_page }) => next_page,
    select: itemsOf,
  });
}

/** A change that one click makes. A toast says `done`, or why it failed. A form shows its own failure: see `Form`. */
export function useAction<Input = void, Result = unknown>(
  act: (input: Input) => Promise<Result>,
  done?: string,
): UseMutationResult<Result, Error, Input> {
  return useMutation({
    mutationFn: act,
    onSuccess: () => done && toast(done),
    onError: ({ message }) => toast(message, 'danger'),
    onSettled: refresh,
  });
}
