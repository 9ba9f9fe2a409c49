// Postgres refuses to run as root, so root runs its programs under an unprivileged account.
import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { chown, lchown, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';

const ACCOUNT_NAMES = ['postgres', 'nobody'];

export interface Account {
  readonly uid: number;
  readonly gid: number;
}

export const isRoot = (): boolean => process.getuid?.() === 0;

function lookUp(name: string): Account | undefined {
  const { stdout } = spawnSync('/usr/bin/id', [name], { encoding: 'utf8', env: { LC_ALL: 'C' } });
  const [, uid, gid] = /^uid=(\d+)\S* gid=(\d+)/.exec(stdout ?? '') ?? [];
  return uid && gid ? { uid: Number(uid), gid: Number(gid) } : undefined;
}

let found: Account | undefined;

/** Who runs Postgres. Undefined stands for this process's own user. */
export function postgresAccount(): Account | undefined {
  if (!isRoot()) return undefined;
  for (const name of ACCOUNT_NAMES) found ??= lookUp(name);
  if (found) return found;
  throw new Error(
    'Postgres cannot run as root, and this machine has no "postgres" or "nobody" account to run it. ' +
      'Run Carryover as an ordinary user, or set DATABASE_URL.',
  );
}

/** Gives the folder and all in it to the account: a new one, or one that root copied or unpacked from an archive. */
export async function handOver(folder: string): Promise<void> {
  const account = postgresAccount();
  if (!account || (await stat(folder)).uid === account.uid) return;
  for (const { parentPath, name } of await readdir(folder, { recursive: true, withFileTypes: true })) {
    await lchown(join(parentPath, name), account.uid, account.gid);
  }
  // The folder itself comes last, so that an interrupted run is repeated.
  await chown(folder, account.uid, account.gid);
}

export interface Launch {
  program: string;
  /** The one folder that the program works in. */
  folder: string;
  /** Takes the name by which the program can reach that folder. */
  args: (folder: string) => string[];
  output: number | 'pipe';
}

/**
 * Starts a Postgres program in a process group of its own, so that Ctrl-C reaches us and we choose the order of stopping.
 *
 * The account may not be allowed through the folder's parents (/root, say). On Linux it need not be: it inherits the
 * open folder and names it through /proc. So the data stays where the user put it, and no permission is loosened.
 */
export function launch({ program, folder, args, output }: Launch): ChildProcess {
  const account = postgresAccount();
  // None of the user's PG* variables, and none of our secrets.
  const options = { ...account, cwd: '/', detached: true, env: { PATH: '/usr/bin:/bin', LC_ALL: 'C' } };
  if (!account || process.platform !== 'linux') {
    return spawn(program, args(folder), { ...options, stdio: ['ignore', output, output] });
  }
  const descriptor = openSync(folder, 'r');
  try {
    return spawn(program, args('/proc/self/fd/3'), { ...options, stdio: ['ignore', output, output, descriptor] });
  } finally {
    closeSync(descriptor);
  }
}

/** Whether the account can get to this path by its name. */
export function canReach(path: string): boolean {
  const account = postgresAccount();
  return !account || spawnSync('/bin/sh', ['-c', 'test -x "$0"', path], { ...account, cwd: '/' }).status === 0;
}
