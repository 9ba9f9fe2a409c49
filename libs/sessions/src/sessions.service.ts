import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { AccessWatch, AuditLog, demand, type Actor } from '#libs/auth';
import type {
  ListEvents,
  ListSessions,
  Page,
  SessionEvent,
  Session as SessionResource,
  UpdateSession,
} from '#libs/contract';
import { Database, mapPage, patchMetadata, readCursor, timeRange, writeCursor } from '#libs/platform';
import { scrub } from '#libs/redaction';
import { EventLog } from './event-log.js';
import { shownTo } from './event.js';
import { HostedSettings } from './hosted/hosted-settings.js';
import { IndexRequests } from './index-requests.js';
import { SessionAccess } from './session-access.js';
import { SessionTransitions } from './session-transitions.js';
import { toSessionResource, type Session } from './session.js';
import { SessionsRepository } from './sessions.repository.js';

const Seq = z.int32().nonnegative();

@Injectable()
export class SessionsService {
  constructor(
    private readonly db: Database,
    private readonly sessions: SessionsRepository,
    private readonly transitions: SessionTransitions,
    private readonly log: EventLog,
    private readonly indexing: IndexRequests,
    private readonly access: SessionAccess,
    private readonly settings: HostedSettings,
    private readonly callers: AccessWatch,
    private readonly audit: AuditLog,
  ) {}

  describe(session: Session): SessionResource {
    return toSessionResource(session, this.transitions.quietSince());
  }

  get(actor: Actor, id: string): Promise<SessionResource> {
    return this.db.inTenant(actor.tenantId, async (tx) =>
      this.describe((await this.access.read(tx, actor, id, 'session')).session),
    );
  }

  async findOwnHosted(actor: Actor, id: string): Promise<Pick<Session, 'id' | 'harness'> | undefined> {
    const [found] = await this.db.lookUp(
      actor.tenantId,
      ({ sql }) => sql<Pick<Session, 'id' | 'harness'>>`
      SELECT id, harness FROM sessions
       WHERE id = ${id} AND kind = 'hosted' AND owner_id = ${actor.memberId} AND workspace_id = ANY (${actor.workspaceIds})`,
    );
    return found;
  }

  async list(actor: Actor, query: ListSessions): Promise<Page<SessionResource>> {
    if (query.scope === 'all') demand(actor, 'session.oversee');
    const page = await this.db.inTenant(actor.tenantId, async (tx) => {
      // A title is the start of someone's first prompt.
      if (query.scope === 'all') await this.audit.record(tx, actor, 'session.list', actor.workspaceId);
      return this.sessions.list(tx, actor, query);
    });
    return mapPage(page, (session) => this.describe(session));
  }

  async update(actor: Actor, id: string, changes: UpdateSession): Promise<SessionResource> {
    const { title, group, metadata, context } = scrub(changes);
    if (changes.model) await this.settings.demandUsable(actor, id, changes.model);
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const session = await this.settings.change(tx, await this.sessions.lockOwned(tx, actor, id), {
        ...changes,
        context,
      });
      const updated = await this.sessions.save(tx, {
        ...session,
        title: title === undefined ? session.title : title,
        groupName: group === undefined ? session.groupName : group,
        metadata: patchMetadata(session.metadata, metadata),
      });
      if (title !== undefined) this.indexing.changed(tx, 'session', id);
      return this.describe(updated);
    });
  }

  listEvents(actor: Actor, id: string, query: ListEvents): Promise<Page<SessionEvent>> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const { session } = await this.access.read(tx, actor, id, 'events');
      const start = query.after === undefined ? 0 : await this.log.placeOf(tx, session, query.after);
      const reached = readCursor(query.page, Seq);
      const seq = query.order === 'asc' ? { gt: reached ?? start } : { gt: start, lt: reached };
      const { events, more } = await this.log.read(tx, id, { ...query, seq, processedAt: timeRange(query) });
      // After the read, so that a runner is never shown an event that was stored after it was fenced.
      if (actor.grant) await this.callers.demandStillHeld(tx, actor);
      return {
        data: shownTo(actor.memberId, session, events),
        next_page: more ? writeCursor(events.at(-1)?.seq) : null,
      };
    });
  }
}
