import type { Backlog } from '#libs/client';

export const HELD_BACK =
  'They were recorded under another sign-in. Sign in as that member again, or see `carryover flush --help`.';

export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

const UNITS = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

export const secondsSince = (time: string): number => Math.max(0, Math.floor((Date.now() - Date.parse(time)) / 1000));

export function ago(time: string): string {
  const seconds = secondsSince(time);
  const [unit, size] = UNITS.find(([, length]) => seconds >= length) ?? ['second', 1];
  return `${count(Math.floor(seconds / size), unit)} ago`;
}

export function describeBacklog({ events, sessions, oldestAt }: Backlog): string {
  if (oldestAt === null) return 'The spool is empty.';
  return `Still to be sent: ${count(events, 'event')} of ${count(sessions, 'session')}, the oldest from ${ago(oldestAt)}.`;
}
