import { Injectable } from '@nestjs/common';
import { can, type Actor } from '#libs/auth';
import type { DailyActivity, ReadActivity } from '#libs/contract';
import { Clock, Database } from '#libs/platform';
import { lastDays } from './days.js';

type Counts = { day: number; count: number }[];

/** Counts only what the caller could list, and reads no events. */
@Injectable()
export class ActivityService {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  get(actor: Actor, query: ReadActivity): Promise<DailyActivity> {
    const { workspaceId, memberId } = actor;
    const days = lastDays(query.days, query.time_zone, this.clock.now());
    const starts = [...days.values()];
    const byDay = (counts: Counts): number[] =>
      starts.map((_, index) => counts.find(({ day }) => day === index + 1)?.count ?? 0);

    return this.db.inTenant(actor.tenantId, async (tx) => ({
      type: 'daily_activity',
      days: [...days.keys()],
      sessions: byDay(
        await tx.sql`
          SELECT width_bucket(created_at, ${starts}::timestamptz[]) AS day, count(*)::int FROM sessions
           WHERE ${can(actor, 'session.read')} AND workspace_id = ${workspaceId} AND created_at >= ${starts[0]}
             AND (owner_id = ${memberId} OR open_to_all
                  OR id IN (SELECT session_id FROM session_shares WHERE member_id = ${memberId}))
           GROUP BY 1`,
      ),
      memory_changes: byDay(
        await tx.sql`
          SELECT width_bucket(v.created_at, ${starts}::timestamptz[]) AS day, count(*)::int
            FROM memory_stores s JOIN memory_versions v ON v.store_id = s.id
           WHERE ${can(actor, 'memory.read')} AND s.workspace_id = ${workspaceId} AND v.created_at >= ${starts[0]}
           GROUP BY 1`,
      ),
      handoffs: byDay(
        await tx.sql`
          SELECT width_bucket(created_at, ${starts}::timestamptz[]) AS day, count(*)::int FROM handoffs
           WHERE ${can(actor, 'handoff.read')} AND workspace_id = ${workspaceId} AND created_at >= ${starts[0]}
             AND origin <> 'checkpoint' AND (to_member_id IS NULL OR ${memberId} IN (to_member_id, from_member_id))
           GROUP BY 1`,
      ),
    }));
  }
}
