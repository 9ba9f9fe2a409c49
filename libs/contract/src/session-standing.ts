import type { Session, SessionState } from './sessions.js';

export type Standing = Exclude<SessionState, 'open'> | 'archived' | 'waiting' | 'idle' | 'running' | 'active' | 'quiet';

/** The one word that people are told of where a session stands. */
export function stateOf(session: Session): Standing {
  if (session.archived_at) return 'archived';
  if (session.state !== 'open') return session.state;
  if (session.waiting_for.some(({ needs }) => needs !== 'result')) return 'waiting';
  if (session.kind === 'hosted')
    return session.status === 'idle' && session.waiting_for.length === 0 ? 'idle' : 'running';
  return session.active ? 'active' : 'quiet';
}
