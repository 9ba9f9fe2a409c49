import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type { Actor } from '#libs/auth';
import { MemoryPath, type ReadSnapshot, type Snapshot, type SnapshotGaps } from '#libs/contract';
import { Clock, Database, mapPage, readCursor, toPage, type Tx } from '#libs/platform';
import { past } from '../memories.repository.js';
import { toVersionResource } from '../resources.js';
import { MemoryStores } from '../stores.js';
import type { MemoryVersion } from '../versions.service.js';
import { limitOf } from '../views.js';

const REDACTED_SHOWN = 100;

/** The store's last change at the time, so that every page is of one moment, and the last path that was listed. */
const Cursor = z.tuple([z.int().nonnegative(), MemoryPath]);

interface Moment {
  storeId: string;
  change: number;
  memoryId: string | undefined;
}

/** A store as it was: of each memory, the version that was current. */
@Injectable()
export class Snapshots {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
    private readonly clock: Clock,
  ) {}

  read(actor: Actor, storeId: string, query: ReadSnapshot): Promise<Snapshot> {
    const [given, lastPath] = readCursor(query.page, Cursor) ?? [];
    const at = query.at ? new Date(query.at) : this.clock.now();
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const store = await this.stores.get(tx, actor, storeId);
      const moment = { storeId, change: given ?? (await changeAt(tx, storeId, at)), memoryId: query.memory_id };
      const versions = await listAt(tx, moment, query, lastPath);
      const page = toPage(versions, limitOf(query), ({ path }) => [moment.change, path]);
      const isCertain = at < store.createdAt || (versions.length > 0 && (query.path ?? query.memory_id) !== undefined);
      return {
        ...mapPage(page, (version) => toVersionResource(version, query.view)),
        // After the listing, so that what is pruned or redacted in between is reported.
        gaps: isCertain ? null : await gapsAt(tx, moment),
      };
    });
  }
}

/** Servers' clocks differ, so time only picks a change. The store as of a change is one that really was. */
async function changeAt(tx: Tx, storeId: string, at: Date): Promise<number> {
  const [last] = await tx.sql<{ change: number }>`
    SELECT v.change::float8 FROM memory_versions v
     WHERE store_id = ${storeId} AND created_at <= ${at} ORDER BY v.change DESC LIMIT 1`;
  return last?.change ?? 0;
}

function listAt(
  tx: Tx,
  { storeId, change, memoryId }: Moment,
  query: ReadSnapshot,
  lastPath: string | undefined,
): Promise<MemoryVersion[]> {
  const start = query.path ?? query.path_prefix;
  return tx.sql`
    SELECT v.id, v.store_id, v.memory_id, v.operation, v.path, v.content_sha256, v.size_bytes, v.api_key_id,
           v.session_id, v.created_at, CASE WHEN ${query.view === 'full'} THEN v.content END AS content,
           (SELECT json_build_object('id', id, 'email', email) FROM members WHERE id = v.member_id) AS member
      FROM memory_versions v
     WHERE store_id = ${storeId} AND path >= greatest(${start} COLLATE "C", ${lastPath ? past(lastPath) : start})
       AND path < ${past(start)} AND change <= ${change} AND operation <> 'deleted'
       AND memory_id = coalesce(${memoryId}, memory_id)
       AND change = (SELECT max(change) FROM memory_versions WHERE memory_id = v.memory_id AND change <= ${change})
     ORDER BY path LIMIT ${limitOf(query) + 1}`;
}

async function gapsAt(tx: Tx, moment: Moment): Promise<SnapshotGaps | null> {
  const { storeId, change, memoryId } = moment;
  const [redacted, pruned] = await Promise.all([
    tx.sql<{ memoryId: string }>`
      SELECT memory_id FROM memory_versions v
       WHERE store_id = ${storeId} AND path IS NULL AND change <= ${change} AND operation <> 'deleted'
         AND memory_id = coalesce(${memoryId}, memory_id)
         AND change = (SELECT max(change) FROM memory_versions WHERE memory_id = v.memory_id AND change <= ${change})
       ORDER BY change LIMIT ${REDACTED_SHOWN}`,
    mayBePruned(tx, moment),
  ]);
  return pruned || redacted.length > 0 ? { pruned, redacted_memory_ids: redacted.map((row) => row.memoryId) } : null;
}

/**
 * Retention takes a memory's versions from its oldest on. So one is missing from the moment only if some change up to
 * then is gone (they are numbered without gaps), and a memory's record ends, or begins in mid-life, after it.
 */
async function mayBePruned(tx: Tx, { storeId, change, memoryId }: Moment): Promise<boolean> {
  const stores = await tx.sql`
    SELECT FROM memory_stores s
     WHERE id = ${storeId}
       AND (SELECT count(*) FROM memory_versions WHERE store_id = s.id AND change <= ${change})
           < coalesce((SELECT min(change) - 1 FROM memory_versions WHERE store_id = s.id AND change > ${change}), last_change)
       AND (forgotten_through > ${change} OR EXISTS (
             SELECT FROM memory_versions v
              WHERE store_id = s.id AND change > ${change} AND operation <> 'created'
                AND memory_id = coalesce(${memoryId}, memory_id)
                AND change = (SELECT min(change) FROM memory_versions WHERE memory_id = v.memory_id)))`;
  return stores.length > 0;
}
