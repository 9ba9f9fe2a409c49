import { expect, it } from '@jest/globals';
import { asEdited, asSaved } from './line-ends.js';

it.each(['', 'a', 'a\nb\n', '\ufeffa\r\nb\r\n', 'a\rb', 'a\r\nb\nc\r\n\n\r'])(
  'gives %j back if nothing was changed',
  (text) => {
    expect(asSaved(asEdited(text), text)).toBe(text);
  },
);

it('changes only the lines that were edited', () => {
  expect(asSaved('a\nnew\nb\n', '\ufeffa\r\nb\r\n')).toBe('\ufeffa\r\nnew\r\nb\r\n');
  expect(asSaved('new\na\nb\nd\n', 'a\r\nb\nc\r\nd\n')).toBe('new\r\na\r\nb\nd\n');
});
