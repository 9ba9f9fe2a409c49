import { diffArrays, FILE_HEADERS_ONLY, formatPatch, structuredPatch, type StructuredPatchHunk } from 'diff';
import { LIMITS } from '#libs/contract';

/** A memory at one moment. */
export interface Text {
  path: string;
  content: string;
}

/** The lines from `start` up to `end` give way to `lines`. */
export interface Edit {
  start: number;
  end: number;
  lines: string[];
}

export interface Patch {
  patch: string;
  linesAdded: number;
  linesRemoved: number;
  isMinimal: boolean;
}

const MOST_COMPARISONS = 20_000_000;

/** With their ends. */
export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** A diff costs up to its lines times its edits. Counting work and not time gives the same answer on a busy server. */
function boundFor(old: string[], next: string[]): { maxEditLength: number } {
  return { maxEditLength: Math.min(LIMITS.diffEdits, Math.ceil(MOST_COMPARISONS / (old.length + next.length + 1))) };
}

/** In order. Past the bound, all from the first difference to the last is one edit. */
export function editsBetween(old: string[], next: string[]): Edit[] {
  const changes = diffArrays(old, next, boundFor(old, next));
  if (!changes) return [spanningEdit(old, next)];
  const edits: Edit[] = [];
  let line = 0;
  for (const { added, removed, value } of changes) {
    const end = added ? line : line + value.length;
    if (added || removed) {
      const begun = edits.at(-1)?.end === line ? edits.pop() : undefined;
      edits.push({ start: begun?.start ?? line, end, lines: (begun?.lines ?? []).concat(added ? value : []) });
    }
    line = end;
  }
  return edits;
}

function spanningEdit(old: string[], next: string[]): Edit {
  const shorter = Math.min(old.length, next.length);
  let [start, tail] = [0, 0];
  while (start < shorter && old[start] === next[start]) start++;
  while (start + tail < shorter && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  return { start, end: old.length - tail, lines: next.slice(start, next.length - tail) };
}

/** A unified diff. Null stands for a memory that is not there. */
export function patchBetween(from: Text | null, to: Text | null): Patch {
  const [oldFileName, newFileName] = [from ? `a${from.path}` : '/dev/null', to ? `b${to.path}` : '/dev/null'];
  const [old, next] = [from?.content ?? '', to?.content ?? ''];
  const options = { context: 3, ...boundFor(linesOf(old), linesOf(next)) };
  const minimal = structuredPatch(oldFileName, newFileName, old, next, undefined, undefined, options);
  const hunks = minimal?.hunks ?? [replacingAll(linesOf(old), linesOf(next))];
  const count = (sign: string): number => hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
  const files = { oldFileName, newFileName, oldHeader: undefined, newHeader: undefined };
  return {
    patch: old === next && from?.path === to?.path ? '' : formatPatch({ ...files, hunks }, FILE_HEADERS_ONLY),
    linesAdded: count('+'),
    linesRemoved: count('-'),
    isMinimal: minimal !== undefined || !old || !next,
  };
}

function replacingAll(old: string[], next: string[]): StructuredPatchHunk {
  const signed = (sign: string, lines: string[]): string[] =>
    lines.flatMap((line) =>
      line.endsWith('\n') ? [sign + line.slice(0, -1)] : [sign + line, '\\ No newline at end of file'],
    );
  const lines = [...signed('-', old), ...signed('+', next)];
  return { oldStart: 1, oldLines: old.length, newStart: 1, newLines: next.length, lines };
}
