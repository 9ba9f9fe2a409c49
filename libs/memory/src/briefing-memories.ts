import { Injectable } from '@nestjs/common';
import { LIMITS, type MemoryTier } from '#libs/contract';
import { Clock, type Tx } from '#libs/platform';
import type { MemoryHead } from './memories.repository.js';
import { Supersessions } from './supersessions.js';

export type BriefingMemory = Pick<
  MemoryHead,
  | 'id'
  | 'storeId'
  | 'versionId'
  | 'path'
  | 'title'
  | 'tier'
  | 'pinned'
  | 'files'
  | 'commit'
  | 'branch'
  | 'sizeBytes'
  | 'updatedAt'
> & {
  /** As stored, with its front matter. Null if it is larger than a whole briefing. */
  content: string | null;
  authorEmail: string;
};

interface Reader {
  branch?: string | null;
  /** When each memory was last read on purpose, by its id. */
  lastReads?: Map<string, Date>;
  limit: number;
}

/** What is under way, how things are done, what is so, what once happened. */
const TIER_POINTS: Record<MemoryTier, number> = { working: 3, procedural: 2, semantic: 1, episodic: 0 };
const POINTS = { project: 1.5, thisBranch: 3, otherBranch: -2, otherBranchsWork: -8, written: 1, read: 3 };
/** The points for a write or a read are halved after this long, and a third after twice as long. */
const FADING_SECONDS = 14 * 24 * 3600;

@Injectable()
export class BriefingMemories {
  constructor(
    private readonly supersessions: Supersessions,
    private readonly clock: Clock,
  ) {}

  /**
   * The memories that a reader most needs, best first: pinned ones, then by points. The first of `storeIds` is the
   * project's. Expired and superseded ones are left out, also of the total.
   */
  async listForBriefing(
    tx: Tx,
    storeIds: string[],
    reader: Reader,
  ): Promise<{ total: number; memories: BriefingMemory[] }> {
    const now = this.clock.now();
    const superseded = [...(await this.supersessions.of(tx, storeIds)).keys()];
    const [total, memories] = await Promise.all([
      count(tx, storeIds, superseded, now),
      listBest(tx, storeIds, superseded, now, reader),
    ]);
    return { total, memories };
  }
}

async function count(tx: Tx, storeIds: string[], superseded: string[], now: Date): Promise<number> {
  const [counted] = await tx.sql<{ total: number | null }>`
    SELECT (sum(memory_count - (SELECT count(*) FROM memories WHERE store_id = s.id AND expires_at <= ${now}))
            - (SELECT count(*) FROM unnest(${superseded}::text[]) old,
                      LATERAL (SELECT expires_at FROM memories WHERE id = old LIMIT 1) m
                WHERE expires_at IS NULL OR expires_at > ${now}))::int AS total
      FROM memory_stores s WHERE id = ANY(${storeIds})`;
  return counted?.total ?? 0;
}

/**
 * Among unread memories of one store, tier and kind of branch, the newest have the most points. So the best are among
 * the newest few of each kind, which come straight from an index, and those that were read. Their limit is a subquery:
 * a planner that sees it, and expects few rows of a kind, reads and sorts them all.
 */
function listBest(
  tx: Tx,
  storeIds: string[],
  superseded: string[],
  now: Date,
  { branch = null, lastReads = new Map(), limit }: Reader,
): Promise<BriefingMemory[]> {
  return tx.sql`
    WITH tiers AS (SELECT * FROM unnest(${Object.keys(TIER_POINTS)}::text[], ${Object.values(TIER_POINTS)}::float8[]) t(tier, points)),
    reads AS (SELECT * FROM unnest(${[...lastReads.keys()]}::text[], ${[...lastReads.values()]}::timestamptz[]) r(id, read_at)),
    standing AS NOT MATERIALIZED (
      SELECT id, store_id, version_id, path, title, tier, pinned, files, commit, branch, size_bytes, updated_at FROM memories
       WHERE (expires_at IS NULL OR expires_at > ${now}) AND id NOT IN (SELECT unnest(${superseded}::text[]))),
    candidates AS (
      SELECT m.* FROM unnest(${storeIds}::text[]) store, tiers t, (VALUES (true), (false)) p(pinned), LATERAL (
        (SELECT * FROM standing WHERE store_id = store AND tier = t.tier AND pinned = p.pinned AND branch = ${branch}
          ORDER BY updated_at DESC LIMIT (SELECT ${limit}::int))
        UNION ALL
        (SELECT * FROM standing WHERE store_id = store AND tier = t.tier AND pinned = p.pinned AND branch IS NULL
          ORDER BY updated_at DESC LIMIT (SELECT ${limit}::int))
        UNION ALL
        (SELECT * FROM standing WHERE store_id = store AND tier = t.tier AND pinned = p.pinned AND branch <> ${branch ?? ''}
          ORDER BY updated_at DESC LIMIT (SELECT ${limit}::int))) m
      UNION
      SELECT m.* FROM reads r, LATERAL (SELECT * FROM standing WHERE id = r.id LIMIT 1) m WHERE store_id = ANY(${storeIds})),
    best AS (
      SELECT m.*, t.points
             + CASE WHEN store_id = ${storeIds[0]} THEN ${POINTS.project}::float8 ELSE 0 END
             + CASE WHEN branch IS NULL THEN 0
                    WHEN branch = ${branch} THEN ${POINTS.thisBranch}::float8
                    WHEN tier = 'working' THEN ${POINTS.otherBranchsWork}::float8
                    ELSE ${POINTS.otherBranch}::float8 END
             + ${POINTS.written}::float8 / (1 + abs(date_part('epoch', ${now}::timestamptz - updated_at)) / ${FADING_SECONDS})
             + coalesce(${POINTS.read}::float8 / (1 + abs(date_part('epoch', ${now}::timestamptz - read_at)) / ${FADING_SECONDS}), 0)
             AS points
        FROM candidates m JOIN tiers t USING (tier) LEFT JOIN reads USING (id)
       ORDER BY pinned DESC, points DESC, path, id LIMIT ${limit})
    SELECT m.id, m.store_id, m.version_id, m.path, m.title, m.tier, m.pinned, m.files, m.commit, m.branch, m.size_bytes,
           m.updated_at, v.*
      FROM best m, LATERAL (
        SELECT CASE WHEN size_bytes <= ${LIMITS.briefingBytes} THEN content END AS content,
               (SELECT email FROM members WHERE id = member_id) AS author_email
          FROM memory_versions WHERE id = m.version_id LIMIT 1) v
     ORDER BY pinned DESC, points DESC, path, id`;
}
