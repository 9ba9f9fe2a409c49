import type pg from 'pg';
import { lockKey } from './locks.js';

// Before 0.8, a scan of the index cannot go on past rows that row-level security hides.
const IS_WANTED = `
  SELECT FROM pg_extension, pg_class
   WHERE extname = 'vector' AND string_to_array(extversion, '.')::int[] >= '{0,8}' AND to_regoperator('<~>(bit, bit)') IS NOT NULL
     AND pg_class.oid = to_regclass('search_vectors') AND pg_has_role(relowner, 'USAGE')
     AND NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = to_regclass('search_vectors_nearest') AND indisvalid)`;

/**
 * Indexes the embeddings once an operator has created pgvector's extension. That may be at any time, so it is no
 * migration. Writers are not held up, nor is a process that finds another at it. The lock goes with the connection.
 */
export async function indexVectors(connection: pg.Client): Promise<void> {
  const isWanted = async (): Promise<boolean> => (await connection.query(IS_WANTED)).rows.length > 0;
  if (!(await isWanted())) return;
  const key = lockKey('migrations', '', 'vectors');
  const { rows: locked } = await connection.query('SELECT WHERE pg_try_advisory_lock($1)', [key]);
  if (locked.length === 0 || !(await isWanted())) return;
  // A build that was cut short leaves an invalid one.
  await connection.query('DROP INDEX CONCURRENTLY IF EXISTS search_vectors_nearest');
  await connection.query(
    'CREATE INDEX CONCURRENTLY search_vectors_nearest ON search_vectors USING hnsw (signature bit_hamming_ops)',
  );
}
