// A private cluster's stand-in for `CARRYOVER_SECRET_KEY`. It lies beside the database, and so in no dump of it.
// The first line is the key. A second is the previous key, and means that a rotation is unfinished.
import { randomBytes } from 'node:crypto';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { addClaim, liveClaims, readIfPresent, withLock, writePrivateFile } from '#libs/cluster';
import type { Lifetime } from './lifetime.js';

export interface Keys {
  current: string;
  previous?: string;
}

export const keyFileIn = (home: string): string => join(home, 'secret-key');
const usersIn = (home: string): string => join(home, 'locks', 'secret-key-users');

export const newKey = (): string => randomBytes(32).toString('hex');

export async function saveKeys(home: string, { current, previous }: Keys): Promise<void> {
  await writePrivateFile(keyFileIn(home), previous ? `${current}\n${previous}\n` : `${current}\n`);
  // The rename must outlast a power cut before anything is sealed under the new key.
  const folder = await open(home);
  await folder.sync().finally(() => folder.close());
}

async function ensureKeys(home: string): Promise<Keys> {
  const lines = ((await readIfPresent(keyFileIn(home))) ?? '').split('\n').map((line) => line.trim());
  const [current, previous, ...more] = lines.filter(Boolean);
  if (more.length > 0)
    throw new Error(`${keyFileIn(home)} must hold the key and at most one previous key, a line each.`);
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
