import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { ID_PREFIXES, newId, type HandoffState, type ListHandoffs, type Page } from '#libs/contract';
import { after, byCreation, Clock, Config, notFound, Outbox, startsWith, type Prisma, type Tx } from '#libs/platform';
import { IndexRequests, type Session } from '#libs/sessions';
import { normalizeFolder } from '#libs/workspaces';
import type { BatonText } from './baton/compose.js';
import type { Handoff } from './handoff.js';
import type { Candidate, Spot } from './spot.js';

type Parties = Pick<Handoff, 'fromMemberId' | 'fromSessionId' | 'fromHarness' | 'toMemberId' | 'toHarness'>;
export type NewHandoff = BatonText & Spot & Parties & Pick<Handoff, 'workspaceId' | 'origin' | 'asOf'>;

const CANDIDATES = 100;

const idsOf = (rows: { id: string }[]): string[] => rows.map(({ id }) => id);

@Injectable()
export class HandoffsRepository {
  constructor(
    private readonly outbox: Outbox,
    private readonly clock: Clock,
    private readonly config: Config,
    private readonly indexing: IndexRequests,
  ) {}

  /**
   * Automatic batons are their owner's alone, so this lock orders all that refreshes, expires or delivers them.
   * It is taken after the session's own lock.
   */
  lockScope(tx: Tx, memberId: string): Promise<void> {
    return tx.lock('handoffScope', memberId);
  }

  /** By the server's clock: a client whose own is far behind must not leave handoffs that have already expired. */
  newExpiry(): Date {
    return after(this.clock.now(), this.config.handoffTtlMs);
  }

  async create(tx: Tx, values: NewHandoff): Promise<Handoff> {
    const now = this.clock.now();
    const handoff = (await tx.prisma.handoff.create({
      data: {
        ...(await tx.masked(values)),
        tenantId: tx.tenantId,
        id: newId('handoff'),
        state: 'open',
        expiresAt: this.newExpiry(),
        createdAt: now,
        updatedAt: now,
      },
    })) as Handoff;
    this.indexing.changed(tx, 'handoff', handoff.id);
    await this.watchForExpiry(tx, handoff);
    return handoff;
  }

  watchForExpiry(tx: Tx, handoff: Handoff): Promise<void> {
    return this.outbox.schedule(tx, 'handoff.expire', handoff.id, handoff.expiresAt);
  }

  async update(tx: Tx, id: string, changes: Partial<Handoff>): Promise<Handoff> {
    const where = { tenantId_id: { tenantId: tx.tenantId, id } };
    return (await tx.prisma.handoff.update({
      where,
      data: { ...(await tx.masked(changes)), updatedAt: this.clock.now() },
    })) as Handoff;
  }

  async find(tx: Tx, id: string): Promise<Handoff | undefined> {
    const [handoff] = await tx.sql<Handoff>`SELECT * FROM handoffs WHERE id = ${id}`;
    return handoff;
  }

  findAll(tx: Tx, ids: string[]): Promise<Handoff[]> {
    return tx.sql`SELECT * FROM handoffs WHERE id = ANY(${ids})`;
  }

  async idsFrom(tx: Tx, sessionId: string): Promise<string[]> {
    return idsOf(await tx.sql`SELECT id FROM handoffs WHERE from_session_id = ${sessionId}`);
  }

  /** Of the member's handoffs, those whose time is up though no worker has said so yet. */
  async idsOverdue(tx: Tx, { memberId }: Actor, workspaceId: string): Promise<string[]> {
    return idsOf(
      await tx.sql`
        SELECT id FROM handoffs
         WHERE workspace_id = ${workspaceId} AND state = 'open' AND expires_at <= ${this.clock.now()}
           AND (to_member_id IS NULL OR to_member_id = ${memberId} OR from_member_id = ${memberId})`,
    );
  }

  /** One has ended if it has expired or been cancelled. */
  async visibleAmong(
    tx: Tx,
    { memberId }: Actor,
    workspaceId: string,
    ids: string[],
    includeEnded: boolean,
  ): Promise<string[]> {
    return idsOf(
      await tx.sql`
        SELECT id FROM handoffs
         WHERE id = ANY(${ids}) AND workspace_id = ${workspaceId}
           AND (to_member_id IS NULL OR to_member_id = ${memberId} OR from_member_id = ${memberId})
           AND (${includeEnded} OR state = 'accepted' OR (state = 'open' AND expires_at > ${this.clock.now()}))`,
    );
  }

  /** In one order, or two sessions that took each other's handoffs could not be deleted at once. */
  async lockAllOf(tx: Tx, sessionId: string): Promise<void> {
    await tx.sql`
      SELECT FROM handoffs WHERE from_session_id = ${sessionId} OR accepted_by_session_id = ${sessionId}
       ORDER BY id FOR UPDATE`;
  }

  async lock(tx: Tx, id: string): Promise<Handoff | undefined> {
    const [handoff] = await tx.sql<Handoff>`SELECT * FROM handoffs WHERE id = ${id} FOR NO KEY UPDATE`;
    return handoff;
  }

  async getVisible(tx: Tx, actor: Actor, id: string): Promise<Handoff> {
    const where = { id, workspaceId: { in: actor.workspaceIds }, ...visibleTo(actor) };
    const handoff = await tx.prisma.handoff.findFirst({ where });
    if (!handoff) throw notFound('Handoff');
    return handoff as Handoff;
  }

  async list(tx: Tx, actor: Actor, query: ListHandoffs): Promise<Page<Handoff>> {
    const { where, args, toPage } = byCreation(query);
    const rows = await tx.prisma.handoff.findMany({
      ...args,
      where: {
        AND: [
          where,
          visibleTo(actor),
          inBox(actor, query.box),
          inState(query.state, this.clock.now()),
          withIdPrefix(query.id_prefix),
        ],
        workspaceId: query.project_id || query.from_session_id ? { in: actor.workspaceIds } : actor.workspaceId,
        projectId: query.project_id,
        fromSessionId: query.from_session_id,
      },
    });
    return toPage(rows as Handoff[]);
  }

  /**
   * Open handoffs that may concern this session, in the order of delivery: on purpose first, then the newest.
   * Those of its own folder and branch lead, so that no number of others can push them past the limit.
   */
  listCandidates(tx: Tx, receiver: Session, quietSince: Date): Promise<Candidate[]> {
    const folder = normalizeFolder(receiver.cwd);
    return tx.sql<Candidate>`
      SELECT h.*, coalesce(s.state = 'open' AND s.archived_at IS NULL AND s.last_active_at > ${quietSince}, false) AS source_active
        FROM handoffs h LEFT JOIN sessions s ON s.id = h.from_session_id
       WHERE h.workspace_id = ${receiver.workspaceId} AND h.state = 'open' AND h.expires_at > ${this.clock.now()}
         AND (h.to_member_id = ${receiver.ownerId} OR h.to_member_id IS NULL)
         AND h.from_session_id IS DISTINCT FROM ${receiver.id}
         AND (h.project_id = ${receiver.projectId}
              OR starts_with(${folder}, h.folder)
              OR (h.project_id IS NULL AND h.folder IS NULL)
              OR h.to_member_id <> h.from_member_id)
       ORDER BY ((h.project_id = ${receiver.projectId} AND starts_with(${receiver.subpath}, h.subpath)
                  OR starts_with(${folder}, h.folder))
                 AND (h.any_branch OR h.branch IS NOT DISTINCT FROM ${receiver.branch})) IS NOT TRUE,
                h.origin = 'checkpoint', h.to_member_id IS NULL, h.as_of DESC, h.created_at DESC
       LIMIT ${CANDIDATES}`;
  }

  /**
   * The member's inbox, less what they left for others and the batons of sessions that are still at work. What is for
   * them in person goes first, and their own batons last.
   */
  listWaiting(tx: Tx, actor: Actor, quietSince: Date, limit: number): Promise<(Handoff & { total: number })[]> {
    return tx.sql`
      SELECT h.*, count(*) OVER ()::int AS total FROM handoffs h
       WHERE h.workspace_id = ${actor.workspaceId} AND h.state = 'open' AND h.expires_at > ${this.clock.now()}
         AND (h.to_member_id = ${actor.memberId} OR (h.to_member_id IS NULL AND h.from_member_id <> ${actor.memberId}))
         AND NOT (h.origin = 'checkpoint' AND EXISTS (
           SELECT FROM sessions s
            WHERE s.id = h.from_session_id AND s.state = 'open' AND s.archived_at IS NULL AND s.last_active_at > ${quietSince}))
       ORDER BY h.origin = 'checkpoint', h.to_member_id IS NULL, h.as_of DESC, h.id
       LIMIT ${limit}`;
  }

  /** The rule is in WHERE, so of any number of rivals exactly one gets a row back. */
  async claimIfOpen(tx: Tx, id: string, receiver: Session): Promise<Handoff | undefined> {
    const now = this.clock.now();
    const [handoff] = await tx.sql<Handoff>`
      UPDATE handoffs
         SET state = 'accepted', accepted_by_session_id = ${receiver.id}, accepted_by_member_id = ${receiver.ownerId},
             accepted_at = ${now}, updated_at = ${now}
       WHERE id = ${id} AND workspace_id = ${receiver.workspaceId}
         AND state = 'open' AND expires_at > ${now}
         AND (to_member_id IS NULL OR to_member_id = ${receiver.ownerId})
         AND (to_harness IS NULL OR to_harness = ${receiver.harness})
         AND NOT (origin = 'checkpoint' AND from_session_id = ${receiver.id})
      RETURNING *`;
    return handoff;
  }

  /** Opens an accepted handoff again, unless its own session has written a newer checkpoint since. */
  async release(tx: Tx, id: string): Promise<void> {
    const [handoff] = await tx.sql<Handoff>`
      UPDATE handoffs h
         SET state = CASE WHEN h.origin = 'checkpoint' AND EXISTS (
                       SELECT FROM handoffs newer
                        WHERE newer.from_session_id = h.from_session_id AND newer.id <> h.id
                          AND (newer.created_at >= h.created_at OR newer.state = 'open') AND newer.origin <> 'written'
                     ) THEN 'expired' ELSE 'open' END,
             accepted_by_session_id = NULL, accepted_by_member_id = NULL, accepted_at = NULL,
             updated_at = ${this.clock.now()}
       WHERE h.id = ${id} AND h.state = 'accepted'
      RETURNING *`;
    if (handoff?.state !== 'open') return;
    await this.watchForExpiry(tx, handoff);
    if (handoff.toMemberId) await this.freeStranded(tx, { memberId: handoff.toMemberId, id });
  }

  /**
   * Opens to the whole workspace what waits for a member who can no longer get into it. What they left for themselves
   * was never meant for anyone else, and stays theirs.
   */
  async freeStranded(tx: Tx, { memberId, id }: { memberId: string; id?: string }): Promise<void> {
    await tx.sql`
      UPDATE handoffs h SET to_member_id = NULL, to_harness = NULL, updated_at = ${this.clock.now()}
       WHERE h.to_member_id = ${memberId} AND h.id = coalesce(${id}, h.id) AND h.state = 'open'
         AND (h.from_member_id <> h.to_member_id OR (h.origin = 'written' AND h.declined_by_member_id <> h.to_member_id))
         AND NOT EXISTS (
           SELECT FROM members m JOIN workspace_members w ON w.member_id = m.id
            WHERE m.id = ${memberId} AND w.workspace_id = h.workspace_id AND m.deactivated_at IS NULL AND m.role IS NOT NULL)`;
  }

  /** Its automatic batons quote a session, so they go with it. What was written on purpose stays. Gives the ids of those that went. */
  async forgetSession(tx: Tx, sessionId: string): Promise<string[]> {
    const deleted = await tx.sql<{
      id: string;
    }>`DELETE FROM handoffs WHERE from_session_id = ${sessionId} AND origin <> 'written' RETURNING id`;
    await tx.sql`UPDATE handoffs SET from_session_id = NULL WHERE from_session_id = ${sessionId}`;
    await tx.sql`UPDATE handoffs SET accepted_by_session_id = NULL WHERE accepted_by_session_id = ${sessionId}`;
    return deleted.map(({ id }) => id);
  }
}

export function visibleTo({ memberId }: Actor): Prisma.HandoffWhereInput {
  return { OR: [{ toMemberId: null }, { toMemberId: memberId }, { fromMemberId: memberId }] };
}

function inBox({ memberId }: Actor, box: ListHandoffs['box']): Prisma.HandoffWhereInput {
  if (box === 'inbox') return { OR: [{ toMemberId: null }, { toMemberId: memberId }] };
  return box === 'sent' ? { fromMemberId: memberId } : {};
}

export function inState(state: HandoffState | undefined, now: Date): Prisma.HandoffWhereInput {
  if (state === 'open') return { state, expiresAt: { gt: now } };
  return state === 'expired' ? { OR: [{ state }, { state: 'open', expiresAt: { lte: now } }] } : { state };
}

function withIdPrefix(prefix: string | undefined): Prisma.HandoffWhereInput {
  return prefix ? { OR: [prefix, `${ID_PREFIXES.handoff}_${prefix}`].map((start) => ({ id: startsWith(start) })) } : {};
}
