import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { addClaim, liveClaims, withLock } from './claims.js';
import { birthmark } from './processes.js';

let folder: string;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'carryover-claims-'))));
afterEach(() => rmSync(folder, { recursive: true }));

it('lets one holder at a time into a lock that many want at once', async () => {
  const seen: number[] = [];
  let inside = 0;
  const visit = async () => {
    inside += 1;
    await liveClaims(folder);
    seen.push(inside);
    inside -= 1;
  };
  await Promise.all(Array.from({ length: 10 }, () => withLock(folder, visit)));
  expect(seen).toEqual(Array(10).fill(1));
  expect(readdirSync(folder)).toEqual([]);
});

it('counts a claim while its process lives, and clears it once that is killed', async () => {
  const child = spawn('sleep', ['60']);
  writeFileSync(join(folder, `${child.pid}.${await birthmark(child.pid!)}.a`), '');
  expect(await liveClaims(folder)).toMatchObject([{ pid: child.pid }]);

  child.kill('SIGKILL');
  await once(child, 'exit');
  expect(await liveClaims(folder)).toEqual([]);
  expect(readdirSync(folder)).toEqual([]);
});

it('does not count the claim of an earlier process that had the same id as a live one', async () => {
  writeFileSync(join(folder, `${process.pid}.earlier.a`), '');
  expect(await liveClaims(folder)).toEqual([]);
});

it('stops waiting for a lock when told to, without doing the work', async () => {
  await addClaim(folder);
  const work = () => Promise.reject(new Error('got in'));
  await expect(withLock(folder, work, AbortSignal.abort())).rejects.toMatchObject({ name: 'AbortError' });
});
