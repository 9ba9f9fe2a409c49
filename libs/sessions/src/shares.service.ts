import { Injectable } from '@nestjs/common';
import { AuditLog, Members, type Actor } from '#libs/auth';
import type { SessionShares } from '#libs/contract';
import { Clock, Database, invalid, Notifier, Outbox, type Tx } from '#libs/platform';
import type { Session } from './session.js';
import { SessionsRepository } from './sessions.repository.js';

/** A share lets others read a session and follow it. All else stays its owner's. */
@Injectable()
export class SharesService {
  constructor(
    private readonly db: Database,
    private readonly sessions: SessionsRepository,
    private readonly members: Members,
    private readonly audit: AuditLog,
    private readonly notifier: Notifier,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  get(actor: Actor, id: string): Promise<SessionShares> {
    return this.db.inTenant(actor.tenantId, async (tx) => describe(tx, await this.sessions.getOwned(tx, actor, id)));
  }

  /** With nobody named, it is shared with its whole workspace. */
  share(actor: Actor, id: string, name: string | null): Promise<SessionShares> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const session = await this.sessions.lockOwned(tx, actor, id);
      if (name === null) return this.setOpen(tx, actor, session, true);
      const member = await this.members.findInWorkspace(tx, session.workspaceId, name);
      if (!member) throw invalid([{ path: ['with_user'], message: "is not a member of the session's workspace" }]);
      if (member.id === actor.memberId) throw invalid([{ path: ['with_user'], message: 'owns the session' }]);

      const data = { sessionId: id, memberId: member.id };
      const { count } = await tx.prisma.sessionShare.createMany({ data, skipDuplicates: true });
      if (count > 0) {
        await this.audit.record(tx, actor, 'session.share', id, { with: member.email });
        // Triggers do this for every other change of readers. One for a new share would fire in each restore too.
        await this.outbox.schedule(tx, 'search.refile', id, this.clock.now());
      }
      return describe(tx, session);
    });
  }

  unshare(actor: Actor, id: string, name: string | null): Promise<SessionShares> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const session = await this.sessions.lockOwned(tx, actor, id);
      // Wakes its streams, each of which then finds out whether it may go on.
      this.notifier.changed(tx, id);
      if (name === null) return this.setOpen(tx, actor, session, false);
      const member = await this.members.get(tx, name);
      const { count } = await tx.prisma.sessionShare.deleteMany({ where: { sessionId: id, memberId: member.id } });
      if (count > 0) await this.audit.record(tx, actor, 'session.unshare', id, { with: member.email });
      return describe(tx, session);
    });
  }

  private async setOpen(tx: Tx, actor: Actor, session: Session, openToAll: boolean): Promise<SessionShares> {
    if (session.openToAll !== openToAll) {
      await tx.prisma.session.updateMany({ where: { id: session.id }, data: { openToAll } });
      await this.audit.record(tx, actor, openToAll ? 'session.share' : 'session.unshare', session.id, {
        with: 'workspace',
      });
    }
    return describe(tx, { ...session, openToAll });
  }
}

async function describe(tx: Tx, { id, openToAll }: Session): Promise<SessionShares> {
  const users = await tx.prisma.member.findMany({
    where: { sessionShares: { some: { sessionId: id } } },
    select: { id: true, email: true },
    orderBy: { email: 'asc' },
  });
  return { type: 'session_shares', session_id: id, workspace: openToAll, users };
}
