import { useEffect, useState, useSyncExternalStore } from 'react';
import type { Session } from '#libs/contract';
import { useApi } from '../../api/hooks.js';
import { apiPathOf } from '../session.js';
import { SessionLog } from './session-log.js';

function onVisibility(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

/** Follows only while the tab is in view, since a browser has six connections to a server for all its tabs. */
export function useLog(session: Session, reread: () => void): SessionLog {
  const api = useApi();
  const [log] = useState(() => new SessionLog(api, apiPathOf(session), reread));
  const isHidden = useSyncExternalStore(onVisibility, () => document.hidden);
  const isReadOnly = session.status === 'terminated';
  useEffect(() => {
    const leaving = new AbortController();
    if (!isHidden) void log.follow(isReadOnly, leaving.signal);
    return () => leaving.abort();
  }, [log, isHidden, isReadOnly]);
  return log;
}
