/** Every time zone's midnight falls on a quarter of an hour. */
const QUARTER_MS = 15 * 60_000;

/**
 * The last days in a time zone, oldest first, with the moment at which each began. Postgres could work these out,
 * but its list of zones often lacks older names that browsers still give, such as Asia/Calcutta.
 */
export function lastDays(count: number, timeZone: string, now: Date): Map<string, Date> {
  const dates = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short' });
  const starts = new Map<string, Date>();
  for (let at = now.getTime() - (now.getTime() % QUARTER_MS); ; at -= QUARTER_MS) {
    const day = dates.format(at);
    if (starts.size === count && !starts.has(day)) return new Map([...starts].toReversed());
    starts.set(day, new Date(at));
  }
}
