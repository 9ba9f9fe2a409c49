import { expect, it } from '@jest/globals';
import { findOverlaps } from './overlaps.js';

const overlap = (current, refused) => `<<<<<<< current\n${current}=======\n${refused}>>>>>>> conflict\n`;

it('gives the text with either side of the first overlap, or both', () => {
  const rest = `end\n${overlap('x\n', '')}`;
  expect(findOverlaps(`top\n${overlap('$1\n', 'b\n')}${rest}`)).toEqual({
    count: 2,
    first: {
      line: 2,
      taken: { current: `top\n$1\n${rest}`, refused: `top\nb\n${rest}`, both: `top\n$1\nb\n${rest}` },
    },
  });
});

it('does not guess where the sides part if one of them underlines a heading', () => {
  expect(findOverlaps(overlap('Summary\n=======\nours\n', 'theirs\n'))).toEqual({ count: 1, first: { line: 1 } });
});
