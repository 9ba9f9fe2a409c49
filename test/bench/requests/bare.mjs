import { fork } from 'node:child_process';
import { once } from 'node:events';

const TABLES =
  `tenants members workspace_revisions erasures storage_counters outbox memory_stores memories memory_versions
  sessions session_events work_notes handoffs handoff_receipts`.split(/\s+/);

/** Starts the baseline on copies of Carryover's tables: the same rows and indexes, with no policy, trigger or foreign key. */
export async function startBare(database, url, poolSize) {
  await database.query('CREATE SCHEMA bare; CREATE SEQUENCE bare.changes START 1000000');
  for (const table of TABLES) {
    await database.query(`CREATE TABLE bare.${table} (LIKE ${table} INCLUDING ALL EXCLUDING GENERATED)`);
    await database.query(`INSERT INTO bare.${table} SELECT * FROM ${table}`);
  }
  const tenant = (await database.query('SELECT id FROM tenants')).rows[0].id;
  const env = { BENCH_JOB: JSON.stringify({ url, poolSize, tenant }) };
  const child = fork(new URL('bare-server.mjs', import.meta.url), { env });
  const [address] = await once(child, 'message');
  return { pid: child.pid, url: address, stop: () => child.kill() };
}
