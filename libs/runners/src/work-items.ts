import { Injectable } from '@nestjs/common';
import { WorkTokens } from '#libs/auth';
import { newId, type Metadata, type SessionResource, type Work, type WorkState } from '#libs/contract';
import { Clock, Notifier, Outbox, type Row, type Tx } from '#libs/platform';
import type { HostedSession } from '#libs/sessions';

interface Typed {
  state: WorkState;
  failure: Work['failure'];
  metadata: Metadata;
  stores: Record<string, SessionResource['access']>;
}
export type WorkItem = Omit<Row.WorkItem, keyof Typed> & Typed;

/**
 * A session's claims on runners. It counts on one item at a time, and only under the session's lock does that change.
 * What a runner does to an item by itself needs no more than the item's row.
 */
@Injectable()
export class WorkItems {
  constructor(
    private readonly tokens: WorkTokens,
    private readonly outbox: Outbox,
    private readonly notifier: Notifier,
    private readonly clock: Clock,
  ) {}

  async lock(tx: Tx, id: string): Promise<WorkItem | undefined> {
    return (await tx.sql<WorkItem>`SELECT * FROM work_items WHERE id = ${id} FOR NO KEY UPDATE`)[0];
  }

  async lockCurrent(tx: Tx, sessionId: string): Promise<WorkItem | undefined> {
    return (
      await tx.sql<WorkItem>`SELECT * FROM work_items WHERE session_id = ${sessionId} AND is_current FOR NO KEY UPDATE`
    )[0];
  }

  /** Queues an item, unless the session has one. False if its environment is gone, or no longer its owner's to use. */
  async need(tx: Tx, { id, ownerId, hosting }: HostedSession, availableAt: Date): Promise<boolean> {
    if ((await tx.sql`SELECT FROM work_items WHERE session_id = ${id} AND is_current`).length > 0) return true;
    const { environmentId, runnerId, resources } = hosting;
    const stores = Object.fromEntries(resources.map(({ memory_store_id, access }) => [memory_store_id, access]));
    const queued = await tx.sql`
      INSERT INTO work_items (id, environment_id, session_id, owner_id, runner_id, stores, state, is_current, created_at, available_at)
      SELECT ${newId('work')}, id, ${id}, ${ownerId}, ${runnerId}, ${JSON.stringify(stores)}, 'queued', true, ${this.clock.now()}, ${availableAt}
        FROM environments WHERE id = ${environmentId} AND (is_shared OR owner_id = ${ownerId}) FOR SHARE
      RETURNING id`;
    await this.fenceEarlier(tx, id);
    this.notifier.changed(tx, environmentId);
    return queued.length > 0;
  }

  /** Lets go of the session's item. Its runner may go on reading until `fenceEarlier`, so that it sees the end. */
  async release(tx: Tx, sessionId: string): Promise<void> {
    const item = await this.lockCurrent(tx, sessionId);
    if (item?.state === 'queued') await this.end(tx, item, 'fenced');
    else if (item) await this.requestStop(tx, { ...item, isCurrent: false });
  }

  /** A runner that has been let go must not see another call, or it would run what its successor runs too. */
  async fenceEarlier(tx: Tx, sessionId: string): Promise<void> {
    const earlier = await tx.sql<Pick<WorkItem, 'tokenId'>>`
      SELECT token_id FROM work_items WHERE session_id = ${sessionId} AND NOT is_current AND state = 'stopping'`;
    for (const { tokenId } of earlier) await this.tokens.narrow(tx, tokenId, 'fenced');
  }

  /** Its runner is told at the next heartbeat. One that has no runner has no lease, so the check ends it at once. */
  async requestStop(tx: Tx, item: WorkItem): Promise<WorkItem> {
    const now = this.clock.now();
    if (!item.leaseExpiresAt) await this.outbox.schedule(tx, 'work.check_lease', item.id, now);
    return this.save(tx, { ...item, state: 'stopping', stopRequestedAt: item.stopRequestedAt ?? now });
  }

  async end(tx: Tx, item: WorkItem, stage: 'fenced' | 'stopped', failure: Work['failure'] = null): Promise<WorkItem> {
    await (item.acknowledgedAt ? this.tokens.narrow(tx, item.tokenId, stage) : this.tokens.withdraw(tx, item.tokenId));
    return this.save(tx, { ...item, state: 'stopped', isCurrent: false, failure, stoppedAt: this.clock.now() });
  }

  async stopForOthersThan(tx: Tx, environmentId: string, ownerId: string): Promise<void> {
    const items = await tx.sql<WorkItem>`
      SELECT * FROM work_items WHERE environment_id = ${environmentId} AND owner_id <> ${ownerId} AND state <> 'stopped'
         FOR NO KEY UPDATE`;
    for (const item of items) {
      await this.tokens.narrow(tx, item.tokenId, 'fenced');
      await this.requestStop(tx, item);
    }
  }

  /** Whether a runner holds one of an environment's items, or a turn waits for one to. */
  async isAnyNeeded(tx: Tx, environmentId: string): Promise<boolean> {
    const needed = await tx.sql`
      SELECT FROM work_items w LEFT JOIN sessions s ON s.id = w.session_id
       WHERE w.environment_id = ${environmentId} AND w.state <> 'stopped' AND (w.state <> 'queued' OR s.run ->> 'phase' <> 'idle')
       LIMIT 1`;
    return needed.length > 0;
  }

  /** Of a session that is being deleted. One whose runner has yet to stop stays. */
  async forget(tx: Tx, sessionId: string): Promise<void> {
    await tx.sql`DELETE FROM work_items WHERE session_id = ${sessionId} AND state = 'stopped'`;
  }

  /** For an item whose row is locked. */
  async save(tx: Tx, item: WorkItem): Promise<WorkItem> {
    await tx.sql`
      UPDATE work_items
         SET state = ${item.state}, is_current = ${item.isCurrent}, token_id = ${item.tokenId}, failure = ${item.failure},
             metadata = ${JSON.stringify(item.metadata)}, ttl_seconds = ${item.ttlSeconds}, polled_at = ${item.polledAt},
             acknowledged_at = ${item.acknowledgedAt}, started_at = ${item.startedAt},
             latest_heartbeat_at = ${item.latestHeartbeatAt}, previous_heartbeat_at = ${item.previousHeartbeatAt},
             lease_expires_at = ${item.leaseExpiresAt}, stop_requested_at = ${item.stopRequestedAt}, stopped_at = ${item.stoppedAt}
       WHERE id = ${item.id}`;
    return item;
  }
}

export function toWorkResource(item: WorkItem, token?: string): Work {
  return {
    id: item.id,
    type: 'work',
    environment_id: item.environmentId,
    data: { type: 'session', id: item.sessionId },
    state: item.state,
    secret: token ? Buffer.from(JSON.stringify({ sessions_token: token })).toString('base64url') : null,
    failure: item.failure,
    metadata: item.metadata,
    created_at: item.createdAt.toISOString(),
    acknowledged_at: item.acknowledgedAt?.toISOString() ?? null,
    started_at: item.startedAt?.toISOString() ?? null,
    latest_heartbeat_at: item.latestHeartbeatAt?.toISOString() ?? null,
    stop_requested_at: item.stopRequestedAt?.toISOString() ?? null,
    stopped_at: item.stoppedAt?.toISOString() ?? null,
  };
}
