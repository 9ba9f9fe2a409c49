import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { AccessWatch, WorkTokens, type Actor } from '#libs/auth';
import { LIMITS, type PollWork, type Work, type WorkStats } from '#libs/contract';
import { after, Clock, Database, Notifier, sha256, type Tx } from '#libs/platform';
import { Environments, type Environment } from './environments.js';
import { toWorkResource, WorkItems, type WorkItem } from './work-items.js';

const RECLAIM_MS = 5000;
/** No hint says that an item's delay is over, or that it may be offered again. */
const LOOK_AGAIN_MS = 1000;
export const POLLER_SEEN_MS = 30_000;

/** Offers queued items to runners. A poll that waits holds no connection. */
@Injectable()
export class Polls implements OnModuleDestroy {
  private readonly waiting = new Set<AbortController>();

  constructor(
    private readonly db: Database,
    private readonly environments: Environments,
    private readonly items: WorkItems,
    private readonly tokens: WorkTokens,
    private readonly callers: AccessWatch,
    private readonly notifier: Notifier,
    private readonly clock: Clock,
  ) {}

  onModuleDestroy(): void {
    for (const poll of this.waiting) poll.abort();
  }

  async poll(
    actor: Actor,
    name: string,
    query: PollWork & { workerId?: string },
    gone: AbortController,
  ): Promise<Work | null> {
    const deadline = performance.now() + (query.block_ms ?? 0);
    const environment = await this.db.inTenant(actor.tenantId, async (tx) => {
      const found = await this.environments.getToServe(tx, actor, name);
      if (query.workerId) await this.noteSeen(tx, found.id, query.workerId, query.runner_id);
      return found;
    });
    this.waiting.add(gone);
    try {
      while (!gone.signal.aborted) {
        const watch = this.notifier.watch(actor.tenantId, environment.id, gone.signal);
        try {
          const offer = await this.db.inTenant(actor.tenantId, (tx) => this.offer(tx, actor, environment, query));
          const leftMs = deadline - performance.now();
          if (offer || leftMs <= 0) return offer;
          await watch.changedWithin(Math.min(leftMs, LOOK_AGAIN_MS));
        } finally {
          watch.stop();
        }
      }
      return null;
    } finally {
      this.waiting.delete(gone);
    }
  }

  stats(actor: Actor, name: string): Promise<WorkStats> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const { id: environmentId } = await this.environments.get(tx, actor, name);
      const queued = { environmentId, state: 'queued' };
      const { _count: count, _min: oldest } = await tx.prisma.workItem.aggregate({
        where: queued,
        _count: { id: true, polledAt: true },
        _min: { createdAt: true },
      });
      const seenAt = { gt: after(this.clock.now(), -POLLER_SEEN_MS) };
      return {
        type: 'work_queue_stats',
        depth: count.id - count.polledAt,
        pending: count.polledAt,
        oldest_queued_at: oldest.createdAt?.toISOString() ?? null,
        workers_polling: await tx.prisma.poller.count({ where: { environmentId, seenAt } }),
      };
    });
  }

  private async offer(tx: Tx, actor: Actor, environment: Environment, query: PollWork): Promise<Work | null> {
    const now = this.clock.now();
    const [item] = await tx.sql<WorkItem>`
      SELECT * FROM work_items
       WHERE environment_id = ${environment.id} AND state = 'queued' AND available_at <= ${now}
         AND runner_id IS NOT DISTINCT FROM ${query.runner_id ?? null}::text
         AND (polled_at IS NULL OR polled_at <= ${after(now, -(query.reclaim_older_than_ms ?? RECLAIM_MS))})
       ORDER BY created_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED`;
    if (!item) return null;
    // Either may have changed while the poll waited.
    await this.callers.demandStillHeld(tx, actor);
    await this.environments.getToServe(tx, actor, environment.id);

    await this.tokens.withdraw(tx, item.tokenId);
    const token = await this.tokens.issue(
      tx,
      { memberId: item.ownerId, workspaceId: environment.workspaceId },
      {
        environmentId: environment.id,
        work: { id: item.id, sessionId: item.sessionId, stores: item.stores, stage: 'held' },
      },
    );
    return toWorkResource(await this.items.save(tx, { ...item, tokenId: token.id, polledAt: now }), token.secret);
  }

  private async noteSeen(tx: Tx, environmentId: string, workerId: string, runnerId?: string): Promise<void> {
    const names = await tx.masked({ worker: workerId.slice(0, LIMITS.name), runner: runnerId ?? null });
    const now = this.clock.now();
    await tx.sql`
      INSERT INTO pollers (environment_id, worker_sha256, name, runner_id, seen_at)
      VALUES (${environmentId}, ${sha256(workerId)}, ${names.worker}, ${names.runner}, ${now})
      ON CONFLICT (tenant_id, environment_id, worker_sha256)
      DO UPDATE SET name = excluded.name, runner_id = excluded.runner_id, seen_at = excluded.seen_at`;
    await tx.sql`
      DELETE FROM pollers WHERE ctid IN (
        SELECT ctid FROM pollers WHERE environment_id = ${environmentId} AND seen_at < ${after(now, -POLLER_SEEN_MS)}
           FOR UPDATE SKIP LOCKED)`;
  }
}
