import type pg from 'pg';
import { withConnection } from './connection.js';
import { lockKey } from './locks.js';

// Before 0.8, a scan of the index cannot go on past rows that row-level security hides.
const IS_WANTED = `
  SELECT FROM pg_extension, pg_class
   WHERE extname = 'vector' AND string_to_array(extversion, '.')::int[] >= '{0,8}' AND to_regoperator('<~>(bit, bit)') IS NOT NULL
     AND pg_class.oid = to_regclass('search_vectors') AND pg_has_role(relowner, 'USAGE')
     AND NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass('search_vectors_nearest') AND indisvalid)`;

/**
 * Indexes the embeddings once an operator has created pgvector's extension. That may be at any time, so it is no
 * migration. Writers are not held up, nor is a process that finds another at it.
 */
export async function indexVectors(connection: pg.Client, databaseUrl: string): Promise<void> {
  const isWanted = async (): Promise<boolean> => (await connection.query(IS_WANTED)).rows.length > 0;
  if (!(await isWanted())) return;
  // The build cannot run in a transaction, and a lock outside one would stay behind in a pooler. So another holds it.
  await withConnection(databaseUrl, async (holder) => {
    await holder.query('BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0');
    // A query with parameters would keep its snapshot, for which the build would wait.
    const key = lockKey('migrations', '', 'vectors');
    const { rows: locked } = await holder.query(`SELECT WHERE pg_try_advisory_xact_lock('${key}'::bigint)`);
    if (locked.length === 0 || !(await isWanted())) return;
    // A build that was cut short leaves an invalid one.
    await connection.query('DROP INDEX CONCURRENTLY IF EXISTS search_vectors_nearest');
    await connection.query(
      'CREATE INDEX CONCURRENTLY search_vectors_nearest ON search_vectors USING hnsw (signature bit_hamming_ops)',
    );
  });
}
