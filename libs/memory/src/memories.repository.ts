import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { MemoryPath, MemoryPathPrefix, type ListMemories, type MemoryTier, type Page } from '#libs/contract';
import { readCursor, toPage, type Reader, type Row, type Tx } from '#libs/platform';
import { limitOf } from './views.js';

export type MemoryHead = Omit<Row.Memory, 'tenantId' | 'tier'> & { tier: MemoryTier };
export type Memory = MemoryHead & { content: string };

/** A memory, with its content only in the full view, or a folder that stands for those below the depth asked for. */
export type ListedMemory = (MemoryHead & { content: string | null }) | { id: null; path: string };

const Cursor = z.union([MemoryPath, MemoryPathPrefix]);

/** The first text after a memory's path or, for a folder, after all that is in it. In bytes, `0` follows `/`. */
export const past = (path: string): string => (path.endsWith('/') ? `${path.slice(0, -1)}0` : `${path}\x01`);

/** A memory by its path, or by its id in any store that the caller can see, or only in the one named. */
export type MemoryRef = { storeId: string; path: string } | { storeId?: string; id: string };

@Injectable()
export class MemoriesRepository {
  async findById(tx: Reader, id: string): Promise<Memory | undefined> {
    const [memory] = await tx.sql<Memory>`
      SELECT m.*, (SELECT content FROM memory_versions WHERE id = m.version_id) FROM memories m WHERE id = ${id}`;
    return memory;
  }

  findHeads(tx: Tx, ids: string[]): Promise<(MemoryHead & { projectId: string | null })[]> {
    return tx.sql`
      SELECT m.*, (SELECT project_id FROM memory_stores WHERE id = m.store_id)
        FROM unnest(${ids}::text[]) wanted, LATERAL (SELECT * FROM memories WHERE id = wanted LIMIT 1) m`;
  }

  async findByPath(tx: Reader, storeId: string, path: string): Promise<Memory | undefined> {
    const [memory] = await tx.sql<Memory>`
      SELECT m.*, (SELECT content FROM memory_versions WHERE id = m.version_id)
        FROM memories m WHERE store_id = ${storeId} AND path = ${path}`;
    return memory;
  }

  async lock(tx: Tx, storeId: string, id: string): Promise<Memory | undefined> {
    // Two statements: one that waited for the lock would not see the version that its holder wrote.
    const [locked, memory] = await Promise.all([
      tx.sql`SELECT FROM memories WHERE id = ${id} AND store_id = ${storeId} FOR NO KEY UPDATE`,
      this.findById(tx, id),
    ]);
    return locked.length > 0 ? memory : undefined;
  }

  /** A memory other than `exceptIds` that is at the path, above it or below it. */
  async findInTheWay(tx: Tx, storeId: string, path: string, exceptIds: string[] = []): Promise<MemoryHead | undefined> {
    const segments = path.split('/');
    const atOrAbove = segments.slice(1).map((_, index) => segments.slice(0, index + 2).join('/'));
    const [memory] = await tx.sql<MemoryHead>`
      (SELECT m.* FROM unnest(${atOrAbove}::text[]) p(path),
              LATERAL (SELECT * FROM memories WHERE store_id = ${storeId} AND path = p.path LIMIT 1) m
        WHERE m.id <> ALL (${exceptIds}))
      UNION ALL
      (SELECT * FROM memories
        WHERE store_id = ${storeId} AND path > ${`${path}/`} AND path < ${past(`${path}/`)} AND id <> ALL (${exceptIds})
        ORDER BY path LIMIT 1)
      LIMIT 1`;
    return memory;
  }

  /** In the byte order of paths. */
  async list(tx: Tx, storeId: string, query: ListMemories): Promise<Page<ListedMemory>> {
    const limit = limitOf(query);
    const last = readCursor(query.page, Cursor);
    const start = query.path ?? query.path_prefix;
    const range = { storeId, start, from: last ? past(last) : start, before: past(start), rows: limit + 1 };
    const full = query.view === 'full';
    const rows =
      query.depth === 0 || query.path
        ? await listRange(tx, range, full)
        : await listFolded(tx, range, full, start.split('/').length - 2 + query.depth);
    return toPage(rows, limit, ({ path }) => path);
  }
}

interface PathRange {
  storeId: string;
  start: string;
  from: string;
  before: string;
  rows: number;
}

function listRange(tx: Tx, { storeId, start, from, before, rows }: PathRange, full: boolean): Promise<ListedMemory[]> {
  return tx.sql`
    SELECT m.*, CASE WHEN ${full} THEN (SELECT content FROM memory_versions WHERE id = m.version_id) END AS content
      FROM memories m
     WHERE store_id = ${storeId} AND path >= greatest(${start} COLLATE "C", ${from}) AND path < ${before}
     ORDER BY path LIMIT ${rows}`;
}

/** Steps through the index from one item to the next, so a folder costs the same however much is in it. */
async function listFolded(tx: Tx, range: PathRange, full: boolean, segments: number): Promise<ListedMemory[]> {
  const rows = await tx.sql<ListedMemory & { folder: string | null }>`
    WITH RECURSIVE walk(step, id, folder, next) AS (
      SELECT 0, NULL::text, NULL::text COLLATE "C", greatest(${range.start} COLLATE "C", ${range.from})
      UNION ALL
      SELECT step + 1, item.id, item.folder, coalesce(left(item.folder, -1) || '0', item.path || chr(1))
        FROM walk, LATERAL (
          SELECT id, path, substring(path FROM ${`^(?:/[^/]+){${segments}}/`}) AS folder FROM memories
           WHERE store_id = ${range.storeId} AND path >= walk.next AND path < ${range.before}
           ORDER BY path LIMIT 1) item
       WHERE step < ${range.rows})
    SELECT m.*, walk.folder,
           CASE WHEN ${full} THEN (SELECT content FROM memory_versions WHERE id = m.version_id) END AS content
      FROM walk LEFT JOIN LATERAL (SELECT * FROM memories WHERE id = walk.id AND walk.folder IS NULL LIMIT 1) m ON true
     WHERE step > 0 ORDER BY step`;
  return rows.map((row) => (row.folder ? { id: null, path: row.folder } : row));
}
