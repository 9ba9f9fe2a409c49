import { expect, it } from '@jest/globals';
import { maskOf } from '#libs/platform';
import { MaskedPieces } from './masked-pieces.js';

it('holds back the end of a reply by whole characters', () => {
  const [masked, mask] = [new MaskedPieces(), maskOf((text) => text, 3)];

  const passed = ['a😀bc', 'def'].flatMap((text) => masked.pass([{ position: 1, type: 'agent.message', text }], mask));

  expect(passed.map(({ text }) => text)).toEqual(['a', '😀bc']);
});
