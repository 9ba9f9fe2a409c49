// Codex keeps each thread, a subagent's too, in a "rollout": sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl.
import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { headerOf, pathsIn } from '../look-up.js';
import { type Fields, fieldsOf, stringOf } from '../values.js';

const ROLLOUT = /^rollout-.*\.jsonl$/;
const IN_HOME = /^(.*)[\\/](?:sessions[\\/]\d{4}[\\/]\d\d[\\/]\d\d|archived_sessions)$/;
const DAY_MS = 24 * 60 * 60_000;

/** Oldest first, and only from the days that are `wanted`, which are spelled as YYYY-MM-DD. */
export function rolloutsIn(home: string, wanted: (day: string) => boolean = () => true): string[] {
  const days = pathsIn(join(home, 'sessions'))
    .flatMap((year) => pathsIn(year))
    .flatMap((month) => pathsIn(month))
    .filter((folder) => wanted(folder.slice(-10).replace(/\D/g, '-')));
  const archived = pathsIn(join(home, 'archived_sessions'), ROLLOUT).filter((path) => wanted(dayOf(path)));
  return [...days.flatMap((folder) => pathsIn(folder, ROLLOUT)), ...archived].sort(byName);
}

const dayOf = (path: string): string => basename(path).slice('rollout-'.length).slice(0, 10);
const byName = (a: string, b: string): number => (basename(a) < basename(b) ? -1 : 1);

/** Those of the same Codex, or for a file that was copied elsewhere, of the same folder. */
function rolloutsBeside(path: string, wanted?: (day: string) => boolean): string[] {
  const home = IN_HOME.exec(dirname(path))?.[1];
  return home === undefined ? pathsIn(dirname(path), ROLLOUT) : rolloutsIn(home, wanted);
}

export const isRolloutOf = (path: string, id: string): boolean => basename(path).endsWith(`-${id}.jsonl`);

export const findRollout = (beside: string, id: string): string | undefined =>
  rolloutsBeside(beside).find((path) => isRolloutOf(path, id));

export const isSubagent = (meta: Fields): boolean => 'subagent' in fieldsOf(meta.source);

interface Thread {
  id: string;
  spawnedBy?: string;
}

const threads = new Map<string, Thread>();

function threadOf(path: string): Thread | undefined {
  if (threads.has(path)) return threads.get(path);
  const meta = fieldsOf(headerOf(path).payload);
  const id = stringOf(meta.id);
  const spawn = fieldsOf(fieldsOf(fieldsOf(meta.source).subagent).thread_spawn);
  if (id) threads.set(path, { id, spawnedBy: stringOf(spawn.parent_thread_id) });
  return threads.get(path);
}

/** A subagent's file names its parent, and was begun between the session's first day and its last. */
export function subagentRollouts(path: string): string[] {
  const own = threadOf(path);
  if (!own) return [];
  const lastDay = new Date(statSync(path).mtimeMs + DAY_MS).toISOString().slice(0, 10);
  const family = new Set<string | undefined>([own.id]);
  return rolloutsBeside(path, (day) => day >= dayOf(path) && day <= lastDay).filter((other) => {
    const thread = threadOf(other);
    return thread !== undefined && family.has(thread.spawnedBy) && family.add(thread.id);
  });
}
