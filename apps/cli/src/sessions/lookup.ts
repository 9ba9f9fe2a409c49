import type { ApiClient } from '#libs/client';
import { route, type ListSessions, type Me, type Session } from '#libs/contract';
import { NotFoundError } from '../failures.js';
import { getByPrefix } from '../lookup.js';
import { whoIs } from '../who.js';

const isWholeId = (text: string): boolean => /^sesn_\w{24}$/.test(text);

export function getSession(api: ApiClient, prefix: string, scope: ListSessions['scope']): Promise<Session> {
  // A listing of everyone's sessions is audited, and a whole id needs none.
  if (scope === 'all' && isWholeId(prefix)) return api.get<Session>(route`/v1/sessions/${prefix}`);
  return getByPrefix(api, 'session', prefix, { query: { include_archived: true, scope } });
}

/** One's own session or, for an admin who has none of that id, anyone's. */
export async function idToClose(api: ApiClient, prefix: string): Promise<string> {
  if (isWholeId(prefix)) return prefix;
  try {
    return (await getSession(api, prefix, 'owned')).id;
  } catch (error) {
    if (!(error instanceof NotFoundError)) throw error;
    if (!(await api.get<Me>('/v1/me')).permissions.includes('session.oversee')) throw error;
    return (await getSession(api, prefix, 'all')).id;
  }
}

export async function ownMemberId(api: ApiClient): Promise<string> {
  return (await whoIs(api)).member.id;
}
