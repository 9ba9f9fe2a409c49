import { plural } from '#libs/contract';
import { lineEndOf } from './line-ends.js';
import { Lines, MOST_CHARACTERS } from './result.js';
import { readText } from './text-file.js';

/** The lines in `range` as they are, or as many of them as fit, with a note of where to go on. */
export async function read(path: string, range: number[] = []): Promise<string> {
  const [first = 1, last = -1] = range;
  if (![0, 2].includes(range.length) || first < 1 || (last !== -1 && last < first))
    throw new Error('view_range must be the first and the last line, such as [1, 200]. A last of -1 is the end.');
  const { text } = await readText(path);
  const lines = text.split(lineEndOf(text) === '\r' ? '\r' : '\n');
  const count = lines.at(-1) === '' ? lines.length - 1 : lines.length;
  if (first > Math.max(count, 1)) throw new Error(`${path} has only ${plural(count, 'line')}.`);

  const wanted = lines.slice(first - 1, last === -1 ? undefined : last);
  const shown = new Lines();
  for (const line of wanted) shown.add(line);
  if (!shown.isFull) return shown.kept.join('\n');
  if (shown.kept.length === 0)
    return `${wanted[0]?.slice(0, MOST_CHARACTERS)}\n[Line ${first} of ${count} is cut here. Use bash for its rest.]`;
  const next = first + shown.kept.length;
  return `${shown.kept.join('\n')}\n[That was lines ${first} to ${next - 1} of ${count}. Go on with view_range [${next}, ${last}].]`;
}
