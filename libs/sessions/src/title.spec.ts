import { expect, it } from '@jest/globals';
import { titleOf } from './title.js';

it.each([
  ['Fix the login page\r\nIt hangs.', 'Fix the login page'],
  ['\n---\n## Refunds\n', 'Refunds'],
  ['word '.repeat(40), `${'word '.repeat(16).trim()}…`],
  ['😀'.repeat(100), `${'😀'.repeat(79)}…`],
  ['?!', '?!'],
  [' \n ', null],
])('makes a title of %j', (text, title) => {
  expect(titleOf(text)).toBe(title);
});
