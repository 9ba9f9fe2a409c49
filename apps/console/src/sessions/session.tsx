import type { ReactNode } from 'react';
import { route, stateOf, type Session, type Standing } from '#libs/contract';
import { useViewer } from '../shell/viewer.js';
import { Badge, type Tone } from '../ui/index.js';

type Named = Pick<Session, 'id'>;

export const apiPathOf = ({ id }: Named): string => route`/v1/sessions/${id}`;

export const titleOf = ({ title }: Pick<Session, 'title'>): string => title ?? 'Untitled session';

/** Only its owner may change a session. */
export function useMayChange({ owner }: Session): boolean {
  const { me, can } = useViewer();
  return owner.id === me.member.id && can('session.use');
}

const STANDINGS: Record<Standing, { name: string; tone?: Tone; live?: true }> = {
  active: { name: 'Active', tone: 'success', live: true },
  running: { name: 'Running', tone: 'success', live: true },
  waiting: { name: 'Needs a reply', tone: 'warning', live: true },
  idle: { name: 'Idle', tone: 'accent' },
  quiet: { name: 'Quiet' },
  closed: { name: 'Closed' },
  failed: { name: 'Failed', tone: 'danger' },
  finalized: { name: 'Finalized' },
  archived: { name: 'Archived' },
};

export function StandingBadge({ session }: { session: Session }): ReactNode {
  const { name, ...look } = STANDINGS[stateOf(session)];
  return <Badge {...look}>{name}</Badge>;
}
