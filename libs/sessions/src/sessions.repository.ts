import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { ID_PREFIXES, type ListSessions, type Page, type SessionStatus } from '#libs/contract';
import { byCreation, Clock, forbidden, mapPage, notFound, startsWith, type Prisma, type Tx } from '#libs/platform';
import type { Session } from './session.js';

export type NewSession = Omit<Prisma.SessionCreateManyInput, 'updatedAt' | 'lastActiveAt'>;

@Injectable()
export class SessionsRepository {
  constructor(private readonly clock: Clock) {}

  async find(tx: Tx, id: string): Promise<Session | undefined> {
    const [session] = await tx.sql<Session>`
      SELECT s.*, m.email AS owner_email FROM sessions s JOIN members m ON m.id = s.owner_id WHERE s.id = ${id}`;
    return session;
  }

  /** Every change to a session or its log happens under this lock, which is held even if there is no such session. */
  async lock(tx: Tx, id: string): Promise<Session | undefined> {
    await tx.lock('session', id);
    return this.find(tx, id);
  }

  /** Takes every lock before the caller goes on to any later kind. */
  async lockOpenOf(tx: Tx, ownerId: string): Promise<Session[]> {
    const open = await tx.sql<{ id: string }>`SELECT id FROM sessions WHERE owner_id = ${ownerId} AND state = 'open'`;
    const locked: (Session | undefined)[] = [];
    for (const { id } of open) locked.push(await this.lock(tx, id));
    return locked.filter((session) => session !== undefined);
  }

  async getOwned(tx: Tx, actor: Actor, id: string): Promise<Session> {
    return owned(tx, actor, await this.find(tx, id));
  }

  async lockOwned(tx: Tx, actor: Actor, id: string): Promise<Session> {
    return owned(tx, actor, await this.lock(tx, id));
  }

  async create(tx: Tx, owner: Actor, values: Omit<NewSession, 'ownerId'>): Promise<Session> {
    const now = this.clock.now();
    const data = { ...values, tenantId: tx.tenantId, ownerId: owner.memberId, updatedAt: now, lastActiveAt: now };
    return { ...(await tx.prisma.session.create({ data })), ownerEmail: owner.email } as Session;
  }

  /** Stores the fields that can change, of a session whose lock is held. */
  async save(tx: Tx, session: Session): Promise<Session> {
    const updatedAt = this.clock.now();
    await tx.sql`
      UPDATE sessions
         SET state = ${session.state}, close_reason = ${session.closeReason}, reported_at = ${session.reportedAt},
             closed_at = ${session.closedAt}, archived_at = ${session.archivedAt},
             title = ${session.title}, prompt_title = ${session.promptTitle}, group_name = ${session.groupName},
             metadata = ${JSON.stringify(session.metadata)}, branch = ${session.branch},
             prompt_count = ${session.promptCount}, last_active_at = ${session.lastActiveAt}, updated_at = ${updatedAt}
       WHERE id = ${session.id}`;
    return { ...session, updatedAt };
  }

  async delete(tx: Tx, id: string): Promise<void> {
    await tx.prisma.session.deleteMany({ where: { id } });
    await tx.prisma.deletedSession.createMany({ data: { id, deletedAt: this.clock.now() } });
  }

  async wasDeleted(tx: Tx, id: string): Promise<boolean> {
    return (await tx.prisma.deletedSession.count({ where: { id } })) > 0;
  }

  async list(tx: Tx, actor: Actor, query: ListSessions): Promise<Page<Session>> {
    const { where, args, toPage } = byCreation(query);
    const rows = await tx.prisma.session.findMany({
      ...args,
      where: {
        AND: [where, inScope(actor, query.scope), withStatus(query['statuses[]']), withIdPrefix(query.id_prefix)],
        workspaceId: query.project_id ? { in: actor.workspaceIds } : actor.workspaceId,
        archivedAt: query.include_archived ? undefined : null,
        state: query.state,
        harness: query.harness,
        projectId: query.project_id,
        groupName: query.group,
        externalId: query.external_id,
      },
      include: { owner: { select: { email: true } } },
    });
    return mapPage(toPage(rows), ({ owner, ...row }) => ({ ...row, ownerEmail: owner.email }) as Session);
  }

  /** The member's latest session in exactly this folder, which knows the project that the folder belongs to. */
  async findLatestIn(tx: Tx, actor: Actor, cwd: string): Promise<Session | undefined> {
    const row = await tx.prisma.session.findFirst({
      where: { ownerId: actor.memberId, workspaceId: actor.workspaceId, cwd },
      orderBy: { createdAt: 'desc' },
    });
    return row ? ({ ...row, ownerEmail: actor.email } as Session) : undefined;
  }
}

async function owned(tx: Tx, actor: Actor, session: Session | undefined): Promise<Session> {
  if (!session || !actor.workspaceIds.includes(session.workspaceId)) throw notFound('Session');
  if (session.ownerId === actor.memberId) return session;
  if (await isSharedWith(tx, actor, session))
    throw forbidden('The session is shared with you to read. This is for its owner.');
  throw notFound('Session');
}

export async function isSharedWith(tx: Tx, { memberId }: Actor, session: Session): Promise<boolean> {
  return session.openToAll || (await tx.prisma.sessionShare.count({ where: { sessionId: session.id, memberId } })) > 0;
}

function inScope({ memberId }: Actor, scope: ListSessions['scope']): Prisma.SessionWhereInput {
  const own = { ownerId: memberId };
  const shared = { NOT: own, OR: [{ openToAll: true }, { shares: { some: { memberId } } }] };
  return { mine: { OR: [own, shared] }, owned: own, shared, all: {} }[scope];
}

function withStatus(statuses: SessionStatus[] | undefined): Prisma.SessionWhereInput {
  if (!statuses) return {};
  const terminated = { OR: [{ state: 'finalized' }, { archivedAt: { not: null } }] };
  const conditions: Partial<Record<SessionStatus, Prisma.SessionWhereInput>> = {
    terminated,
    idle: { NOT: terminated },
  };
  return { OR: statuses.map((status) => conditions[status] ?? { id: { in: [] } }) };
}

function withIdPrefix(prefix: string | undefined): Prisma.SessionWhereInput {
  if (!prefix) return {};
  const ours = [prefix, `${ID_PREFIXES.session}_${prefix}`].map((start) => ({ id: startsWith(start) }));
  return { OR: [...ours, { externalId: startsWith(prefix) }] };
}
