import { plural } from '#libs/contract';

const UNITS: Record<string, string> = { s: 'second', m: 'minute', h: 'hour', d: 'day' };

/** `180d` as "180 days". */
export const describePeriod = (period: string): string =>
  plural(Number.parseInt(period, 10), UNITS[period.slice(-1)] ?? '');
