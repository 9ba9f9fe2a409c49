// Locks that end with their process, however it ends. Node has no flock, so a claim is an empty file whose name says
// which process made it. Nobody ever takes over another's file, so clearing a dead claim cannot race with a live one.
import { randomBytes, randomInt } from 'node:crypto';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { birthmark } from './processes.js';

const CLAIM_NAME = /^(\d+)\.(\w+)\.\w+$/;

export interface Claim {
  readonly path: string;
  release(): Promise<void>;
}

export interface Claimant {
  readonly pid: number;
  readonly path: string;
}

/** Adds a claim of this process to the folder, beside any others. */
export async function addClaim(folder: string, note = ''): Promise<Claim> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const path = join(folder, `${process.pid}.${await birthmark(process.pid)}.${randomBytes(4).toString('hex')}`);
  await writeFile(path, note, { mode: 0o600 });
  return { path, release: () => rm(path, { force: true }) };
}

/** The claims of running processes. Those of dead ones are cleared on the way. */
export async function liveClaims(folder: string): Promise<Claimant[]> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const live: Claimant[] = [];
  for (const name of await readdir(folder)) {
    const [, pid, mark] = CLAIM_NAME.exec(name) ?? [];
    if (!pid) continue;
    const path = join(folder, name);
    if ((await birthmark(Number(pid))) === mark) live.push({ pid: Number(pid), path });
    else await rm(path, { force: true });
  }
  return live;
}

/** Of two that try at once, each claims before it looks, so at least one sees the other. Both may back off. */
export async function tryLock(folder: string): Promise<Claim | undefined> {
  const claim = await addClaim(folder);
  if ((await liveClaims(folder)).every(({ path }) => path === claim.path)) return claim;
  await claim.release();
  return undefined;
}

export async function withLock<Result>(
  folder: string,
  work: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  let claim: Claim | undefined;
  while (!(claim = await tryLock(folder))) await sleep(randomInt(20, 120), undefined, { signal });
  try {
    return await work();
  } finally {
    await claim.release();
  }
}
