import { Injectable } from '@nestjs/common';
import { LIMITS, type MemoryTier } from '#libs/contract';
import { Clock, type Tx } from '#libs/platform';
import type { MemoryHead } from './memories.repository.js';

export type BriefingMemory = Pick<
  MemoryHead,
  'id' | 'storeId' | 'path' | 'title' | 'tier' | 'pinned' | 'branch' | 'sizeBytes' | 'updatedAt'
> & {
  /** As stored, with its front matter. Null if it is larger than a whole briefing. */
  content: string | null;
  authorEmail: string;
};

/** What is under way, how things are done, what is so, what once happened. */
const TIER_ORDER: MemoryTier[] = ['working', 'procedural', 'semantic', 'episodic'];

@Injectable()
export class BriefingMemories {
  constructor(private readonly clock: Clock) {}

  /**
   * The unexpired memories that a session on `branch` most needs, best first: pinned ones; then by tier, branch (this
   * one, none, another), the order of `storeIds`, and recency. Another branch's working notes come after every tier.
   */
  async listForBriefing(
    tx: Tx,
    storeIds: string[],
    { branch = null, limit }: { branch?: string | null; limit: number },
  ): Promise<{ total: number; memories: BriefingMemory[] }> {
    const now = this.clock.now();
    const [[counted], memories] = await Promise.all([
      tx.sql<{ total: number | null }>`
        SELECT sum(memory_count - (SELECT count(*) FROM memories WHERE store_id = s.id AND expires_at <= ${now}))::int AS total
          FROM memory_stores s WHERE id = ANY(${storeIds})`,
      // Each rank's newest few come straight from an index, so the cost does not grow with the store. Their limit is a
      // subquery: a planner that sees it, and expects few rows of a rank, reads and sorts them all.
      tx.sql<BriefingMemory>`
        SELECT m.id, m.store_id, m.path, m.title, m.tier, m.pinned, m.branch, m.size_bytes, m.updated_at, v.*
          FROM (
            SELECT m.*, row_number() OVER (
                     ORDER BY m.pinned DESC, m.tier = 'working' AND m.distance = 2, t.rank, m.distance, s.rank,
                              m.updated_at DESC, m.path) AS place
              FROM unnest(${storeIds}::text[]) WITH ORDINALITY s(id, rank),
                   unnest(${TIER_ORDER}::text[]) WITH ORDINALITY t(tier, rank),
                   (VALUES (true), (false)) p(pinned),
                   LATERAL (
                     (SELECT *, 0 AS distance FROM memories
                       WHERE store_id = s.id AND tier = t.tier AND pinned = p.pinned AND branch = ${branch}
                         AND (expires_at IS NULL OR expires_at > ${now})
                       ORDER BY updated_at DESC LIMIT (SELECT ${limit}::int))
                     UNION ALL
                     (SELECT *, 1 FROM memories
                       WHERE store_id = s.id AND tier = t.tier AND pinned = p.pinned AND branch IS NULL
                         AND (expires_at IS NULL OR expires_at > ${now})
                       ORDER BY updated_at DESC LIMIT (SELECT ${limit}::int))
                     UNION ALL
                     (SELECT *, 2 FROM memories
                       WHERE store_id = s.id AND tier = t.tier AND pinned = p.pinned AND branch <> ${branch ?? ''}
                         AND (expires_at IS NULL OR expires_at > ${now})
                       ORDER BY updated_at DESC LIMIT (SELECT ${limit}::int))) m
             ORDER BY place LIMIT ${limit}) m,
               LATERAL (
                 SELECT CASE WHEN size_bytes <= ${LIMITS.briefingBytes} THEN content END AS content,
                        (SELECT email FROM members WHERE id = member_id) AS author_email
                   FROM memory_versions WHERE id = m.version_id LIMIT 1) v
         ORDER BY m.place`,
    ]);
    return { total: counted?.total ?? 0, memories };
  }
}
