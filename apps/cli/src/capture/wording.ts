import type { Backlog } from '#libs/client';
import { plural } from '#libs/contract';
import { age } from '../format.js';

export const HELD_BACK =
  'They were recorded under another sign-in. Sign in as that member again, or see `carryover flush --help`.';

export function describeBacklog({ events, sessions, oldestAt }: Backlog): string {
  if (oldestAt === null) return 'The spool is empty.';
  return `Still to be sent: ${plural(events, 'event')} of ${plural(sessions, 'session')}, the oldest from ${age(oldestAt)}.`;
}
