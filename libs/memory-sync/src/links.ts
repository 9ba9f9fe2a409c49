import { Injectable } from '@nestjs/common';
import { Clock, Outbox, type Prisma, type Tx } from '#libs/platform';
import type { Link } from './link.js';

/** A link that is not paused is always owed a job, which moves itself on if it comes too early. */
@Injectable()
export class Links {
  constructor(
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  /** For all of the tenant's links, and held only for a moment: it orders leases, and requests for a run. */
  lock(tx: Tx): Promise<void> {
    return tx.lock('links', '');
  }

  async list(tx: Tx, where: Prisma.MemoryLinkWhereInput): Promise<Link[]> {
    const rows: unknown[] = await tx.prisma.memoryLink.findMany({
      where,
      omit: { state: true },
      orderBy: { createdAt: 'asc' },
    });
    return rows as Link[];
  }

  async update(tx: Tx, id: string, data: Prisma.MemoryLinkUpdateManyMutationInput): Promise<void> {
    await tx.prisma.memoryLink.updateMany({ where: { id }, data });
  }

  wake(tx: Tx, id: string, at: Date): Promise<void> {
    return this.outbox.schedule(tx, 'link.sync', id, at);
  }

  /** Under the lock. If a run is under way, another follows it. */
  async requestRun(tx: Tx, id: string, data: Prisma.MemoryLinkUpdateManyMutationInput = {}): Promise<void> {
    const now = this.clock.now();
    await this.update(tx, id, { ...data, nextRunAt: now });
    await this.wake(tx, id, now);
  }

  /** Has what a session wrote pushed now, and not at each link's own time. */
  async flushFor(tx: Tx, sessionId: string): Promise<void> {
    const behind = await tx.sql<{ id: string }>`
      SELECT id FROM memory_links l
       WHERE settings ->> 'kind' = 'git' AND NOT paused
         AND EXISTS (SELECT FROM memory_versions
                      WHERE store_id = l.store_id AND change > l.synced_change AND session_id = ${sessionId})`;
    if (behind.length > 0) await this.lock(tx);
    for (const { id } of behind) await this.requestRun(tx, id, { flushSessionId: sessionId });
  }

  async countPending(tx: Tx, id: string): Promise<number> {
    const [pending] = await tx.sql<{ count: number }>`
      SELECT held_changes + (SELECT count(DISTINCT memory_id)::int FROM memory_versions
                              WHERE store_id = l.store_id AND change > l.synced_change) AS count
        FROM memory_links l WHERE id = ${id} AND settings ->> 'kind' = 'git'`;
    return pending?.count ?? 0;
  }
}
