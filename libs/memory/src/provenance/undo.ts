// What one memory would be without one session's writes.
import { idFromBytes, LIMITS, type MemoryOperation, type RevertObstacle } from '#libs/contract';
import { sha256 } from '#libs/platform';
import type { Text } from './line-diff.js';
import { takeBack } from './take-back.js';

/** A version, without its text. */
export interface Step {
  id: string;
  operation: MemoryOperation;
  path: string | null;
  isOwn: boolean;
}

/** Writes of the session with nobody else's between them. */
export interface Run {
  /** Missing if there was none, or it has been pruned. */
  before: Step | undefined;
  first: Step;
  last: Step;
}

/** Null is a memory that is not there. */
export type State = Text | null;

/**
 * The id of the version that reverts a session's writes to a memory, from that of the last of them. So the history
 * itself says what has been reverted, and nothing is taken back twice.
 */
export function revertIdOf(versionId: string): string {
  return idFromBytes('memoryVersion', Buffer.from(sha256(`revert/${versionId}`), 'hex'));
}

/** Those that have not been reverted, the latest first. `steps` is a memory's history, from its oldest version. */
export function runsOf(steps: Step[]): Run[] {
  const revertIds = new Set(steps.filter(({ isOwn }) => isOwn).map(({ id }) => revertIdOf(id)));
  const lastRevert = steps.findLastIndex(({ id }) => revertIds.has(id));
  const runs: Run[] = [];
  for (const [index, step] of steps.entries()) {
    if (index <= lastRevert || !step.isOwn) continue;
    const [run, before] = [runs.at(-1), steps[index - 1]];
    if (run && run.last === before) run.last = step;
    else runs.push({ before, first: step, last: step });
  }
  return runs.reverse();
}

/** `read` gives a version's state, or nothing if that is redacted. */
export async function undo(
  runs: Run[],
  head: Step,
  current: State,
  read: (step: Step) => Promise<State | undefined>,
): Promise<State | RevertObstacle> {
  let state = current;
  for (const { before, first, last } of runs) {
    // Someone else has brought it back since, or has deleted it. Either stands.
    if (last.operation === 'deleted' ? last !== head : !state) continue;
    const isCreation = first.operation === 'created';
    if (!isCreation && !before) return 'pruned';
    const [from, to] = [before && !isCreation ? await read(before) : null, await read(last)];
    if (from === undefined || to === undefined) return 'redacted';
    const next = state && to ? undoOne(from, to, state) : from;
    if (typeof next === 'string') return next;
    state = next;
  }
  return state;
}

function undoOne(before: State, after: Text, current: Text): State | RevertObstacle {
  const content = takeBack(before?.content ?? '', after.content, current.content);
  if (content === undefined) return 'overlap';
  if (Buffer.byteLength(content) > LIMITS.memoryBytes) return 'too_large';
  const isMovedSince = current.path !== after.path;
  if (!before) {
    if (content) return { path: current.path, content };
    return isMovedSince ? 'moved' : null;
  }
  if (before.path === after.path) return { path: current.path, content };
  return isMovedSince && current.path !== before.path ? 'moved' : { path: before.path, content };
}
