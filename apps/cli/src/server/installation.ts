import { access, constants, mkdir } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { carryoverHome, messageOf } from '#libs/client';
import { openCluster, type Cluster } from '#libs/cluster';
import { loadConfig, migrate, type Config } from '#libs/platform';
import { warn } from '../output.js';
import type { Lifetime } from './lifetime.js';
import { useKeyFile } from './secret-key.js';
import { describeServer, runningServers } from './servers.js';

export interface Installation {
  readonly config: Config;
  /** The data folder, if the master key is the file in it. */
  readonly keyFolder: string | undefined;
  /** Those that opening it applied. */
  readonly migrations: string[];
  /** Returns when the process is asked to stop. Until then, it restarts a private cluster that dies. */
  untilStopped(): Promise<void>;
}

/** Finds a mistake in the settings before anything is installed or started. */
export function checkSettings(env: NodeJS.ProcessEnv): Pick<Config, 'host' | 'port'> {
  return loadConfig({ ...env, DATABASE_URL: env.DATABASE_URL || 'postgres://' });
}

export async function openDataFolder(env: NodeJS.ProcessEnv): Promise<string> {
  const home = carryoverHome(env);
  try {
    await mkdir(home, { recursive: true, mode: 0o700 });
    await access(home, constants.R_OK | constants.W_OK | constants.X_OK);
    return home;
  } catch (cause) {
    const reasons: Record<string, string> = {
      EEXIST: 'it is a file',
      ENOTDIR: 'part of its path is a file',
      EACCES: 'this user may not write there',
      EROFS: 'its disk is read-only',
    };
    const reason = reasons[(cause as NodeJS.ErrnoException).code ?? ''] ?? messageOf(cause);
    throw new Error(`Cannot use the data folder ${home}: ${reason}. Choose another with CARRYOVER_HOME.`, { cause });
  }
}

async function ask(question: string, signal: AbortSignal): Promise<boolean> {
  process.stderr.write(`${question} [Y/n] `);
  const lines = createInterface({ input: process.stdin, signal });
  try {
    for await (const line of lines) return /^(y(es)?)?$/i.test(line.trim());
    signal.throwIfAborted();
    return false;
  } finally {
    lines.close();
  }
}

async function openPrivateCluster(env: NodeJS.ProcessEnv, lifetime: Lifetime): Promise<Cluster> {
  const home = await openDataFolder(env);
  // Going on would quietly work on another database than the server's.
  const server = (await runningServers(home)).find(({ database }) => database === 'external');
  if (server) {
    throw new Error(`The server of ${home} (${describeServer(server)}) uses DATABASE_URL. Set the same one here.`);
  }
  const { signal } = lifetime;
  const onTerminal = process.stdin.isTTY && process.stderr.isTTY;
  const confirm = onTerminal ? (question: string) => ask(question, signal) : undefined;
  const cluster = await openCluster({ home, env, signal, confirm, report: warn });
  lifetime.defer(() => cluster.close());
  return cluster;
}

/** Reaches the database that the variables stand for, and brings its schema up to date. */
export async function openInstallation(
  env: NodeJS.ProcessEnv,
  lifetime: Lifetime,
  { migrates } = { migrates: true },
): Promise<Installation> {
  checkSettings(env);
  const cluster = env.DATABASE_URL ? undefined : await openPrivateCluster(env, lifetime);
  const keyFolder = cluster && !env.CARRYOVER_SECRET_KEY ? carryoverHome(env) : undefined;
  const keys = keyFolder ? await useKeyFile(keyFolder, lifetime) : undefined;
  const config = loadConfig({
    ...env,
    DATABASE_URL: cluster?.url ?? env.DATABASE_URL,
    CARRYOVER_SECRET_KEY: keys?.current ?? env.CARRYOVER_SECRET_KEY,
    CARRYOVER_PREVIOUS_SECRET_KEY: keys?.previous ?? env.CARRYOVER_PREVIOUS_SECRET_KEY,
  });
  lifetime.signal.throwIfAborted();
  const migrations = migrates ? await migrate(config.databaseUrl) : [];
  lifetime.signal.throwIfAborted();
  return { config, keyFolder, migrations, untilStopped: () => cluster?.keepRunning() ?? lifetime.stopped };
}
