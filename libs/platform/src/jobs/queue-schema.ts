import { LATEST_SCHEMA_VERSION, runMigrations } from 'bullmq';
import type pg from 'pg';
import { lockKey } from '../database/locks.js';

/** Sets up BullMQ's own schema, also where Redis is used, so that an installation can switch either way. */
export async function migrateQueue(connection: pg.Client): Promise<void> {
  if (await isReady(connection)) return;
  await runMigrations(connection);

  const { rows } = await connection.query<{ role: string }>('SELECT quote_ident(app_role) AS role FROM installation');
  for (const { role } of rows) {
    // One query is one transaction. CREATE is needed because BullMQ makes a sequence for each queue as it runs.
    await connection.query(`
      SELECT pg_advisory_xact_lock('${lockKey('migrations')}'::bigint);
      GRANT USAGE, CREATE ON SCHEMA bullmq TO ${role};
      GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA bullmq TO ${role};
      GRANT USAGE, SELECT, UPDATE ON ALL SEQUENCES IN SCHEMA bullmq TO ${role};
      COMMENT ON SCHEMA bullmq IS '${READY}'`);
  }
}

/** Written last, so that a crash between BullMQ's migrations and our grants is mended by the next start. */
const READY = `Job queue, schema version ${LATEST_SCHEMA_VERSION}`;

async function isReady(connection: pg.Client): Promise<boolean> {
  const marked = await connection.query(
    `SELECT WHERE obj_description(to_regnamespace('bullmq'), 'pg_namespace') = $1`,
    [READY],
  );
  return marked.rowCount === 1;
}
