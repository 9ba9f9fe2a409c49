import pg from 'pg';
import { migrateQueue } from '../jobs/queue-schema.js';
import { withConnection } from './connection.js';
import { lockKey } from './locks.js';
import { pendingMigrations } from './migration-files.js';
import { indexVectors } from './vector-index.js';

const OLDEST_POSTGRES = 15;
const INSUFFICIENT_PRIVILEGE = '42501';

// Prisma's own table, so that `prisma migrate status` understands what was applied.
const CREATE_LEDGER = `
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz,
    migration_name varchar(255) NOT NULL, logs text, rolled_back_at timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0
  )`;

/**
 * Applies what is pending, and returns its names. Any number of processes may call it at once. With nothing pending
 * it only reads, so a login that may not migrate can call it too.
 */
export function migrate(databaseUrl: string): Promise<string[]> {
  return withConnection(databaseUrl, async (connection) => {
    await checkServer(connection);
    const applied: string[] = [];
    try {
      for (let name; (name = await applyNext(connection));) applied.push(name);
      await migrateQueue(connection);
      await indexVectors(connection, databaseUrl);
    } catch (cause) {
      if (!(cause instanceof pg.DatabaseError) || cause.code !== INSUFFICIENT_PRIVILEGE) throw cause;
      const advice = 'Migrating needs a login that owns the database and has CREATEROLE.';
      throw new Error(`The login ${connection.user} cannot migrate: ${cause.message}. ${advice}`, { cause });
    }
    return applied;
  });
}

async function checkServer(connection: pg.Client): Promise<void> {
  const { rows } = await connection.query<{ major: number; encoding: string }>(
    `SELECT current_setting('server_version_num')::int / 10000 AS major, current_setting('server_encoding') AS encoding`,
  );
  for (const { major, encoding } of rows) {
    if (major < OLDEST_POSTGRES)
      throw new Error(`Postgres ${major} is too old: ${OLDEST_POSTGRES} or newer is needed.`);
    if (encoding !== 'UTF8') throw new Error(`The database's encoding is ${encoding}. Create it with ENCODING 'UTF8'.`);
  }
}

/** On a failure the caller closes the connection, which rolls back. */
async function applyNext(connection: pg.Client): Promise<string | undefined> {
  await connection.query('BEGIN; SET LOCAL search_path = public');
  await connection.query('SELECT pg_advisory_xact_lock($1)', [lockKey('migrations')]);
  const [next] = await pendingMigrations(connection);
  if (next) {
    await connection.query(CREATE_LEDGER);
    await connection.query(next.sql);
    await connection.query(
      `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
       VALUES (gen_random_uuid(), $1, $2, clock_timestamp(), 1)`,
      [next.checksum, next.name],
    );
  }
  await connection.query('COMMIT');
  return next?.name;
}
