import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from '@jest/globals';
import { RESOLUTION_MS, StatCache } from './stat-cache.js';
import { shaOf } from './text-file.js';

const folder = mkdtempSync(join(tmpdir(), 'carryover-stat-'));
afterAll(() => rmSync(folder, { recursive: true }));

it.each([
  ['reads a fresh file again, though its timestamps have not changed', RESOLUTION_MS - 1, 'two'],
  ['does not read a settled file again', RESOLUTION_MS + 1, 'one'],
])('the stat cache %s', (_, age, expected) => {
  const [cache, file] = [new StatCache([]), join(folder, 'a')];
  writeFileSync(file, 'one');
  const stats = statSync(file);
  cache.inspect('/a', file, stats, stats.mtimeMs + age);
  writeFileSync(file, 'two');

  expect(cache.inspect('/a', file, stats, stats.mtimeMs + 60_000).sha).toBe(shaOf(expected));
});
