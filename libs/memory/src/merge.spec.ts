import { describe, expect, it } from '@jest/globals';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import { hasConflictMarkers, merge } from './merge.js';
import { patchBetween } from './provenance/line-diff.js';
import { takeBack } from './provenance/take-back.js';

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

it('markers on the first line are a conflict behind a byte order mark too', () => {
  const { text } = merge('a\n', '\ufeffours\n', 'theirs\n');

  expect(text).toMatch(/^\ufeff<<<<<<< current/);
  expect(hasConflictMarkers(text)).toBe(true);
  expect(hasConflictMarkers(`\ufeff~~~\n${text.slice(1)}~~~`, { skipFenced: true })).toBe(false);
});

describe('taking a change back', () => {
  it.each([
    ['from between two others', 'a\n', 'a\nbad\n', 'a\nbad\nc\n', 'a\nc\n'],
    ['where no text ends its last line', 'a', 'a\nbad', 'a\nbad\nc', 'a\nc'],
    ['where only the first does', 'a\n', 'a\nbad', 'z\na\nbad', 'z\na\n'],
    ['after an editor added CRLF and a BOM', 'a\nb\n', 'a\nbad\n', '\ufeffa\r\nbad\r\nc\r\n', '\ufeffa\r\nb\r\nc\r\n'],
    ['that someone has taken back already', 'a\nb\n', 'b\n', 'a\nb\nc\n', 'a\nb\nc\n'],
    ['not if its line was edited', 'a\n', 'a\nbad\n', 'a\nbetter\n', undefined],
    ['not if a line was added among its own', '', 'x\ny\n', 'x\nnew\ny\n', undefined],
    ['not if another line stands where it removed one', 'a\nb\n', 'a\n', 'a\nc\n', undefined],
  ])('%s', (_, before, after, current, expected) => {
    expect(takeBack(before, after, current)).toBe(expected);
  });

  it('gives the text with only the later edits, whenever the two changed different lines', () => {
    const edit = fc.record({
      by: fc.constantFrom('nobody', 'session', 'other'),
      lines: fc.integer({ min: 0, max: 2 }),
    });
    const property = fc.property(fc.array(edit, { maxLength: 12 }), (edits) => {
      const textWith = (...editors: string[]) =>
        edits
          .map(
            ({ by, lines }, n) => (editors.includes(by) ? `${by} ${n}\n`.repeat(lines) : `line ${n}\n`) + `rule ${n}\n`,
          )
          .join('');
      expect(takeBack(textWith(), textWith('session'), textWith('session', 'other'))).toBe(textWith('other'));
    });
    fc.assert(property, { seed: 8, numRuns: 200 });
  });

  it('removes more lines than a diff tells apart', () => {
    const flood = 'bad\n'.repeat(20_000);

    expect(takeBack('a\n', `a\n${flood}`, `a\n${flood}c\n`)).toBe('a\nc\n');
  });
});

it('a patch past the bound of a diff replaces every line, and still applies', () => {
  const [from, to] = ['a\n', 'b\n'].map((line) => ({ path: '/a.md', content: `${line.repeat(5000)}end` }));

  const { patch, ...rest } = patchBetween(from, to);

  expect(rest).toEqual({ linesAdded: 5001, linesRemoved: 5001, isMinimal: false });
  expect(applyPatch(from.content, patch)).toBe(to.content);
});
