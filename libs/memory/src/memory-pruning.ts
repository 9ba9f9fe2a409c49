import { Injectable } from '@nestjs/common';
import { Members } from '#libs/auth';
import { Clock, type Tx } from '#libs/platform';
import { SearchIndex } from '#libs/search';
import { MemoriesRepository } from './memories.repository.js';
import { MemoryWriter } from './memory-writer.js';

/** What retention deletes of memory. A null `limit` lists all. */
@Injectable()
export class MemoryPruning {
  constructor(
    private readonly memories: MemoriesRepository,
    private readonly writer: MemoryWriter,
    private readonly index: SearchIndex,
    private readonly members: Members,
    private readonly clock: Clock,
  ) {}

  /** Those that a newer one replaced before the cutoff. So never a head. The record of a deletion goes once it is all that is left. */
  listOldVersions(tx: Tx, workspaceId: string, cutoff: Date, limit: number | null): Promise<{ id: string }[]> {
    return tx.sql`
      WITH held AS MATERIALIZED (
        SELECT v.id, v.memory_id, v.change FROM memory_conflicts c JOIN memory_versions v ON v.memory_id = c.memory_id
         WHERE c.head_version_id = v.id OR c.expected_sha256 = v.content_sha256)
      SELECT v.id FROM memory_stores s JOIN memory_versions v ON v.store_id = s.id
       WHERE s.workspace_id = ${workspaceId} AND v.created_at < ${cutoff}
         AND (EXISTS (SELECT FROM memory_versions WHERE memory_id = v.memory_id AND change > v.change AND created_at < ${cutoff})
              OR v.operation = 'deleted' AND NOT EXISTS (SELECT FROM memory_versions WHERE memory_id = v.memory_id AND change < v.change))
         AND NOT EXISTS (SELECT FROM held WHERE memory_id = v.memory_id
                            AND (id = v.id OR change < v.change AND v.redacted_at IS NOT NULL))
       ORDER BY v.change LIMIT ${limit}`;
  }

  /**
   * A history loses versions only from its start, so that no reader takes two for neighbours that were not. One that
   * follows a version which a conflict holds is redacted, and goes when that one does.
   */
  async deleteVersions(tx: Tx, ids: string[]): Promise<string[]> {
    const locked = await tx.sql<{
      id: string;
    }>`SELECT id FROM memory_versions WHERE id = ANY (${ids}) FOR UPDATE SKIP LOCKED`;
    const ours = locked.map(({ id }) => id);
    const deleted = await tx.sql<{ id: string; storeId: string; change: string; operation: string }>`
      DELETE FROM memory_versions v
       WHERE id = ANY (${ours})
         AND NOT EXISTS (SELECT FROM memory_versions WHERE memory_id = v.memory_id AND change < v.change AND id <> ALL (${ours}))
      RETURNING id, store_id, change::text, operation`;
    const redacted = await tx.sql<{ id: string }>`
      UPDATE memory_versions v
         SET path = NULL, content = NULL, content_sha256 = NULL, size_bytes = NULL, redacted_at = ${this.clock.now()}
       WHERE id = ANY (${ours}) AND redacted_at IS NULL
         AND EXISTS (SELECT FROM memory_conflicts c JOIN memory_versions held ON held.memory_id = c.memory_id
                      WHERE c.store_id = v.store_id AND c.memory_id = v.memory_id AND held.change < v.change
                        AND (c.head_version_id = held.id OR c.expected_sha256 = held.content_sha256))
      RETURNING id`;
    const forgotten = deleted.filter(({ operation }) => operation === 'deleted');
    for (const { storeId, change } of forgotten.sort((a, b) => a.storeId.localeCompare(b.storeId))) {
      await tx.sql`UPDATE memory_stores SET forgotten_through = greatest(forgotten_through, ${change}) WHERE id = ${storeId}`;
    }
    return [...deleted, ...redacted].map(({ id }) => id);
  }

  /** Not in an archived store, and not one that a conflict waits on. */
  listExpired(
    tx: Tx,
    workspaceId: string,
    cutoff: Date,
    limit: number | null,
  ): Promise<{ id: string; storeId: string }[]> {
    return tx.sql`
      SELECT m.id, m.store_id FROM memory_stores s JOIN memories m ON m.store_id = s.id
       WHERE s.workspace_id = ${workspaceId} AND s.archived_at IS NULL AND m.expires_at < ${cutoff}
         AND NOT EXISTS (SELECT FROM memory_conflicts c WHERE c.store_id = m.store_id AND c.memory_id = m.id)
       LIMIT ${limit}`;
  }

  /** As any deletion is: its versions stay, and a new one says that retention did it. False if it has changed since. */
  async deleteExpired(tx: Tx, { id, storeId }: { id: string; storeId: string }, cutoff: Date): Promise<boolean> {
    await tx.lock('storePaths', storeId);
    const memory = await this.memories.lock(tx, storeId, id);
    const isNeeded = await tx.prisma.memoryStore.count({
      where: { id: storeId, OR: [{ archivedAt: { not: null } }, { conflicts: { some: { memoryId: id } } }] },
    });
    if (!memory?.expiresAt || memory.expiresAt >= cutoff || isNeeded) return false;
    await this.writer.erase(tx, await this.members.ensureBuiltIn(tx, 'retention'), memory);
    return true;
  }

  /** One of the workspace's stores, with all that it holds. False if there is none left. */
  async deleteAStore(tx: Tx, workspaceId: string): Promise<boolean> {
    const store = await tx.prisma.memoryStore.findFirst({ where: { workspaceId } });
    if (!store) return false;
    await tx.lock('storePaths', store.id);
    await this.index.deleteCollection(tx, store.id);
    await tx.prisma.memoryStore.deleteMany({ where: { id: store.id } });
    return true;
  }
}
