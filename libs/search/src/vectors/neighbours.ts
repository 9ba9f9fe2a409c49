// Finds how far signatures lie from a query's: by reading them all or, in a large collection, by pgvector's index.
import type { Tx } from '#libs/platform';

/** Pieces that pgvector is asked for. */
const NEAREST = 400;
const ENTRY_BYTES = 6;

export interface Probe {
  collectionKey: string;
  modelKey: string;
  signature: string;
}

/** A document comes once for each of its pieces. The distance is in bits. */
export type Visit = (number: number, distance: number) => void;

/** `migrate` makes the index where it finds the extension. */
export async function hasVectorIndex(tx: Tx): Promise<boolean> {
  const found = await tx.sql`
    SELECT FROM pg_index WHERE indexrelid = to_regclass('search_vectors_nearest') AND indisvalid
       AND to_regoperator('<~>(bit, bit)') IS NOT NULL`;
  return found.length > 0;
}

/** With `newest`, of only so many documents. */
export async function scan(tx: Tx, probe: Probe, visit: Visit, newest?: number): Promise<void> {
  const [row] = await tx.sql<{ list: Buffer | null }>`
    SELECT string_agg(int4send(number) || int2send(bit_count(signature # ${probe.signature}::varbit)::int2), '') AS list
      FROM search_vectors
     WHERE collection_key = ${probe.collectionKey} AND model_key = ${probe.modelKey}
       AND number > coalesce((SELECT number FROM search_documents
                               WHERE collection_key = ${probe.collectionKey} AND ${newest !== undefined}
                               ORDER BY number DESC OFFSET ${newest ?? 0} LIMIT 1), -1)`;
  const list = row?.list ?? Buffer.of();
  for (let at = 0; at < list.length; at += ENTRY_BYTES) visit(list.readInt32BE(at), list.readInt16BE(at + 4));
}

/**
 * One index serves every tenant, and row-level security filters what it gives, so it goes on until it has enough. False
 * if it gave up before that.
 */
export async function askIndex(tx: Tx, probe: Probe, visit: Visit): Promise<boolean> {
  const [, rows] = await Promise.all([
    tx.sql`
      SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('hnsw.ef_search', ${String(NEAREST)}, true),
             set_config('enable_sort', 'off', true)`,
    tx.sql<{ number: number; distance: number }>`
      SELECT number, signature <~> ${probe.signature}::bit(1024) AS distance FROM search_vectors
       WHERE collection_key = ${probe.collectionKey} AND model_key = ${probe.modelKey}
       ORDER BY distance LIMIT ${NEAREST}`,
    tx.sql`SET LOCAL enable_sort TO DEFAULT`,
  ]);
  for (const { number, distance } of rows) visit(number, distance);
  return rows.length === NEAREST;
}
