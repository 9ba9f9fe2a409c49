// Sessions and handoffs are filed by who may read them. So a search covers the same few collections, each of them whole,
// however many colleagues share however much.
import type { Handoff } from '#libs/handoffs';
import type { Session } from '#libs/sessions';

/** Stands for a member's id, where the whole workspace may read. */
const ALL = 'all';

const sessionsFor = (workspaceId: string, reader: string): string => `sessions/${workspaceId}/${reader}`;

const handoffsFor = (workspaceId: string, reader: string, hasEnded: boolean): string =>
  `handoffs/${workspaceId}/${reader}${hasEnded ? '/ended' : ''}`;

/** In the order of locking. The triggers that call for `search.refile` watch all that this and the next go by. */
export function collectionsOfSession({ workspaceId, ownerId, openToAll }: Session, sharedWith: string[]): string[] {
  return (openToAll ? [ALL] : [ownerId, ...sharedWith]).map((reader) => sessionsFor(workspaceId, reader)).sort();
}

export function collectionsOfHandoff({ workspaceId, fromMemberId, toMemberId, state }: Handoff): string[] {
  const readers = toMemberId === null ? [ALL] : [...new Set([fromMemberId, toMemberId])];
  return readers.map((reader) => handoffsFor(workspaceId, reader, state === 'expired' || state === 'cancelled')).sort();
}

export const sessionCollectionsFor = (workspaceId: string, memberId: string): string[] =>
  [memberId, ALL].map((reader) => sessionsFor(workspaceId, reader));

export const handoffCollectionsFor = (workspaceId: string, memberId: string, includeEnded: boolean): string[] =>
  (includeEnded ? [false, true] : [false]).flatMap((hasEnded) =>
    [memberId, ALL].map((reader) => handoffsFor(workspaceId, reader, hasEnded)),
  );
