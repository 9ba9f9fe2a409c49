import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { AppError, Maintenance, type Tx } from '#libs/platform';
import { Revisions } from '#libs/workspaces';
import { lifecycleOf, type Session } from './session.js';
import { isReadOnly } from './session.machine.js';
import { SessionsRepository } from './sessions.repository.js';

@Injectable()
export class Resumptions {
  constructor(
    private readonly sessions: SessionsRepository,
    private readonly maintenance: Maintenance,
    private readonly revisions: Revisions,
  ) {}

  /** Locks a session that may be resumed now. Of access, barrier, state and revision, the first to fail answers. */
  async admit(tx: Tx, actor: Actor, id: string): Promise<Session> {
    await this.sessions.getOwned(tx, actor, id);
    await this.maintenance.admit(tx);
    const session = await this.sessions.lockOwned(tx, actor, id);
    await this.demandResumable(tx, session);
    return session;
  }

  /** For a caller that has passed the barrier and holds the session's lock. */
  async demandResumable(tx: Tx, session: Session): Promise<void> {
    if (isReadOnly(lifecycleOf(session))) throw new AppError('session_read_only');
    // It needs no lock: the revision of a session that can be resumed is not pruned.
    if (session.revisionId) await this.revisions.getPinned(tx, session.workspaceId, session.revisionId);
  }
}
