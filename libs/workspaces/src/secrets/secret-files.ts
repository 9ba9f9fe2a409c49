import { constants, open, realpath } from 'node:fs/promises';
import { resolve, sep } from 'node:path';
import { LIMITS, type CheckFailure } from '#libs/contract';
import { decodeText } from '#libs/sync-engine';

export type Resolved = { value: string } | { failure: CheckFailure };

const isUnder = (roots: string[], path: string): boolean =>
  roots.some((root) => path.startsWith(root.endsWith(sep) ? root : root + sep));

/** The path with every link resolved, if it then lies under one of the roots, with theirs resolved too. */
export async function realPathUnder(roots: string[], path: string): Promise<Resolved> {
  const realRoots = await Promise.all(roots.map((root) => realpath(root).catch(() => root)));
  // By its name first, so that the answer tells a tenant nothing about files anywhere else.
  if (!isUnder([...roots, ...realRoots], resolve(path))) return { failure: 'file_not_allowed' };
  const real = await realpath(resolve(path)).catch(() => undefined);
  if (!real) return { failure: 'file_missing' };
  return isUnder(realRoots, real) ? { value: real } : { failure: 'file_not_allowed' };
}

export async function readSecretFile(path: string, roots: string[]): Promise<Resolved> {
  const real = await realPathUnder(roots, path);
  if ('failure' in real) return real;
  const value = await readText(real.value).catch(() => undefined);
  return value ? { value } : { failure: 'secret_unreadable' };
}

async function readText(path: string): Promise<string | undefined> {
  // It neither follows a link that has just been put there, nor waits for a pipe.
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (!stats.isFile() || stats.size > LIMITS.secretLength) return undefined;
    return decodeText(await file.readFile())?.trim();
  } finally {
    await file.close();
  }
}
