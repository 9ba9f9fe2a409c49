import { Injectable } from '@nestjs/common';
import type { ReceiptVia } from '#libs/contract';
import { Clock, type Tx } from '#libs/platform';

export interface Recipient {
  sessionId: string;
  ownerId: string;
  versionId: string;
  via: ReceiptVia;
  firstAt: Date;
}

/** How many of a member's latest reads in one store have a say in a briefing. */
const READS_CONSIDERED = 100;

/** Which versions of memories each session was given. It checks nobody's rights. */
@Injectable()
export class Receipts {
  constructor(private readonly clock: Clock) {}

  /** Notes nothing for a session that has been deleted meanwhile. Rows go in one order, so two calls cannot deadlock. */
  async record(tx: Tx, sessionId: string, via: ReceiptVia, versionIds: string[]): Promise<void> {
    if (versionIds.length === 0) return;
    const now = this.clock.now();
    await tx.sql`
      INSERT INTO memory_receipts (session_id, version_id, via, memory_id, store_id, owner_id, first_at, last_at)
      SELECT s.id, v.id, ${via}, v.memory_id, v.store_id, s.owner_id, ${now}, ${now}
        FROM (SELECT id, owner_id FROM sessions WHERE id = ${sessionId} FOR KEY SHARE) s,
             unnest(${[...new Set(versionIds)]}::text[]) wanted,
             LATERAL (SELECT id, memory_id, store_id FROM memory_versions WHERE id = wanted LIMIT 1) v
       ORDER BY v.id
      ON CONFLICT (tenant_id, session_id, version_id, via) DO UPDATE SET last_at = excluded.last_at`;
  }

  /** Every session that was given one of these versions, private ones too. The earliest first. */
  recipientsOf(tx: Tx, versionIds: string[]): Promise<Recipient[]> {
    return tx.sql`
      SELECT r.session_id, r.owner_id, r.version_id, r.via, r.first_at
        FROM memory_versions v JOIN memory_receipts r ON r.memory_id = v.memory_id AND r.version_id = v.id
       WHERE v.id = ANY(${versionIds}) ORDER BY r.first_at, r.session_id`;
  }

  /**
   * When the member's own sessions last chose to read each memory. What they were merely shown does not count, or a
   * ranking would feed itself. Nor do colleagues' reads, which would show what their private sessions are about.
   */
  async lastReads(tx: Tx, ownerId: string, storeIds: string[]): Promise<Map<string, Date>> {
    const reads = await tx.sql<{ memoryId: string; at: Date }>`
      SELECT memory_id, max(last_at) AS at FROM unnest(${storeIds}::text[]) store, LATERAL (
        SELECT memory_id, last_at FROM memory_receipts
         WHERE owner_id = ${ownerId} AND store_id = store AND via = 'read_memory'
         ORDER BY last_at DESC LIMIT (SELECT ${READS_CONSIDERED}::int)) latest
       GROUP BY memory_id`;
    return new Map(reads.map(({ memoryId, at }) => [memoryId, at]));
  }
}
