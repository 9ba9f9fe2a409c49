import type { HARNESSES } from '#libs/contract';

const HARNESS_NAMES = new Map(
  Object.entries({
    'claude-code': 'Claude Code',
    codex: 'Codex',
    'gemini-cli': 'Gemini CLI',
    opencode: 'opencode',
    pi: 'pi',
    cursor: 'Cursor',
    opensre: 'OpenSRE',
    penguin: 'Penguin',
    carryover: 'Hosted',
  } satisfies Record<(typeof HARNESSES)[number] | 'carryover', string>),
);

export const harnessName = (harness: string): string => HARNESS_NAMES.get(harness) ?? harness;

export const formatCount = (count: number): string => count.toLocaleString('en');

/** As in 1.2M. */
export const formatCompact = (count: number): string => count.toLocaleString('en', { notation: 'compact' });

export function formatBytes(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

export const formatMoment = (at: string): string =>
  new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
