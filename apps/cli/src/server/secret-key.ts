// A private cluster's stand-in for `CARRYOVER_SECRET_KEY`. It lies beside the database, and so in no dump of it.
// The first line is the key. A second is the previous key, and means that a rotation is unfinished.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { addClaim, liveClaims, withLock, writePrivateFile } from '#libs/cluster';
import { decodeText } from '#libs/sync-engine';
import type { Lifetime } from './lifetime.js';

export interface Keys {
  current: string;
  previous?: string;
}

export const keyFileIn = (home: string): string => join(home, 'secret-key');
const usersIn = (home: string): string => join(home, 'locks', 'secret-key-users');

export const newKey = (): string => randomBytes(32).toString('hex');

export function saveKeys(home: string, { current, previous }: Keys): Promise<void> {
  return writePrivateFile(keyFileIn(home), previous ? `${current}\n${previous}\n` : `${current}\n`);
}

async function ensureKeys(home: string): Promise<Keys> {
  const file = keyFileIn(home);
  const text = existsSync(file) ? decodeText(await readFile(file)) : '';
  const [current, previous, ...more] = (text ?? '')
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
  if (text === undefined || more.length > 0)
    throw new Error(`${file} must hold the key and at most one previous key, as a line of text each.`);
  if (current) return { current, previous };
  const keys = { current: newKey() };
  await saveKeys(home, keys);
  return keys;
}

/** No other process reads the file until `work` is done. */
export function withKeyFile<Result>(
  home: string,
  signal: AbortSignal,
  work: (keys: Keys) => Promise<Result>,
): Promise<Result> {
  return withLock(join(home, 'locks', 'secret-key'), async () => work(await ensureKeys(home)), signal);
}

/** Reads the keys, and counts this process as holding them for as long as it lives. */
export function useKeyFile(home: string, lifetime: Lifetime): Promise<Keys> {
  return withKeyFile(home, lifetime.signal, async (keys) => {
    const claim = await addClaim(usersIn(home));
    lifetime.defer(() => claim.release());
    return keys;
  });
}

export async function otherKeyUsers(home: string): Promise<number[]> {
  return (await liveClaims(usersIn(home))).map(({ pid }) => pid).filter((pid) => pid !== process.pid);
}
