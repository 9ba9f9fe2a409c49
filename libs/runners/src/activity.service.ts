import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import type { EnvironmentActivity } from '#libs/contract';
import { after, Clock, Database } from '#libs/platform';
import { mayServe, visibleTo } from './environments.js';
import { POLLER_SEEN_MS } from './polls.js';

type Queue = { environmentId: string; queued: number; running: number; oldest: Date | null };

@Injectable()
export class ActivityService {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  list(actor: Actor): Promise<EnvironmentActivity[]> {
    const seenAt = { gt: after(this.clock.now(), -POLLER_SEEN_MS) };
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const environments = await tx.prisma.environment.findMany({
        where: { workspaceId: actor.workspaceId, ...visibleTo(actor) },
        include: { pollers: { where: { seenAt }, orderBy: { name: 'asc' } } },
        orderBy: { createdAt: 'desc' },
      });
      const queues = await tx.sql<Queue>`
        SELECT environment_id, count(*) FILTER (WHERE state = 'queued')::int AS queued,
               count(*) FILTER (WHERE state <> 'queued')::int AS running,
               min(created_at) FILTER (WHERE state = 'queued') AS oldest
          FROM work_items WHERE environment_id = ANY (${environments.map(({ id }) => id)}) AND state <> 'stopped'
         GROUP BY environment_id`;
      return environments.map((environment) => {
        const queue = queues.find(({ environmentId }) => environmentId === environment.id);
        const isNamed = mayServe(actor, environment);
        return {
          type: 'environment_activity',
          environment_id: environment.id,
          queued: queue?.queued ?? 0,
          running: queue?.running ?? 0,
          oldest_queued_at: queue?.oldest?.toISOString() ?? null,
          runners: environment.pollers.map((poller) => ({
            name: isNamed ? poller.name : null,
            runner_id: isNamed ? poller.runnerId : null,
            seen_at: poller.seenAt.toISOString(),
          })),
        };
      });
    });
  }
}
