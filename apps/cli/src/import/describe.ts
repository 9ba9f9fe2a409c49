import { plural } from '#libs/contract';
import { localTime, size } from '../format.js';
import { table } from '../output.js';
import type { MemoryOutcome } from './memories.js';
import type { Planned, SessionOutcome } from './sessions.js';
import type { Ignored } from './walk.js';

export interface Outcome {
  dry_run: boolean;
  sessions: SessionOutcome[];
  memories: MemoryOutcome[];
  ignored: Ignored[];
}

/** Of one kind of remark. `--json` has them all. */
const MOST_SHOWN = 20;

const WORDS = { found: 'to import', left_out: 'left out', conflict: 'in conflict' } as Record<string, string>;
const wordsFor = (status: string): string => WORDS[status] ?? status;

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}

function firstOf(lines: string[]): string[] {
  const more = lines.length - MOST_SHOWN;
  return more > 0 ? [...lines.slice(0, MOST_SHOWN), `And ${more} more, which --json lists.`] : lines;
}

/** A row for each harness and folder. */
export function describePlan(sessions: Planned[]): string {
  const folderOf = ({ location }: Planned): string => location.git?.root ?? location.cwd;
  const rows = groupBy(sessions, (each) => `${each.harness} ${folderOf(each)} ${each.leftOut}`).map((group) => [
    group[0].harness,
    String(group.length),
    size(group.reduce((sum, { bytes }) => sum + bytes, 0)),
    localTime(group[0].createdAt).slice(0, 10),
    folderOf(group[0]) + (group[0].leftOut ? ' (left out)' : ''),
  ]);
  return table(['HARNESS', 'SESSIONS', 'SIZE', 'SINCE', 'FOLDER'], rows);
}

function counts(items: { status: string }[]): string {
  return groupBy(items, ({ status }) => status)
    .map((group) => `${group.length} ${wordsFor(group[0].status)}`)
    .join(', ');
}

function describeSkips({ skipped_lines: lines, skipped_line_count: count }: SessionOutcome): string[] {
  const shown = lines
    .slice(0, MOST_SHOWN)
    .map(({ path, line, reason }) => `Skipped line ${line} of ${path}: it ${reason}.`);
  return count > shown.length
    ? [...shown, `Skipped ${plural(count - shown.length, 'more line')} of that session.`]
    : shown;
}

const remark = (subject: string, status: string, reason: string | null): string =>
  `${subject}: ${wordsFor(status)}: ${reason?.replace(/\.?$/, '.')}`;

function describeSessions(sessions: SessionOutcome[], dryRun: boolean): string[] {
  if (sessions.length === 0) return [];
  const total = (field: 'events' | 'new_events' | 'paused_events'): number =>
    sessions.reduce((sum, session) => sum + session[field], 0);
  const remarks = groupBy(
    sessions.filter(({ reason }) => reason),
    ({ reason }) => String(reason),
  ).map(([{ paths, status, reason }, ...others]) =>
    remark(`${paths[0]}${others.length > 0 ? ` and ${others.length} more` : ''}`, status, reason),
  );
  const events = dryRun
    ? plural(total('events') - total('paused_events'), 'event')
    : plural(total('new_events'), 'new event');
  const paused = total('paused_events') > 0 ? ` Pauses keep back ${plural(total('paused_events'), 'event')}.` : '';
  return [...sessions.flatMap(describeSkips), ...remarks, `Sessions: ${counts(sessions)}; ${events}.${paused}`];
}

function describeMemories(memories: MemoryOutcome[]): string[] {
  if (memories.length === 0) return [];
  const isNews = ({ status }: MemoryOutcome): boolean => ['found', 'created', 'updated'].includes(status);
  const written = memories
    .filter(isNews)
    .map(
      ({ file, path, status, redacted }) => `${file}: ${wordsFor(status)} as ${path}${redacted ? ', redacted' : ''}`,
    );
  const remarks = memories.flatMap(({ file, status, reason }) => (reason ? [remark(file, status, reason)] : []));
  const stores = [...new Set(memories.flatMap(({ memory_store_id: id }) => id ?? []))];
  const where = stores.length > 0 ? `; in ${stores.join(', ')}` : '';
  return [...firstOf(written), ...firstOf(remarks), `Memories: ${counts(memories)}${where}.`];
}

export function describeOutcome({ sessions, memories, ignored, dry_run: dryRun }: Outcome): string {
  const lines = (failed: boolean): string[] =>
    ignored.filter((each) => each.failed === failed).map(({ path, reason }) => `Ignored ${path}: ${reason}`);
  return [
    ...firstOf(lines(false)),
    ...lines(true),
    ...describeSessions(sessions, dryRun),
    ...describeMemories(memories),
    ...(sessions.length + memories.length === 0 ? ['Found nothing to import.'] : dryRun ? ['Nothing was sent.'] : []),
  ].join('\n');
}
