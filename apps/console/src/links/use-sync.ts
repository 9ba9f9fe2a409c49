import { useEffect } from 'react';
import { linkHasRun, linkRoute, type Link } from '#libs/contract';
import { useAction, useApi } from '../api/hooks.js';

const WATCH_MS = 1000;

export type Reload = (options: { cancelRefetch: boolean }) => unknown;

export interface Sync {
  start: () => void;
  /** Of a run that is owed or under way, and then of one that was asked for here. */
  phase: 'waiting' | 'running' | 'ended' | undefined;
}

/** Asks for a run, and reads the link often for as long as one is owed or under way. */
export function useSync(link: Link, reload: Reload): Sync {
  const api = useApi();
  const { mutate, data: requested, isPending } = useAction(() => api.post<Link>(`${linkRoute(link)}/sync`));

  function phaseOf(): Sync['phase'] {
    if (link.state === 'paused') return undefined;
    if (link.state === 'running') return 'running';
    if (isPending || !link.last_run_at) return 'waiting';
    return requested && (linkHasRun(link, requested) ? 'ended' : 'waiting');
  }
  const phase = phaseOf();
  const isWatched = phase === 'waiting' || phase === 'running';
  useEffect(() => {
    if (!isWatched) return undefined;
    const timer = setInterval(() => !document.hidden && reload({ cancelRefetch: false }), WATCH_MS);
    return () => clearInterval(timer);
  }, [isWatched, reload]);
  return { start: () => mutate(), phase };
}
