import { totalTokens, type DailyUsage, type TokenUsage, type UsageShare } from '#libs/contract';
import { daysFromNow, sum } from '../numbers.js';

/** The chart has six colours. */
const MOST_SERIES = 6;

export interface Series {
  name: string;
  values: number[];
}

export const KINDS: [name: string, count: (usage: TokenUsage) => number][] = [
  ['Input', (usage) => usage.input_tokens],
  ['Output', (usage) => usage.output_tokens],
  ['Cache reads', (usage) => usage.cache_read_input_tokens],
  ['Cache writes', (usage) => usage.cache_creation_input_tokens],
];

/** In UTC, as the server counts them, oldest first. */
export function lastDays(count: number): string[] {
  return Array.from({ length: count }, (_, index) => daysFromNow(index + 1 - count).slice(0, 10));
}

export function perDay(days: string[], rows: DailyUsage[], count: (row: DailyUsage) => number = totalTokens): number[] {
  return days.map((day) => sum(rows.filter((row) => row.day === day).map(count)));
}

/** The largest first. What a server used before it kept shares comes last, so that the parts add up to the totals. */
export function divide(
  days: string[],
  totals: DailyUsage[],
  shares: UsageShare[],
  nameOf: (share: UsageShare) => string,
): Series[] {
  const named = [...new Set(shares.map(nameOf))]
    .map((name) => ({
      name,
      values: perDay(
        days,
        shares.filter((share) => nameOf(share) === name),
      ),
    }))
    .toSorted((a, b) => sum(b.values) - sum(a.values));
  const shared = perDay(days, shares);
  const rest = perDay(days, totals).map((total, index) => Math.max(total - (shared[index] ?? 0), 0));
  return [...named, { name: 'Not recorded', values: rest }].filter(({ values }) => sum(values) > 0);
}

export function foldSmallest(series: Series[]): Series[] {
  if (series.length <= MOST_SERIES) return series;
  const others = series.slice(MOST_SERIES - 1).map(({ values }) => values);
  const values = others.reduce((totals, each) => totals.map((total, index) => total + (each[index] ?? 0)));
  return [...series.slice(0, MOST_SERIES - 1), { name: 'Others', values }];
}
