import { editsBetween, linesOf, type Edit } from './line-diff.js';

const BOM = /^\ufeff/;
const LINE_END = /\r?\n$/;

const bareLinesOf = (text: string): string[] =>
  linesOf(text.replace(BOM, '')).map((line) => line.replace(LINE_END, ''));

/**
 * The current text without the change from `before` to `after`, or nothing if a later edit overlaps that change.
 *
 * It is a three-way merge from `after`. Unlike in `merge`, edits to neighbouring lines do not overlap: notes grow by
 * appending, so the line to take back usually has someone else's right below it.
 */
export function takeBack(before: string, after: string, current: string): string | undefined {
  if (current === after) return before;
  const base = bareLinesOf(after);
  const later = editsBetween(base, bareLinesOf(current));
  const lineEnd = current.includes('\r\n') ? '\r\n' : '\n';
  const isOpenEnded = (text: string): boolean => /[^\n]/.test(text.slice(-1));
  const lines = linesOf(current.replace(BOM, '') + (isOpenEnded(current) ? lineEnd : ''));

  // From the bottom up, so that the lines above stay where they are.
  let merged = lines;
  for (const undo of editsBetween(base, bareLinesOf(before)).reverse()) {
    if (later.some((edit) => isSame(edit, undo))) continue;
    if (later.some((edit) => overlap(edit, undo))) return undefined;
    const shift = later.reduce((sum, edit) => sum + (edit.end <= undo.start ? growthOf(edit) : 0), 0);
    const restored = undo.lines.map((line) => line + lineEnd);
    merged = merged.slice(0, undo.start + shift).concat(restored, merged.slice(undo.end + shift));
  }
  const text = (BOM.exec(current)?.[0] ?? '') + merged.join('');
  const endsAs = before && isOpenEnded(current) === isOpenEnded(after) ? before : current;
  return isOpenEnded(endsAs) ? text.replace(/(?<=[^\r\n])\r?\n$/, '') : text;
}

const growthOf = ({ start, end, lines }: Edit): number => lines.length - (end - start);

function isSame(a: Edit, b: Edit): boolean {
  return a.start === b.start && a.end === b.end && JSON.stringify(a.lines) === JSON.stringify(b.lines);
}

/** They share a line, one adds inside the other, or both add at one place, where nothing says which goes first. */
function overlap(a: Edit, b: Edit): boolean {
  return (a.start < b.end && b.start < a.end) || (a.start === b.start && a.end === b.end);
}
