import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { hasConflictMarkers, merge } from './merge.js';

describe('a merge', () => {
  it('keeps edits to different lines, in the line ends and byte order mark of the head', () => {
    expect(merge('a\nb\nc\n', '\ufeffA\r\nb\r\nc\r\n', 'a\nb\nC\n')).toEqual({
      text: '\ufeffA\r\nb\r\nC\r\n',
      isClean: true,
    });
  });

  it('shows both sides where they overlap', () => {
    expect(merge('a\nb\n', 'a\nours\n', 'a\ntheirs\n')).toEqual({
      text: 'a\n<<<<<<< current\nours\n=======\ntheirs\n>>>>>>> conflict\n',
      isClean: false,
    });
  });

  it('loses no line that either side added, and is clean only with no markers', () => {
    const edits = fc.array(fc.tuple(fc.nat(8), fc.nat(1), fc.boolean()), { maxLength: 3 });
    const base = 'a b a c  d e a'.split(' ');
    const edited = (side: string, steps) =>
      steps.reduce((lines, [at, removed, adds], n) => lines.toSpliced(at, removed, ...(adds ? [side + n] : [])), base);

    fc.assert(
      fc.property(edits, edits, (one, other) => {
        const sides = [edited('ours', one), edited('theirs', other)];
        const { text, isClean } = merge(base.join('\n'), sides[0].join('\n'), sides[1].join('\n'));
        expect(text.split('\n')).toEqual(expect.arrayContaining(sides.flat().filter((line) => line.length > 1)));
        expect(hasConflictMarkers(text)).toBe(!isClean);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it.each([
    [2000, true],
    [50_000, false],
  ])('of %d paragraphs is tried: %s', (count, isClean) => {
    const text = 'p\n\n'.repeat(count);

    expect(merge(text, `a${text}`, `${text}b`).isClean).toBe(isClean);
  });
});

it('markers in a code fence, and a heading that is underlined, are no conflict', () => {
  const marked = '<<<<<<< HEAD\r\na\r\n=======\r\nb\r\n>>>>>>> main\r\n';

  expect(
    [marked, `\`\`\`\n${marked}\`\`\``, 'Heading\n=======\n'].map((text) =>
      hasConflictMarkers(text, { skipFenced: true }),
    ),
  ).toEqual([true, false, false]);
  expect(hasConflictMarkers(`~~~\n${marked}~~~`)).toBe(true);
});
