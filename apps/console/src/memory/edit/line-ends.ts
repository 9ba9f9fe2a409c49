import { diffArrays } from 'diff';

const MARK = '\ufeff';
const LINE_END = /\r\n?|\n/g;
const PATIENCE_MS = 500;

/** As the editor holds it: with no byte order mark, and every line ended by LF. */
export const asEdited = (content: string): string => content.replace(/^\ufeff/, '').replace(LINE_END, '\n');

/** An edited text in the form of its original. A line that is unchanged keeps its end, and others get the first line's. */
export function asSaved(text: string, original: string): string {
  const ends = original.match(LINE_END) ?? [];
  const [usual = '\n'] = ends;
  const lines = text.split('\n');
  const kept = new Map<number, string | undefined>();
  if (ends.some((end) => end !== usual)) {
    let [old, now] = [0, 0];
    for (const { added, removed, count } of diffArrays(asEdited(original).split('\n'), lines, {
      timeout: PATIENCE_MS,
    }) ?? []) {
      if (!added && !removed) for (let step = 0; step < count; step++) kept.set(now + step, ends[old + step]);
      if (!added) old += count;
      if (!removed) now += count;
    }
  }
  const ended = lines.map((line, index) => (index < lines.length - 1 ? line + (kept.get(index) ?? usual) : line));
  return (original.startsWith(MARK) ? MARK : '') + ended.join('');
}
