import { readFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { ERRORS, LIMITS, TOOLS } from './index.js';

const missingFrom = (page: string, words: string[]) => {
  const text = readFileSync(new URL(`../../../docs/${page}`, import.meta.url), 'utf8');
  return words.filter((word) => !new RegExp(`\\b${word}\\b`).test(text));
};

it('has every limit, error code and tool in the docs', () => {
  expect(
    missingFrom(
      'limits.md',
      Object.values(LIMITS).map((limit) => limit.toLocaleString('en')),
    ),
  ).toEqual([]);
  expect(missingFrom('api.md', Object.keys(ERRORS))).toEqual([]);
  expect(missingFrom('mcp.md', Object.keys(TOOLS))).toEqual([]);
});
