import { Injectable } from '@nestjs/common';
import { AuditLog, can, type Actor } from '#libs/auth';
import { notFound, type Tx } from '#libs/platform';
import type { Session } from './session.js';
import { isSharedWith, SessionsRepository } from './sessions.repository.js';

/** Who may read a session: its owner, those that it is shared with, and an admin, each only from inside its workspace. */
@Injectable()
export class SessionAccess {
  constructor(
    private readonly sessions: SessionsRepository,
    private readonly audit: AuditLog,
  ) {}

  /** An admin's reading of what nobody shared with them goes into the audit log. */
  async read(
    tx: Tx,
    actor: Actor,
    id: string,
    part: 'session' | 'events' | 'stream' | 'receipts',
  ): Promise<{ session: Session; isAudited: boolean }> {
    const session = await this.sessions.find(tx, id);
    const right = session && (await this.rightOf(tx, actor, session));
    if (!session || !right) throw notFound('Session');
    const isAudited = right === 'admin';
    if (isAudited) await this.audit.record(tx, actor, 'session.read', id, { owner: session.ownerEmail, part });
    return { session, isAudited };
  }

  async rightOf(tx: Tx, actor: Actor, session: Session): Promise<'owner' | 'shared' | 'admin' | undefined> {
    if (!actor.workspaceIds.includes(session.workspaceId)) return undefined;
    if (session.ownerId === actor.memberId) return 'owner';
    if (await isSharedWith(tx, actor, session)) return 'shared';
    return can(actor, 'session.oversee') ? 'admin' : undefined;
  }
}
