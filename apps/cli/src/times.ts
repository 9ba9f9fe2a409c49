// Times as people type them, for the parsers of options.
import { InvalidArgumentError } from 'commander';
import { Duration, Timestamp } from '#libs/contract';

const isTimestamp = (text: string): boolean => Timestamp.safeParse(text).success;

function parseTime(text: string, direction: 1 | -1, timeOfDay: string): string {
  const { data: milliseconds } = Duration.safeParse(text);
  if (milliseconds) return new Date(Date.now() + direction * milliseconds).toISOString();
  if (isTimestamp(text)) return text;
  // With no offset, `Date` takes this machine's time zone.
  if (isTimestamp(`${text}T00:00:00Z`)) return new Date(`${text}T${timeOfDay}`).toISOString();
  throw new InvalidArgumentError(
    'Give a duration such as 12h or 90d, a date such as 2030-01-31, or a time such as 2030-01-31T09:00:00Z.',
  );
}

/** So long ago, or from the start of that day. */
export const parseSince = (text: string): string => parseTime(text, -1, '00:00:00');

/** So long ago, or to the end of that day. */
export const parseUntil = (text: string): string => parseTime(text, -1, '23:59:59.999');

/** So long from now, or at the end of that day. */
export const parseExpiry = (text: string): string => parseTime(text, 1, '23:59:59.999');

export function parseSeconds(text: string): number {
  const { data: milliseconds } = Duration.safeParse(text);
  if (!milliseconds) throw new InvalidArgumentError('Give a number and a unit, such as 30m, 12h or 7d.');
  return milliseconds / 1000;
}
