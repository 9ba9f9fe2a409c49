import { Injectable } from '@nestjs/common';
import { can, type Actor } from '#libs/auth';
import type { Overview } from '#libs/contract';
import { HandoffsRepository, HandoffsService } from '#libs/handoffs';
import { toConflictResource, toVersionResource, type MemoryConflict, type MemoryVersion } from '#libs/memory';
import { Database, type Tx } from '#libs/platform';
import { SessionsRepository, SessionsService, SessionTransitions } from '#libs/sessions';

const SHOWN = 6;
/** Of each store, so that a note that is saved again and again does not fill the list. */
const VERSIONS_READ = 30;

const WITH_AUTHOR = { omit: { content: true }, include: { member: { select: { id: true, email: true } } } } as const;

type HandoffsPart = Pick<Overview, 'handoffs' | 'handoff_count'>;
type SessionsPart = Pick<Overview, 'sessions' | 'has_own_session'>;
type MemoryPart = Pick<Overview, 'memory_changes' | 'conflicts' | 'conflict_count'>;

/** What is going on in a workspace, of what the caller may read. An admin's oversight does not count. */
@Injectable()
export class OverviewService {
  constructor(
    private readonly db: Database,
    private readonly handoffs: HandoffsRepository,
    private readonly handoffResources: HandoffsService,
    private readonly sessions: SessionsRepository,
    private readonly sessionResources: SessionsService,
    private readonly transitions: SessionTransitions,
  ) {}

  get(actor: Actor): Promise<Overview> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const parts = {
        ...(await this.ofHandoffs(tx, actor)),
        ...(await this.ofSessions(tx, actor)),
        ...(await this.ofMemory(tx, actor)),
      };
      return { type: 'overview', ...parts, names: await this.namesIn(tx, parts) };
    });
  }

  private async ofHandoffs(tx: Tx, actor: Actor): Promise<HandoffsPart> {
    if (!can(actor, 'handoff.read')) return { handoffs: [], handoff_count: 0 };
    const waiting = await this.handoffs.listWaiting(tx, actor, this.transitions.quietSince(), SHOWN);
    const describe = await this.handoffResources.describer(tx, waiting);
    return { handoffs: waiting.map(describe), handoff_count: waiting[0]?.total ?? 0 };
  }

  /** Those that are open and those that started last, since no index has sessions by their last activity. */
  private async ofSessions(tx: Tx, actor: Actor): Promise<SessionsPart> {
    if (!can(actor, 'session.read')) return { sessions: [], has_own_session: false };
    const { workspaceId, memberId: ownerId } = actor;
    const where = { workspaceId, archivedAt: null };
    const open = await this.sessions.listReadable(tx, actor, {
      where: { ...where, state: 'open' },
      orderBy: { lastActiveAt: 'desc' },
      take: SHOWN,
    });
    const ended = await this.sessions.listReadable(tx, actor, {
      where: { ...where, state: { not: 'open' } },
      orderBy: { createdAt: 'desc' },
      take: SHOWN,
    });
    const latest = [...open, ...ended].toSorted((a, b) => b.lastActiveAt.getTime() - a.lastActiveAt.getTime());
    const own = await tx.prisma.session.findFirst({ where: { workspaceId, ownerId }, select: { id: true } });
    return {
      sessions: latest.slice(0, SHOWN).map((session) => this.sessionResources.describe(session)),
      has_own_session: own !== null,
    };
  }

  private async ofMemory(tx: Tx, actor: Actor): Promise<MemoryPart> {
    if (!can(actor, 'memory.read')) return { memory_changes: [], conflicts: [], conflict_count: 0 };
    const { workspaceId } = actor;
    const latest = await tx.sql<{ id: string }>`
      SELECT v.id FROM memory_stores s, LATERAL (
        SELECT DISTINCT ON (memory_id) id, created_at, change FROM (
          SELECT id, memory_id, created_at, change FROM memory_versions
           WHERE store_id = s.id ORDER BY change DESC LIMIT ${VERSIONS_READ}) recent
         ORDER BY memory_id, change DESC) v
       WHERE s.workspace_id = ${workspaceId} AND s.archived_at IS NULL
       ORDER BY v.created_at DESC, v.change DESC LIMIT ${SHOWN}`;
    const versions = await tx.prisma.memoryVersion.findMany({
      ...WITH_AUTHOR,
      where: { id: { in: latest.map(({ id }) => id) } },
      orderBy: [{ createdAt: 'desc' }, { change: 'desc' }],
    });
    const where = { store: { workspaceId, archivedAt: null } };
    const conflicts = await tx.prisma.memoryConflict.findMany({
      ...WITH_AUTHOR,
      where,
      orderBy: { createdAt: 'desc' },
      take: SHOWN,
    });
    return {
      memory_changes: versions.map((version) => toVersionResource(version as MemoryVersion, 'basic')),
      conflicts: conflicts.map((conflict) => toConflictResource(conflict as MemoryConflict, 'basic')),
      conflict_count: await tx.prisma.memoryConflict.count({ where }),
    };
  }

  private async namesIn(tx: Tx, parts: HandoffsPart & SessionsPart & MemoryPart): Promise<Overview['names']> {
    const projectIds = [...parts.handoffs, ...parts.sessions].flatMap(({ project_id: id }) => id ?? []);
    const storeIds = [...parts.memory_changes, ...parts.conflicts].map(({ memory_store_id: id }) => id);
    const named = await tx.sql<{ id: string; name: string }>`
      SELECT id, name FROM projects WHERE id = ANY (${projectIds})
      UNION ALL SELECT id, name FROM memory_stores WHERE id = ANY (${storeIds})`;
    return Object.fromEntries(named.map(({ id, name }) => [id, name]));
  }
}
