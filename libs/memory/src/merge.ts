import { diff3Merge } from 'node-diff3';

/** The library's time grows with the pairs of equal lines. Past this many, the texts count as overlapping. */
const MOST_PAIRS = 1_000_000;

export interface Merge {
  /** With conflict markers unless it is clean, and then only fit to show. */
  text: string;
  isClean: boolean;
}

/** By lines, whatever their ends: an editor that changes those has not changed every line. The result has the head's. */
export function merge(base: string, current: string, incoming: string): Merge {
  if (base === current || current === incoming) return { text: incoming, isClean: true };
  if (base === incoming) return { text: current, isClean: true };

  const mark = current.startsWith('\ufeff') ? '\ufeff' : '';
  const [old = [], ours = [], theirs = []] = [base, current, incoming].map((text) =>
    text.replace(/^\ufeff/, '').split(/\r?\n/),
  );
  const regions =
    pairsOf(old, [...ours, ...theirs]) > MOST_PAIRS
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

function pairsOf(lines: string[], others: string[]): number {
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return others.reduce((sum, line) => sum + (counts.get(line) ?? 0), 0);
}

const MARKERS = [/^<{7}( |$)/, /^={7}$/, /^>{7}( |$)/];

/** A whole set of them. One that begins inside a code fence is a note about markers. */
export function hasConflictMarkers(text: string): boolean {
  let [found, isFenced] = [0, false];
  for (const line of text.split(/\r?\n/)) {
    if (found === 0 && /^ {0,3}(```|~~~)/.test(line)) isFenced = !isFenced;
    else if (!isFenced && MARKERS[found]?.test(line)) found++;
  }
  return found === MARKERS.length;
}
