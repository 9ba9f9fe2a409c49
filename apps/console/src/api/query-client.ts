import { QueryClient } from '@tanstack/react-query';
import { isPassing } from './client.js';

export const queryClient = new QueryClient({
  defaultOptions: {
    // A browser that believes itself offline can still reach a server on its own machine.
    queries: { networkMode: 'always', retry: (failures, error) => failures < 2 && isPassing(error) },
    mutations: { networkMode: 'always' },
  },
});

/** Reads again whatever is on the screen. A change in one place shows in many, and a view makes few requests. */
export function refresh(): Promise<void> {
  return queryClient.invalidateQueries();
}
