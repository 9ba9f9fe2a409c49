import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { ID_PREFIXES, type ListSessions, type Page, type SessionStatus } from '#libs/contract';
import {
  byCreation,
  Clock,
  containsInAnyCase,
  forbidden,
  mapPage,
  notFound,
  startsWith,
  type Prisma,
  type Tx,
} from '#libs/platform';
import type { Hosting } from './hosted/hosting.js';
import type { HostedSession, Session } from './session.js';

export type NewSession = Omit<Prisma.SessionCreateManyInput, 'updatedAt' | 'lastActiveAt'>;

type Origin = Pick<Session, 'forkedFrom' | 'harnessModel'>;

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
    const [, session] = await Promise.all([tx.lock('session', id), this.find(tx, id)]);
    return session;
  }

  /** Takes every lock before the caller goes on to any later kind. */
  async lockOpenOf(tx: Tx, ownerId: string): Promise<Session[]> {
    const open = await tx.sql<{ id: string }>`SELECT id FROM sessions WHERE owner_id = ${ownerId} AND state = 'open'`;
    return this.lockAll(
      tx,
      open.map(({ id }) => id),
    );
  }

  /** Always in the same order, so that two who lock several cannot wait for each other. */
  async lockAll(tx: Tx, ids: string[]): Promise<Session[]> {
    const locked: (Session | undefined)[] = [];
    for (const id of ids.toSorted()) locked.push(await this.lock(tx, id));
    return locked.filter((session) => session !== undefined);
  }

  async getOwned(tx: Tx, actor: Actor, id: string): Promise<Session> {
    return owned(tx, actor, await this.find(tx, id));
  }

  async lockOwned(tx: Tx, actor: Actor, id: string): Promise<Session> {
    return owned(tx, actor, await this.lock(tx, id));
  }

  async create(tx: Tx, owner: Actor, values: Omit<NewSession, 'ownerId'>, lastActiveAt?: Date): Promise<Session> {
    const now = this.clock.now();
    const data = {
      ...(await tx.masked(values)),
      tenantId: tx.tenantId,
      ownerId: owner.memberId,
      updatedAt: now,
      lastActiveAt: lastActiveAt ?? now,
    };
    return { ...(await tx.prisma.session.create({ data })), ownerEmail: owner.email } as Session;
  }

  /** Stores the fields that can change, of a session whose lock is held. */
  async save<Kind extends Session>(tx: Tx, given: Kind): Promise<Kind> {
    const { title, groupName, metadata, branch } = given;
    const session = { ...given, ...(await tx.masked({ title, groupName, metadata, branch })) };
    const updatedAt = this.clock.now();
    tx.defer`
      UPDATE sessions
         SET state = ${session.state}, close_reason = ${session.closeReason}, reported_at = ${session.reportedAt},
             closed_at = ${session.closedAt}, archived_at = ${session.archivedAt},
             title = ${session.title}, prompt_title = ${session.promptTitle}, group_name = ${session.groupName},
             metadata = ${JSON.stringify(session.metadata)}, branch = ${session.branch},
             run = ${session.run && JSON.stringify(session.run)}, step_due_at = ${session.stepDueAt},
             usage = ${session.usage && JSON.stringify(session.usage)},
             prompt_count = ${session.promptCount}, last_active_at = ${session.lastActiveAt}, updated_at = ${updatedAt}
       WHERE id = ${session.id}`;
    return { ...session, updatedAt };
  }

  /** Apart from `save`, since it can be large and seldom changes. It makes a hosted session of an attached one. */
  async saveHosting(tx: Tx, session: Session & Pick<HostedSession, 'run'>, given: Hosting): Promise<HostedSession> {
    const hosting = await tx.masked(given);
    await tx.sql`
      UPDATE sessions
         SET kind = 'hosted', hosting = ${JSON.stringify(hosting)}, run = ${JSON.stringify(session.run)},
             revision_id = ${session.revisionId}
       WHERE id = ${session.id}`;
    return { ...session, kind: 'hosted', hosting };
  }

  /** What a harness tells of a session's origin. The first that it tells of each stays. */
  async saveOrigin(tx: Tx, id: string, origin: Partial<Origin>): Promise<void> {
    const { forkedFrom, harnessModel } = await tx.masked(origin);
    await tx.sql`
      UPDATE sessions
         SET forked_from = coalesce(forked_from, ${forkedFrom && JSON.stringify(forkedFrom)}::jsonb),
             harness_model = coalesce(harness_model, ${harnessModel && JSON.stringify(harnessModel)}::jsonb)
       WHERE id = ${id}`;
  }

  /** Gives a hosted session that has ended back to the harness that it came from. */
  async dropHosting(tx: Tx, id: string): Promise<void> {
    await tx.sql`UPDATE sessions SET kind = 'attached', hosting = NULL WHERE id = ${id}`;
  }

  /** A member's hosted sessions that have a runtime, with the latest to start first. */
  async listRunning(tx: Tx, ownerId: string, workspaceId: string): Promise<string[]> {
    const running = await tx.sql<{ id: string }>`
      SELECT id FROM sessions WHERE owner_id = ${ownerId} AND kind = 'hosted' AND state = 'open' AND workspace_id = ${workspaceId}
       ORDER BY hosting ->> 'startedAt' DESC, id`;
    return running.map(({ id }) => id);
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
        AND: [
          where,
          inScope(actor, query.scope),
          withStatus(query['statuses[]']),
          withIdPrefix(query.id_prefix),
          withTitle(query.title),
          ...withHosting(query),
        ],
        kind: query.kind,
        workspaceId: query.project_id ? { in: actor.workspaceIds } : actor.workspaceId,
        archivedAt: query.include_archived ? undefined : null,
        state: query.state,
        harness: query.harness,
        projectId: query.project_id,
        groupName: query.group,
        externalId: query.external_id,
        revisionId: query.workspace_revision_id,
      },
      include: { owner: { select: { email: true } } },
    });
    return mapPage(toPage(rows), ({ owner, ...row }) => ({ ...row, ownerEmail: owner.email }) as Session);
  }

  /** Of the member's own and those shared with them. */
  async listReadable(
    tx: Tx,
    actor: Actor,
    { where = {}, ...args }: Pick<Prisma.SessionFindManyArgs, 'where' | 'orderBy' | 'take'>,
  ): Promise<Session[]> {
    const rows = await tx.prisma.session.findMany({
      ...args,
      where: { AND: [where, inScope(actor, 'mine')], workspaceId: { in: actor.workspaceIds } },
      include: { owner: { select: { email: true } } },
    });
    return rows.map(({ owner, ...row }) => ({ ...row, ownerEmail: owner.email }) as Session);
  }

  /** The members that it is shared with by name. */
  async listSharedWith(tx: Tx, id: string): Promise<string[]> {
    const shares = await tx.sql<{ memberId: string }>`SELECT member_id FROM session_shares WHERE session_id = ${id}`;
    return shares.map(({ memberId }) => memberId);
  }

  /** Those in the workspace that are the member's own, or shared with them. */
  async readableAmong(tx: Tx, { memberId }: Actor, workspaceId: string, ids: string[]): Promise<string[]> {
    const readable = await tx.sql<{ id: string }>`
      SELECT id FROM sessions s
       WHERE id = ANY(${ids}) AND workspace_id = ${workspaceId}
         AND (owner_id = ${memberId} OR open_to_all
              OR EXISTS (SELECT FROM session_shares WHERE session_id = s.id AND member_id = ${memberId}))`;
    return readable.map(({ id }) => id);
  }

  findTitles(tx: Tx, ids: string[]): Promise<{ id: string; title: string | null }[]> {
    return tx.sql`SELECT id, coalesce(title, prompt_title) AS title FROM sessions WHERE id = ANY(${ids})`;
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

export function inScope({ memberId }: Actor, scope: ListSessions['scope']): Prisma.SessionWhereInput {
  const own = { ownerId: memberId };
  const shared = { NOT: own, OR: [{ openToAll: true }, { shares: { some: { memberId } } }] };
  return { mine: { OR: [own, shared] }, owned: own, shared, all: {} }[scope];
}

function withStatus(statuses: SessionStatus[] | undefined): Prisma.SessionWhereInput {
  if (!statuses) return {};
  const terminated = { OR: [{ state: 'finalized' }, { archivedAt: { not: null } }] };
  const inPhase = (phase: string): Prisma.SessionWhereInput => ({ run: { path: ['phase'], equals: phase } });
  const conditions: Record<SessionStatus, Prisma.SessionWhereInput> = {
    terminated,
    idle: { NOT: terminated, OR: [{ kind: 'attached' }, inPhase('idle'), inPhase('waiting')] },
    running: { OR: [inPhase('stepping'), { AND: [inPhase('queued'), { run: { path: ['failures'], equals: 0 } }] }] },
    rescheduling: { AND: [inPhase('queued'), { run: { path: ['failures'], gt: 0 } }] },
  };
  return { OR: statuses.map((status) => conditions[status]) };
}

function withTitle(piece: string | undefined): Prisma.SessionWhereInput {
  if (!piece) return {};
  return { OR: [{ title: containsInAnyCase(piece) }, { title: null, promptTitle: containsInAnyCase(piece) }] };
}

function withHosting({ agent_id, agent_version, memory_store_id }: ListSessions): Prisma.SessionWhereInput[] {
  const filters = [
    agent_id !== undefined && { path: ['agent', 'id'], equals: agent_id },
    agent_version !== undefined && { path: ['agent', 'version'], equals: agent_version },
    memory_store_id !== undefined && { path: ['resources'], array_contains: [{ memory_store_id }] },
  ];
  return filters.flatMap((hosting) => (hosting ? [{ hosting }] : []));
}

function withIdPrefix(prefix: string | undefined): Prisma.SessionWhereInput {
  if (!prefix) return {};
  const ours = [prefix, `${ID_PREFIXES.session}_${prefix}`].map((start) => ({ id: startsWith(start) }));
  return { OR: [...ours, { externalId: startsWith(prefix) }] };
}
