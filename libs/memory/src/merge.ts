import { diff3Merge } from 'node-diff3';
import { LIMITS } from '#libs/contract';

export interface Merge {
  /** With conflict markers unless it is clean, and then only fit to show. */
  text: string;
  isClean: boolean;
}

const linesOf = (text: string): string[] => text.replace(/^\ufeff/, '').split(/\r?\n/);

/** By lines, whatever their ends: an editor that changes those has not changed every line. The result has the head's. */
export function merge(base: string, current: string, incoming: string): Merge {
  if (base === current || current === incoming) return { text: incoming, isClean: true };
  if (base === incoming) return { text: current, isClean: true };

  const mark = current.startsWith('\ufeff') ? '\ufeff' : '';
  const [old = [], ours = [], theirs = []] = [base, current, incoming].map(linesOf);
  const regions =
    Math.max(old.length, ours.length, theirs.length) > LIMITS.mergeLines
      ? [{ ok: undefined, conflict: { a: ours, b: theirs } }]
      : diff3Merge(ours, old, theirs, { excludeFalseConflicts: true });
  const lines = regions.flatMap(({ ok, conflict }) =>
    conflict ? ['<<<<<<< current', ...conflict.a, '=======', ...conflict.b, '>>>>>>> conflict'] : (ok ?? []),
  );
  return {
    text: mark + lines.join(current.includes('\r\n') ? '\r\n' : '\n'),
    isClean: regions.every(({ conflict }) => !conflict),
  };
}

const MARKERS = [/^<{7}( |$)/, /^={7}$/, /^>{7}( |$)/];

/** A whole set of them, optionally not counting one that begins inside a code fence. */
export function hasConflictMarkers(text: string, { skipFenced = false } = {}): boolean {
  let [found, isFenced] = [0, false];
  for (const line of linesOf(text)) {
    if (skipFenced && found === 0 && /^ {0,3}(```|~~~)/.test(line)) isFenced = !isFenced;
    else if (!isFenced && MARKERS[found]?.test(line)) found++;
  }
  return found === MARKERS.length;
}
