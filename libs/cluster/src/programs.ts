import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { isRoot, postgresAccount } from './account.js';

export const OLDEST_MAJOR = 15;

/** Where root installs Postgres when the account that runs it cannot reach the data folder. It holds no data. */
export const SHARED_PROGRAMS = '/opt/carryover';

/** Folders that hold one installation for each version: Debian's, Red Hat's, and Homebrew's three. */
const SYSTEM_PLACES = [
  '/usr/lib/postgresql',
  '/usr',
  '/opt/homebrew/opt',
  '/usr/local/opt',
  '/home/linuxbrew/.linuxbrew/opt',
];
const INSTALLATION_NAME = /^(postgresql[@-]|pgsql-)?\d+$/;

export interface Programs {
  /** The folder that holds `postgres` and `initdb`. */
  readonly bin: string;
  readonly major: number;
}

export interface Search {
  env: NodeJS.ProcessEnv;
  /** Where `installPostgres` puts what it installs. */
  installFolder: string;
  /** Left out, any supported version will do. */
  major?: number;
  /** Replaces the usual places of system packages. */
  systemPlaces?: string[];
}

const pathFolders = (env: NodeJS.ProcessEnv): string[] => (env.PATH ?? '').split(delimiter).filter(isAbsolute);

export function findOnPath(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return pathFolders(env)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/** A conda environment works only where it was made. This file, written last, says where that was. */
export const receiptOf = (prefix: string): string => join(prefix, 'carryover-installed-at');

function isIntact(prefix: string): boolean {
  if (!existsSync(join(prefix, 'conda-meta'))) return true;
  return existsSync(receiptOf(prefix)) && readFileSync(receiptOf(prefix), 'utf8') === realpathSync(prefix);
}

function installationsIn(place: string): string[] {
  const names = existsSync(place) ? readdirSync(place).filter((name) => INSTALLATION_NAME.test(name)) : [];
  const newestFirst = names.toSorted((a, b) => b.localeCompare(a, 'en', { numeric: true }));
  return newestFirst.filter((name) => isIntact(join(place, name))).map((name) => join(place, name, 'bin'));
}

/** Runs the server's program as whoever will run it later, which rules out a broken or unreachable installation. */
function inspect(folder: string): Programs | undefined {
  if (!existsSync(join(folder, 'postgres'))) return undefined;
  const bin = [dirname(realpathSync(join(folder, 'postgres'))), folder].find((it) => existsSync(join(it, 'initdb')));
  if (!bin) return undefined;
  const options = { ...postgresAccount(), cwd: '/', encoding: 'utf8', env: { PATH: '/usr/bin:/bin' } } as const;
  const major = /\(PostgreSQL\) (\d+)/.exec(spawnSync(join(bin, 'postgres'), ['--version'], options).stdout ?? '')?.[1];
  return major ? { bin, major: Number(major) } : undefined;
}

function suits(programs: Programs, major: number | undefined): boolean {
  return major === undefined ? programs.major >= OLDEST_MAJOR : programs.major === major;
}

function chosenByUser(folder: string, major: number | undefined): Programs {
  const programs = inspect(resolve(folder));
  if (!programs) {
    const who = isRoot() ? 'an unprivileged account' : 'this user';
    throw new Error(`CARRYOVER_PG_BIN is ${folder}, which holds no "postgres" and "initdb" that ${who} can run.`);
  }
  if (suits(programs, major)) return programs;
  const need = major ? `the data folder was made by Postgres ${major}` : `Carryover needs ${OLDEST_MAJOR} or newer`;
  throw new Error(`CARRYOVER_PG_BIN (${folder}) holds Postgres ${programs.major}, but ${need}.`);
}

export function findPrograms({ env, installFolder, major, systemPlaces }: Search): Programs | undefined {
  if (env.CARRYOVER_PG_BIN) return chosenByUser(env.CARRYOVER_PG_BIN, major);
  const folders = [
    ...installationsIn(installFolder),
    ...pathFolders(env),
    ...(systemPlaces ?? [...SYSTEM_PLACES, SHARED_PROGRAMS]).flatMap(installationsIn),
  ];
  for (const folder of folders) {
    const programs = inspect(folder);
    if (programs && suits(programs, major)) return programs;
  }
  return undefined;
}
