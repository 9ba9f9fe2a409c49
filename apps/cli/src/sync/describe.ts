import { plural } from '#libs/contract';
import type { Conflict, FlushReport, Report, Unsynced } from '#libs/sync-engine';

const PATHS_SHOWN = 10;

const ACTIONS = [
  ['downloaded', 'Downloaded', 'Would download'],
  ['uploaded', 'Uploaded', 'Would upload'],
  ['merged', 'Merged', 'Would merge'],
  ['deleted', 'Deleted from the store', 'Would delete from the store'],
  ['removed', 'Removed from the folder', 'Would remove from the folder'],
  ['withheld', 'Gone here, but kept in the store', 'Gone here, but kept in the store'],
] as const;

export function listed(lines: string[], most = PATHS_SHOWN): string[] {
  const more = lines.length > most ? [`and ${lines.length - most} more`] : [];
  return [...lines.slice(0, most), ...more].map((line) => `  ${line}`);
}

function describeConflicts(conflicts: Conflict[]): string[] {
  if (conflicts.length === 0) return [];
  const lines = conflicts.map(({ path, id, copy }) => `${path}  ${id ?? 'could not be moved there'}  (yours: ${copy})`);
  const advice = 'See one with `carryover memory compare ID`, and end it with `carryover memory resolve ID`.';
  return [
    `${plural(conflicts.length, 'conflict')}. The store's side stands, and your text is kept:`,
    ...listed(lines, Infinity),
    ...(conflicts.some(({ id }) => id) ? [advice] : []),
  ];
}

export function describeUnsynced(unsynced: Unsynced[]): string[] {
  const byReason = new Map<string, string[]>();
  for (const { path, reason } of unsynced) {
    if (!byReason.get(reason)?.push(path)) byReason.set(reason, [path]);
  }
  return [...byReason].flatMap(([reason, paths]) => [`Not synced: ${reason}`, ...listed(paths)]);
}

export function describeReport(report: Report, isDryRun = false): string {
  const lines = [
    ...ACTIONS.filter(([key]) => report[key].length > 0).flatMap(([key, done, foreseen]) => [
      `${isDryRun ? foreseen : done}: ${plural(report[key].length, 'file')}`,
      ...listed(report[key], isDryRun ? Infinity : PATHS_SHOWN),
    ]),
    ...describeConflicts(report.conflicts),
    ...describeUnsynced(report.unsynced),
  ];
  return lines.join('\n') || 'Up to date.';
}

export function describeFlush({ total, left, conflicts }: FlushReport): string {
  const outcome =
    total === 0
      ? 'Nothing was left to send.'
      : `Of ${plural(total, 'changed file')}, ${left.length || 'none'} left unsent.`;
  return [`Stopped. ${outcome}`, ...describeConflicts(conflicts), ...describeUnsynced(left)].join('\n');
}
