import { Injectable } from '@nestjs/common';
import { can, type Actor } from '#libs/auth';
import type { Person, StaleMark } from '#libs/contract';
import { handoffsVisibleTo } from '#libs/handoffs';
import { MemoryStores } from '#libs/memory';
import { Database, type Row, type Tx } from '#libs/platform';

const MOST_HANDOFFS = 500;

type Anchored = Pick<Row.Memory, 'id' | 'files' | 'updatedAt'> & { sessionId: string | null };
type Work = Pick<Row.Handoff, 'id' | 'filesTouched' | 'branch' | 'fromSessionId' | 'createdAt' | 'asOf'> & {
  sender: Person;
};

/** What the server can tell of staleness with no checkout: that later work says it changed a memory's files. */
@Injectable()
export class StaleMarksService {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
  ) {}

  list(actor: Actor, storeId: string): Promise<StaleMark[]> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const { projectId, workspaceId } = await this.stores.get(tx, actor, storeId);
      if (!projectId || !can(actor, 'handoff.read')) return [];
      const work = await latestWork(tx, actor, { workspaceId, projectId });
      const changes = byPath(work);
      return (await anchoredIn(tx, storeId)).flatMap((memory) => markOf(memory, changes) ?? []);
    });
  }
}

function latestWork(tx: Tx, actor: Actor, of: { workspaceId: string; projectId: string }): Promise<Work[]> {
  return tx.prisma.handoff.findMany({
    where: { ...of, filesTouched: { isEmpty: false }, ...handoffsVisibleTo(actor) },
    select: {
      id: true,
      filesTouched: true,
      branch: true,
      fromSessionId: true,
      createdAt: true,
      asOf: true,
      sender: { select: { id: true, email: true } },
    },
    orderBy: [{ createdAt: 'desc' }, { id: 'desc' }],
    take: MOST_HANDOFFS,
  });
}

function markOf(memory: Anchored, changes: Map<string, Work[]>): StaleMark | undefined {
  const found = memory.files.flatMap((file) => {
    const work = changes.get(file)?.find((one) => isLater(one, memory));
    return work ? [{ file, work }] : [];
  });
  const latest = found.toSorted((a, b) => b.work.createdAt.getTime() - a.work.createdAt.getTime())[0]?.work;
  if (!latest) return undefined;
  const { id, sender: from, branch, asOf } = latest;
  return {
    memory_id: memory.id,
    changed: found.map(({ file }) => file),
    latest: { handoff_id: id, from, branch, at: asOf.toISOString() },
  };
}

function anchoredIn(tx: Tx, storeId: string): Promise<Anchored[]> {
  return tx.sql`
    SELECT id, files, updated_at, (SELECT session_id FROM memory_versions WHERE id = m.version_id)
      FROM memories m WHERE store_id = ${storeId} AND files <> '{}' ORDER BY path`;
}

/** A baton does not say when each file was changed, so work that was already under way proves nothing. */
function isLater({ createdAt, fromSessionId }: Work, { updatedAt, sessionId }: Anchored): boolean {
  return createdAt > updatedAt && (!sessionId || sessionId !== fromSessionId);
}

/** From each changed file, and each folder above one, to the work that changed it. */
function byPath(work: Work[]): Map<string, Work[]> {
  const changes = new Map<string, Work[]>();
  for (const one of work) {
    for (const path of new Set(one.filesTouched.flatMap(withFolders))) {
      if (!changes.get(path)?.push(one)) changes.set(path, [one]);
    }
  }
  return changes;
}

function withFolders(file: string): string[] {
  return file.split('/').map((_, index, segments) => segments.slice(0, index + 1).join('/'));
}
