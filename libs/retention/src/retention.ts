import { Injectable } from '@nestjs/common';
import { AuditLog } from '#libs/auth';
import type { RetentionReport } from '#libs/contract';
import { LifecycleService } from '#libs/lifecycle';
import { MemoryPruning } from '#libs/memory';
import { after, Clock, Database, type Tx } from '#libs/platform';
import { SessionsRepository } from '#libs/sessions';
import { retentionOf, Revisions, type RetentionPolicy } from '#libs/workspaces';

/** In this order, since a session that goes may free its revision. */
const KINDS = ['sessions', 'expired_memories', 'memory_versions', 'revisions'] as const;
type Kind = (typeof KINDS)[number];

/** Of each kind in one run, so that no tenant keeps a worker for long. */
const BATCHES = 200;
const ROWS_PER_BATCH = 200;

export type Outcome = Pick<RetentionReport, Kind | 'finished'>;

/** Gives the ids that it deleted, or nothing when no more are due. */
type Batch = (tx: Tx, workspaceId: string, policy: RetentionPolicy) => Promise<string[] | undefined>;

/**
 * Deletes what a workspace's active revision no longer keeps. Each batch is a transaction that reads the policy
 * afresh, checks again under the locks that others take, and writes its own audit entry. So any number can run at once.
 */
@Injectable()
export class Retention {
  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly sessions: SessionsRepository,
    private readonly lifecycle: LifecycleService,
    private readonly memory: MemoryPruning,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  async apply(tenantId: string, workspaceId: string): Promise<Outcome> {
    const outcome = { sessions: 0, expired_memories: 0, memory_versions: 0, revisions: 0, finished: true };
    for (const kind of KINDS) {
      for (let batch = 1; ; batch++) {
        const deleted = await this.db.inTenant(tenantId, (tx) => this.runBatch(tx, workspaceId, kind));
        if (!deleted) break;
        outcome[kind] += deleted.length;
        if (batch < BATCHES) continue;
        outcome.finished = false;
        break;
      }
    }
    return outcome;
  }

  /** What is due now. It leaves out what only becomes so once that has gone. */
  async preview(tx: Tx, workspaceId: string, { periods, revisionsKept }: RetentionPolicy): Promise<Outcome> {
    const count = async (period: number | undefined, list: (cutoff: Date) => Promise<unknown[]>): Promise<number> =>
      period ? (await list(this.cutoff(period))).length : 0;
    return {
      sessions: await count(periods.sessions, (cutoff) => listOldSessions(tx, workspaceId, cutoff, null)),
      expired_memories: await count(periods.expired_memories, (cutoff) =>
        this.memory.listExpired(tx, workspaceId, cutoff, null),
      ),
      memory_versions: await count(periods.memory_versions, (cutoff) =>
        this.memory.listOldVersions(tx, workspaceId, cutoff, null),
      ),
      revisions: (await this.revisions.listUnneeded(tx, workspaceId, revisionsKept)).length,
      finished: true,
    };
  }

  private async runBatch(tx: Tx, workspaceId: string, kind: Kind): Promise<string[] | undefined> {
    // Even shared, it means that nothing is deleted under a policy once a longer one has been published.
    await this.revisions.lock(tx, workspaceId, kind === 'revisions' ? undefined : 'shared');
    const revision = await this.revisions.getActive(tx, workspaceId);
    const ids = await this.batches[kind](tx, workspaceId, retentionOf(revision.descriptor));
    if (ids?.length)
      await this.audit.record(tx, 'retention', `retention.${kind}`, workspaceId, { ids, revision_id: revision.id });
    return ids;
  }

  private readonly batches: Record<Kind, Batch> = {
    sessions: async (tx, workspaceId, { periods }) => {
      const [due] = periods.sessions ? await listOldSessions(tx, workspaceId, this.cutoff(periods.sessions), 1) : [];
      if (!due) return undefined;
      const session = await this.sessions.lock(tx, due.id);
      if (session?.updatedAt.getTime() !== due.updatedAt.getTime()) return [];
      await this.lifecycle.erase(tx, session);
      return [due.id];
    },

    expired_memories: async (tx, workspaceId, { periods }) => {
      if (!periods.expired_memories) return undefined;
      const cutoff = this.cutoff(periods.expired_memories);
      const [due] = await this.memory.listExpired(tx, workspaceId, cutoff, 1);
      return due && ((await this.memory.deleteExpired(tx, due, cutoff)) ? [due.id] : []);
    },

    memory_versions: async (tx, workspaceId, { periods }) => {
      if (!periods.memory_versions) return undefined;
      const due = await this.memory.listOldVersions(
        tx,
        workspaceId,
        this.cutoff(periods.memory_versions),
        ROWS_PER_BATCH,
      );
      return due.length > 0
        ? this.memory.deleteVersions(
            tx,
            due.map(({ id }) => id),
          )
        : undefined;
    },

    revisions: async (tx, workspaceId, { revisionsKept }) => {
      const due = (await this.revisions.listUnneeded(tx, workspaceId, revisionsKept)).slice(0, ROWS_PER_BATCH);
      if (due.length === 0) return undefined;
      await this.revisions.delete(tx, workspaceId, due);
      return due;
    },
  };

  private cutoff(periodMs: number): Date {
    return after(this.clock.now(), -periodMs);
  }
}

/** Never one that is under way, or whose handoff still waits for someone. */
function listOldSessions(
  tx: Tx,
  workspaceId: string,
  cutoff: Date,
  limit: number | null,
): Promise<{ id: string; updatedAt: Date }[]> {
  return tx.sql`
    SELECT s.id, s.updated_at FROM sessions s
     WHERE s.workspace_id = ${workspaceId} AND s.created_at < ${cutoff} AND s.updated_at < ${cutoff}
       AND (s.state <> 'open' OR s.archived_at IS NOT NULL)
       AND NOT EXISTS (SELECT FROM handoffs h WHERE h.from_session_id = s.id AND h.state = 'open')
     LIMIT ${limit}`;
}
