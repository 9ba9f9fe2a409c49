import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { LIMITS, type RevertObstacle } from '#libs/contract';
import type { Tx } from '#libs/platform';
import { MemoriesRepository, type Memory } from '../memories.repository.js';
import type { MemoryStore } from '../stores.js';
import { revertIdOf, runsOf, undo, type State, type Step } from './undo.js';

interface Change {
  target: State;
  versionId: string;
}

/** What a revert does to one memory. With neither a change nor an obstacle, there is nothing to take back. */
export interface Planned {
  storeId: string;
  memoryId: string;
  head: Step;
  /** Of a memory that changes, unless it is deleted. */
  current?: Memory;
  change?: Change;
  obstacle?: RevertObstacle;
}

export interface Plan {
  memories: Planned[];
  hasMore: boolean;
}

/** Works out a revert, and writes nothing. */
@Injectable()
export class RevertPlanner {
  constructor(private readonly memories: MemoriesRepository) {}

  async plan(tx: Tx, actor: Actor, sessionId: string, stores: MemoryStore[]): Promise<Plan> {
    const written = await tx.sql<{ storeId: string; memoryId: string }>`
      SELECT store_id, memory_id FROM memory_versions
       WHERE session_id = ${sessionId} AND store_id = ANY (${stores.map(({ id }) => id)})
       GROUP BY store_id, memory_id ORDER BY max(created_at) DESC, store_id, max(change) DESC`;
    const memories: Planned[] = [];
    let changes = 0;
    for (const { storeId, memoryId } of written) {
      const isArchived = stores.some(({ id, archivedAt }) => id === storeId && archivedAt);
      const closed = isArchived ? 'archived' : actor.readOnlyStoreIds?.includes(storeId) ? 'read_only' : undefined;
      const planned = await this.planOne(tx, sessionId, { storeId, memoryId }, closed);
      if (planned?.change && ++changes > LIMITS.revertedMemories) break;
      if (planned) memories.push(planned);
    }
    await this.skipWherePathIsTaken(tx, memories);
    return { memories, hasMore: changes > LIMITS.revertedMemories };
  }

  /** Nothing if retention has just taken the last of it. */
  private async planOne(
    tx: Tx,
    sessionId: string,
    ids: Pick<Planned, 'storeId' | 'memoryId'>,
    closed: RevertObstacle | undefined,
  ): Promise<Planned | undefined> {
    const [steps, current] = await Promise.all([
      tx.sql<Step>`
        SELECT id, operation, path, session_id IS NOT DISTINCT FROM ${sessionId} AS is_own
          FROM memory_versions WHERE memory_id = ${ids.memoryId} ORDER BY change`,
      this.memories.findById(tx, ids.memoryId),
    ]);
    const [head, runs] = [steps.at(-1), runsOf(steps)];
    if (!head || !runs[0]) return head && { ...ids, head };

    const target = await undo(runs, head, current ?? null, (step) => stateAt(tx, step));
    if (typeof target === 'string') return { ...ids, head, obstacle: target };
    if (target?.path === current?.path && target?.content === current?.content) return { ...ids, head };
    if (closed) return { ...ids, head, obstacle: closed };
    return { ...ids, head, current, change: { target, versionId: revertIdOf(runs[0].last.id) } };
  }

  /** A path is free if the revert itself frees it. One that is skipped frees none, so this goes on until all fit. */
  private async skipWherePathIsTaken(tx: Tx, memories: Planned[]): Promise<void> {
    for (;;) {
      const moving = memories.filter(({ change, current }) => change && change.target?.path !== current?.path);
      const leaving = moving.map(({ memoryId }) => memoryId);
      const claims = moving.flatMap((planned) =>
        planned.change?.target ? [{ planned, path: planned.change.target.path }] : [],
      );
      const others = await Promise.all(
        claims.map(({ planned, path }) => this.memories.findInTheWay(tx, planned.storeId, path, leaving)),
      );
      const taken = claims.filter((_, index) => others[index]);
      const losers = taken.length > 0 ? taken : claims.filter((claim) => claims.find(clashesWith(claim)) !== claim);
      if (losers.length === 0) return;
      for (const { planned } of losers) Object.assign(planned, { change: undefined, obstacle: 'path_taken' });
    }
  }
}

interface Claim {
  planned: Planned;
  path: string;
}

const isAtOrBelow = (path: string, other: string): boolean => `${path}/`.startsWith(`${other}/`);

const clashesWith =
  (a: Claim) =>
  (b: Claim): boolean =>
    a.planned.storeId === b.planned.storeId && (isAtOrBelow(a.path, b.path) || isAtOrBelow(b.path, a.path));

async function stateAt(tx: Tx, { id, operation }: Step): Promise<State | undefined> {
  if (operation === 'deleted') return null;
  const [text] =
    await tx.sql<State>`SELECT path, content FROM memory_versions WHERE id = ${id} AND content IS NOT NULL`;
  return text;
}
