import { useSyncExternalStore } from 'react';
import { useOutletContext } from 'react-router';
import type { Session } from '#libs/contract';
import type { LogView, SessionLog } from '../log/session-log.js';

export interface Opened {
  session: Session;
  log: SessionLog;
}

/** For a session's tabs. */
export const useOpened = (): Opened => useOutletContext<Opened>();

export function useLogView(): LogView {
  const { log } = useOpened();
  return useSyncExternalStore(log.subscribe, log.read);
}
