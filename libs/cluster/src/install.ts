import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chmod, mkdir, realpath, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { canReach, isRoot } from './account.js';
import { withLock } from './claims.js';
import {
  findOnPath,
  findPrograms,
  OLDEST_MAJOR,
  receiptOf,
  SHARED_PROGRAMS,
  type Programs,
  type Search,
} from './programs.js';

const DEFAULT_MAJOR = 18;

export interface InstallOptions extends Search {
  /** Asks the user. Left out, there is no terminal, and only what needs no password is tried. */
  confirm?: (question: string) => Promise<boolean>;
  report?: (message: string) => void;
  signal?: AbortSignal;
}

interface Installer {
  /** Completes "Install Postgres …". */
  readonly how: string;
  /** Where the programs will be, if not in a usual place. */
  readonly folder?: string;
  install(): Promise<void>;
}

async function run(command: string[], { env, signal }: InstallOptions): Promise<void> {
  // The umask keeps the programs readable for the account that runs them. Standard output is kept for our own answer.
  const args = ['-c', 'umask 022 && exec "$@"', 'sh', ...command];
  const child = spawn('/bin/sh', args, { env, signal, stdio: ['ignore', 2, 2] });
  await once(child, 'exit');
  if (child.exitCode !== 0) throw new Error(`"${command.join(' ')}" ended with ${child.exitCode ?? child.signalCode}`);
}

async function conda(options: InstallOptions): Promise<Installer | undefined> {
  const program = ['micromamba', 'mamba', 'conda'].map((name) => findOnPath(name, options.env)).find(Boolean);
  if (!program) return undefined;
  await mkdir(options.installFolder, { recursive: true });
  const folder = canReach(options.installFolder) ? options.installFolder : SHARED_PROGRAMS;
  const major = options.major ?? DEFAULT_MAJOR;
  const prefix = join(folder, `postgresql-${major}`);

  async function create(conda: string): Promise<void> {
    if (findPrograms({ env: {}, installFolder: folder, major, systemPlaces: [] })) return;
    await rm(prefix, { recursive: true, force: true });
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    await run([conda, 'create', '--yes', '--quiet', '--prefix', prefix, ...channel, `postgresql=${major}`], options);
    await writeFile(receiptOf(prefix), await realpath(prefix));
  }

  return {
    how: `${major} from conda-forge into ${prefix}`,
    folder,
    async install() {
      if (!existsSync(folder)) await mkdir(folder, { recursive: true }).then(() => chmod(folder, 0o755));
      await withLock(join(folder, 'lock'), () => create(program), options.signal);
    },
  };
}

function homebrew(options: InstallOptions): Installer | undefined {
  const brew = findOnPath('brew', options.env);
  if (!brew || isRoot()) return undefined;
  const major = options.major ?? DEFAULT_MAJOR;
  return { how: `${major} with Homebrew`, install: () => run([brew, 'install', `postgresql@${major}`], options) };
}

/** What to put before a command to run it as root, if that can be done. */
function asRoot({ env, confirm }: InstallOptions): string[] | undefined {
  if (isRoot()) return [];
  const sudo = findOnPath('sudo', env);
  if (!sudo) return undefined;
  if (confirm) return [sudo];
  return spawnSync(sudo, ['-n', 'true']).status === 0 ? [sudo, '-n'] : undefined;
}

function apt(options: InstallOptions): Installer | undefined {
  const aptGet = findOnPath('apt-get', options.env);
  const prefix = aptGet && asRoot(options);
  if (!prefix) return undefined;
  const command = [...prefix, '/usr/bin/env', 'DEBIAN_FRONTEND=noninteractive', aptGet, '--quiet', '--yes'];
  return {
    how: 'with apt',
    async install() {
      await run([...command, 'update'], options);
      await run([...command, 'install', options.major ? `postgresql-${options.major}` : 'postgresql'], options);
    },
  };
}

function stillMissing(major: number | undefined, failures: string[]): Error {
  const wanted = major ? `Postgres ${major}, which made the data folder,` : `Postgres ${OLDEST_MAJOR} or newer`;
  return new Error(
    [
      `${wanted} was not found on this machine.`,
      ...failures,
      'Install it (or micromamba, and Carryover will), name its bin folder in CARRYOVER_PG_BIN, or set DATABASE_URL.',
    ].join('\n'),
  );
}

/** Installs Postgres with the first package manager on this machine that succeeds. */
export async function installPostgres(options: InstallOptions): Promise<Programs> {
  const failures: string[] = [];
  for (const prepare of [conda, homebrew, apt]) {
    const installer = await prepare(options);
    if (!installer) continue;
    if (options.confirm && !(await options.confirm(`Carryover needs Postgres. Install Postgres ${installer.how}?`)))
      break;
    options.report?.(`Installing Postgres ${installer.how}`);
    try {
      await installer.install();
      const programs = findPrograms({ ...options, installFolder: installer.folder ?? options.installFolder });
      if (programs) return programs;
      failures.push(`Installing Postgres ${installer.how} gave no version that Carryover can use.`);
    } catch (error) {
      options.signal?.throwIfAborted();
      failures.push(
        `Installing Postgres ${installer.how} failed: ${error instanceof Error ? error.message : String(error)}`,
      );
    }
  }
  throw stillMissing(options.major, failures);
}
