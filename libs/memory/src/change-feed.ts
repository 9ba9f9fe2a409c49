import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { z } from 'zod';
import { AccessWatch, can, type Actor } from '#libs/auth';
import { LIMITS, type Changes, type ListChanges, type MemoryChange } from '#libs/contract';
import { AppError, Database, notFound, Notifier, readCursor, writeCursor, type Tx } from '#libs/platform';

/** Well under a body's limit, with room for JSON's escapes. */
const PAGE_BYTES = LIMITS.bodyBytes / 2;

/**
 * The last change that was seen; the end of its version's id, by which a restored database is told from the one that
 * gave the cursor; and the change at which the reader began, before which no deletion concerns it.
 */
const Cursor = z.tuple([z.int().nonnegative(), z.string().max(8), z.int().nonnegative()]);
type Cursor = z.infer<typeof Cursor>;

interface Row {
  change: number;
  entry: MemoryChange | null;
}

interface Standing {
  lastChange: number;
  forgottenThrough: number;
  isArchived: boolean;
  seenId: string | null;
}

/** Changes are numbered under their store's row lock, so they commit in order and a cursor cannot skip one. */
@Injectable()
export class ChangeFeed implements OnModuleDestroy {
  private readonly waiting = new Set<AbortController>();

  constructor(
    private readonly db: Database,
    private readonly notifier: Notifier,
    private readonly access: AccessWatch,
  ) {}

  onModuleDestroy(): void {
    for (const wait of this.waiting) wait.abort();
  }

  /** `gone` aborts when the reader has left. */
  async read(actor: Actor, storeId: string, query: ListChanges, gone: AbortController): Promise<Changes> {
    const watch = this.notifier.watch(actor.tenantId, storeId, gone.signal);
    const stopWatching = this.access.watch(actor, () => gone.abort());
    this.waiting.add(gone);
    try {
      const changes = await this.db.inTenant(actor.tenantId, (tx) => readPage(tx, actor, storeId, query));
      if (changes.data.length > 0 || query.wait === 0) return changes;
      await watch.changedWithin(query.wait * 1000);
      return await this.db.inTenant(actor.tenantId, async (tx) => {
        await this.access.demandStillHeld(tx, actor);
        return readPage(tx, actor, storeId, { ...query, cursor: changes.cursor });
      });
    } finally {
      this.waiting.delete(gone);
      stopWatching();
      watch.stop();
    }
  }
}

async function readPage(tx: Tx, actor: Actor, storeId: string, query: ListChanges): Promise<Changes> {
  const given = readCursor(query.page ?? query.cursor, Cursor, query.page ? 'page' : 'cursor');
  const standingOf = async (): Promise<Standing> => {
    const [store] = await tx.sql<Standing>`
      SELECT last_change::float8, forgotten_through::float8, archived_at IS NOT NULL AS is_archived,
             (SELECT id FROM memory_versions WHERE store_id = s.id AND change = ${given?.[0] ?? 0}) AS seen_id
        FROM memory_stores s WHERE id = ${storeId} AND workspace_id = ANY (${actor.workspaceIds})`;
    if (!store) throw notFound('Memory store');
    return store;
  };
  const [seen, mark, floor]: Cursor = given ?? [0, '', (await standingOf()).lastChange];
  // The standing is read after the entries, so that a deletion which was forgotten in between is not missed.
  const [entries, store] = await Promise.all([listEntries(tx, storeId, seen, floor, query), standingOf()]);
  const isOurs = Math.max(seen, floor) <= store.lastChange && (store.seenId?.endsWith(mark) ?? true);
  if (!isOurs || Math.max(seen, floor) < store.forgottenThrough) throw new AppError('cursor_expired');

  const shown = entries.flatMap(({ change, entry }) => (entry ? { change, entry } : [])).slice(0, query.limit);
  const last = shown.at(-1);
  const cursor = writeCursor(last ? [last.change, last.entry.memory_version_id.slice(-8), floor] : [seen, mark, floor]);
  return {
    data: shown.map(({ entry }) => ({ ...entry, created_at: new Date(entry.created_at).toISOString() })),
    cursor,
    next_page: entries.length > shown.length ? cursor : null,
    read_only: store.isArchived || !can(actor, 'memory.write') || actor.grant?.work?.stores[storeId] === 'read_only',
  };
}

/** One statement, so one moment. Those that do not fit the page's bytes are null, and their text is never read. */
function listEntries(
  tx: Tx,
  storeId: string,
  seen: number,
  floor: number,
  { view, limit }: ListChanges,
): Promise<Row[]> {
  const isFull = view === 'full';
  return tx.sql<Row>`
    SELECT v.change::float8,
           CASE WHEN NOT ${isFull} OR coalesce(sum(v.size_bytes) OVER (ORDER BY v.change), 0) <= ${PAGE_BYTES} THEN
             json_build_object(
               'type', 'memory_change', 'memory_id', v.memory_id, 'memory_version_id', v.id,
               'operation', v.operation, 'path', v.path, 'content', CASE WHEN ${isFull} THEN v.content END,
               'content_sha256', v.content_sha256, 'content_size_bytes', v.size_bytes, 'created_at', v.created_at,
               'author', (SELECT json_build_object('id', id, 'email', email) FROM members WHERE id = v.member_id))
           END AS entry
      FROM (SELECT * FROM memory_versions v
             WHERE store_id = ${storeId} AND change > ${seen} AND (operation <> 'deleted' OR change > ${floor})
               AND change = (SELECT max(change) FROM memory_versions WHERE memory_id = v.memory_id)
             ORDER BY change LIMIT ${limit + 1}) v
     ORDER BY v.change`;
}
