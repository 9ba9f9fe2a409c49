import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { Database } from '#libs/platform';
import type { Session } from './session.js';
import { isReadOnly } from './session.machine.js';

const GATHER_MS = 1000;

export interface Follower {
  actor: Actor;
  /** It began as an admin's reading, which needs no share. */
  isAudited: boolean;
  sessionId: string;
  /** The last event that has been sent or filtered out. */
  cursor: number;
}

interface Head extends Pick<Session, 'id' | 'ownerId' | 'state' | 'eventCount' | 'openToAll'> {
  archived: boolean;
  isStepping: boolean;
  sharedWith: string[];
}

interface Batch {
  sessionIds: Set<string>;
  heads: Promise<Map<string, Head>>;
}

/** Finds the idle streams that have missed a hint, with one statement for all of a tenant's that ask within a second. */
@Injectable()
export class IdleStreams {
  private readonly gathering = new Map<string, Batch>();

  constructor(private readonly db: Database) {}

  /** Whether a read might find something to send, or a reason to end. */
  async hasNews({ actor, isAudited, sessionId, cursor }: Follower): Promise<boolean> {
    const batch = this.gathering.get(actor.tenantId) ?? this.gather(actor.tenantId);
    batch.sessionIds.add(sessionId);
    const head = (await batch.heads).get(sessionId);
    if (!head) return true;
    const mayRead = isAudited || head.openToAll || [head.ownerId, ...head.sharedWith].includes(actor.memberId);
    return !mayRead || head.eventCount !== cursor || head.isStepping || isReadOnly(head);
  }

  private gather(tenantId: string): Batch {
    const sessionIds = new Set<string>();
    const heads = sleep(GATHER_MS, undefined, { ref: false }).then(() => {
      this.gathering.delete(tenantId);
      return this.read(tenantId, [...sessionIds]);
    });
    const batch = { sessionIds, heads };
    this.gathering.set(tenantId, batch);
    return batch;
  }

  private async read(tenantId: string, ids: string[]): Promise<Map<string, Head>> {
    const heads = await this.db.inTenant(
      tenantId,
      (tx) => tx.sql<Head>`
        SELECT id, owner_id, state, event_count, open_to_all, archived_at IS NOT NULL AS archived,
               (run ->> 'phase' = 'stepping') IS TRUE AS is_stepping,
               ARRAY(SELECT member_id FROM session_shares WHERE session_id = s.id) AS shared_with
          FROM sessions s WHERE id = ANY (${ids})`,
    );
    return new Map(heads.map((head) => [head.id, head]));
  }
}
