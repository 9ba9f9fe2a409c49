// BullMQ's Postgres backend sets its role and schema for a whole connection, and waits with LISTEN. A pooler allows neither.
import { setTimeout as sleep } from 'node:timers/promises';
import { createPostgresBackend } from 'bullmq';
import pg from 'pg';
import { connectionOptions } from '../database/connection.js';

const POLL_MS = 200;
const SET_SCOPE = `SELECT set_config('role', $1, true), set_config('search_path', 'bullmq', true)`;

/** Runs each query in a transaction of its own, which has the settings. */
export function scopedPool(url: string, role: string): pg.Pool {
  const pool = new pg.Pool({ ...connectionOptions(url), max: 5, pipeline: true });
  const query = async (text: string, values?: unknown[]): Promise<pg.QueryResult> => {
    const connection = await pool.connect();
    let failed = true;
    try {
      const [, , result] = await Promise.all([
        connection.query('BEGIN'),
        connection.query(SET_SCOPE, [role]),
        connection.query(text, values),
        connection.query('COMMIT'),
      ]);
      failed = false;
      return result;
    } finally {
      connection.release(failed);
    }
  };
  return Object.assign(pool, { query });
}

export const createPollingBackend: typeof createPostgresBackend = (name, options) =>
  Object.assign(createPostgresBackend(name, options), { waitForJob: () => sleep(POLL_MS, null) });
