import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { FIRST_HEARTBEAT, LIMITS, type Heartbeat, type SendHeartbeat } from '#libs/contract';
import { after, AppError, Clock, invalid, Outbox, type Tx } from '#libs/platform';
import { WorkItems, type WorkItem } from './work-items.js';
import { WorkService, type WorkRef } from './work.service.js';

const TTL_SECONDS = 30;
/** From an acknowledgement to the first heartbeat, in which a sandbox may have to start. */
const STARTING_SECONDS = 60;

/** A runner's hold on an item. It is lost only when a job finds that it has run out, so a late heartbeat may still save it. */
@Injectable()
export class Leases {
  constructor(
    private readonly work: WorkService,
    private readonly items: WorkItems,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  acknowledge(actor: Actor, ref: WorkRef): Promise<WorkItem> {
    return this.work.withLocked(actor, ref, async (tx, item) => {
      if (item.state === 'stopped') throw new AppError('work_stopped');
      if (item.state !== 'queued') return item;
      if (!item.polledAt) throw invalid([{ message: 'The work item has not been polled.' }]);
      return this.extend(tx, { ...item, state: 'starting', acknowledgedAt: this.clock.now() }, STARTING_SECONDS);
    });
  }

  heartbeat(actor: Actor, ref: WorkRef, request: SendHeartbeat): Promise<Heartbeat> {
    return this.work.withLocked(actor, ref, async (tx, item) => {
      const now = this.clock.now();
      if (item.state === 'stopping' || item.state === 'stopped') return answerOf(item, false);
      const latest = item.latestHeartbeatAt;
      const expected = request.expected_last_heartbeat;
      // The holder repeats the one before when an answer was lost. A second first heartbeat is a second runner.
      const isRepeat = actor.grant?.work !== undefined && expected === item.previousHeartbeatAt?.toISOString();
      if (!item.polledAt || (expected && !isRepeat && expected !== (latest?.toISOString() ?? FIRST_HEARTBEAT))) {
        const { type: _, ...state } = answerOf(item, false);
        const details = { current_state: { ...state, last_heartbeat: latest?.toISOString() ?? null } };
        throw new AppError('heartbeat_precondition_failed', { details });
      }

      const ttlSeconds = Math.min(request.desired_ttl_seconds ?? item.ttlSeconds ?? TTL_SECONDS, LIMITS.leaseSeconds);
      const beaten: WorkItem = {
        ...item,
        state: 'active',
        ttlSeconds,
        acknowledgedAt: item.acknowledgedAt ?? now,
        startedAt: item.startedAt ?? now,
        previousHeartbeatAt: isRepeat ? item.previousHeartbeatAt : latest,
        latestHeartbeatAt: latest && latest >= now ? after(latest, 1) : now,
      };
      return answerOf(await this.extend(tx, beaten, ttlSeconds), true);
    });
  }

  private async extend(tx: Tx, item: WorkItem, seconds: number): Promise<WorkItem> {
    const leaseExpiresAt = after(this.clock.now(), seconds * 1000);
    await this.outbox.schedule(tx, 'work.check_lease', item.id, leaseExpiresAt);
    return this.items.save(tx, { ...item, leaseExpiresAt });
  }
}

function answerOf({ latestHeartbeatAt, createdAt, state, ttlSeconds }: WorkItem, extended: boolean): Heartbeat {
  return {
    type: 'work_heartbeat',
    last_heartbeat: (latestHeartbeatAt ?? createdAt).toISOString(),
    lease_extended: extended,
    state,
    ttl_seconds: ttlSeconds ?? TTL_SECONDS,
  };
}
