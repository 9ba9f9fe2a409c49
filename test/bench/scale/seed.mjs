import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { openCluster } from '#libs/cluster';
import { startServer } from '../support.mjs';
import { multiply, vacuum } from './multiply.mjs';
import { recordSample } from './sample.mjs';

/** Of history, by the name of the installation's folder. A day has about 10,000 events. */
export const DAYS = { small: 30, large: 300 };

const FOR_LOADING = { wal_level: 'minimal', max_wal_senders: '0', max_wal_size: '4GB', autovacuum: 'off', jit: 'off' };

/** Runs `work` with a superuser's connection to the database of the server in `folder`. */
export async function withDatabase(folder, work, clusterOptions = {}) {
  const cluster = await openCluster({ home: join(folder, 'server'), env: process.env, ...clusterOptions });
  const database = new pg.Client(
    Object.assign(new URL(cluster.superuserUrl), { pathname: new URL(cluster.url).pathname }).href,
  );
  try {
    await database.connect();
    return await work(database);
  } finally {
    await database.end();
    await cluster.close();
  }
}

/** Runs `work` against a server, whose worker then brings the index up to date. */
async function withServer(folder, work) {
  const server = await startServer(folder);
  try {
    const result = await work?.(server.signIn);
    const owed = `SELECT FROM outbox WHERE kind LIKE '%.index' OR kind = 'search.refile' LIMIT 1`;
    await withDatabase(folder, async (database) => {
      while ((await database.query(owed)).rowCount > 0) await sleep(200);
    });
    return result;
  } finally {
    await server.stop();
  }
}

async function grow(folder, days, askerId) {
  const forLoading = { throwaway: true, settings: FOR_LOADING };
  await withDatabase(folder, (database) => multiply(database, days, askerId), forLoading);
  await withServer(folder);
  await withDatabase(folder, vacuum, forLoading);
}

/** Makes both installations in `folder`, unless an earlier run has. Gives who asks, and about which project. */
export async function seed(folder) {
  const note = join(folder, 'seeded.json');
  if (existsSync(note)) return JSON.parse(readFileSync(note, 'utf8'));
  if (existsSync(join(folder, 'small'))) throw new Error(`An earlier run did not finish seeding ${folder}. Empty it.`);
  mkdirSync(join(folder, 'small'), { recursive: true });
  const sample = await withServer(join(folder, 'small'), recordSample);
  execFileSync('cp', ['-Rp', join(folder, 'small'), join(folder, 'large')]);
  await Promise.all(Object.entries(DAYS).map(([name, days]) => grow(join(folder, name), days, sample.asker.id)));
  writeFileSync(note, JSON.stringify(sample), { mode: 0o600 });
  return sample;
}
