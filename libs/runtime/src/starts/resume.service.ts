import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import type { Resumed, ResumeSession } from '#libs/contract';
import { LifecycleService, Runtimes, WorkEndings } from '#libs/lifecycle';
import { AppError, Database, Maintenance, type Tx } from '#libs/platform';
import {
  isActive,
  isHosted,
  isReadOnly,
  lifecycleOf,
  NEW_RUN,
  SessionsRepository,
  SessionTransitions,
  type HostedSession,
  type Session,
} from '#libs/sessions';
import { HostedAdmissions, type Admitted } from '#libs/workspaces';
import { DEFAULT_AGENT } from '../agents/agent.js';
import { Histories } from './histories.js';
import { Hostings } from './hostings.js';
import { LiveRuntimes } from './live-runtimes.js';

const isInTurn = (session: Session): boolean => isHosted(session) && session.run.phase !== 'idle';

/** Gives a session a new runtime. Nothing changes until the last transaction, so a resume that fails leaves all as it was. */
@Injectable()
export class ResumeService {
  constructor(
    private readonly db: Database,
    private readonly maintenance: Maintenance,
    private readonly admissions: HostedAdmissions,
    private readonly live: LiveRuntimes,
    private readonly hostings: Hostings,
    private readonly histories: Histories,
    private readonly sessions: SessionsRepository,
    private readonly transitions: SessionTransitions,
    private readonly lifecycle: LifecycleService,
    private readonly runtimes: Runtimes,
    private readonly work: WorkEndings,
  ) {}

  async resume(actor: Actor, id: string, request: ResumeSession): Promise<Resumed> {
    const found = await this.db.inTenant(actor.tenantId, async (tx) => {
      if (!isHosted(await this.sessions.getOwned(tx, actor, id)) && !request.hosted) return undefined;
      await this.maintenance.admit(tx);
      // Under the lock, so that a close or a failure that is being recorded is waited for.
      return this.sessions.lockOwned(tx, actor, id);
    });
    if (!found) return this.lifecycle.resumeAttached(actor, id);
    this.demandResumable(found);
    if (isInTurn(found) && !request.take_over) return { id, already_active: true };

    return this.admit(actor, found, async (tx, session, inWorkspace, admitted) => {
      // What came while the probes ran came after this resume: a close stands, and so does another's runtime.
      const isOvertaken = session.run?.epoch !== found.run?.epoch;
      if (isOvertaken && session.state === 'closed') return { id, already_active: false };
      const isPlaced = Boolean(request.environment_id ?? request.runner_id ?? request.cwd);
      const isActiveNow = isInTurn(session) ? !request.take_over : isOvertaken && session.state === 'open' && !isPlaced;
      if (isActiveNow) return { id, already_active: true };

      const hosted = await this.host(tx, inWorkspace, session, admitted, request);
      await (isInTurn(session) ? this.work.takeAway(tx, hosted) : this.runtimes.apply(tx, hosted, { type: 'resume' }));
      return { id, already_active: isInTurn(session) };
    });
  }

  /** For a message to a session that has ended. It keeps its placement, and `then` runs in the commit that opens it. */
  wake<Result>(
    actor: Actor,
    found: HostedSession,
    then: (tx: Tx, session: HostedSession) => Promise<Result>,
  ): Promise<Result> {
    return this.admit(actor, found, async (tx, session, inWorkspace, admitted) => {
      if (!isHosted(session)) throw new AppError('session_live');
      if (session.state === 'open') return then(tx, session);
      const hosted = await this.host(tx, inWorkspace, session, admitted, { runner_id: session.hosting.runnerId });
      return then(tx, (await this.runtimes.apply(tx, hosted, { type: 'resume' })).session);
    });
  }

  private admit<Result>(
    caller: Actor,
    found: Session,
    start: (tx: Tx, session: Session, actor: Actor, admitted: Admitted) => Promise<Result>,
  ): Promise<Result> {
    const { id, tenantId, workspaceId, revisionId, hosting } = found;
    const actor = { ...caller, workspaceId };
    const candidate = { tenantId, workspaceId, revisionId: revisionId ?? undefined, model: hosting?.model ?? null };
    return this.admissions.admit(candidate, (tx, admitted) =>
      this.live.admit(tx, actor, id, async () => {
        // It may have been deleted, archived or resumed while the probes ran.
        const session = await this.sessions.getOwned(tx, actor, id);
        this.demandResumable(session);
        return start(tx, session, actor, admitted);
      }),
    );
  }

  private demandResumable(session: Session): void {
    if (isReadOnly(lifecycleOf(session))) throw new AppError('session_read_only');
    if (!isHosted(session) && isActive(session, this.transitions.quietSince())) throw new AppError('session_live');
  }

  private async host(
    tx: Tx,
    actor: Actor,
    session: Session,
    admitted: Admitted,
    request: ResumeSession,
  ): Promise<HostedSession> {
    if (isHosted(session))
      return this.sessions.saveHosting(
        tx,
        session,
        await this.hostings.resumed(tx, actor, admitted, session.hosting, request),
      );

    const hosting = await this.hostings.first(tx, actor, admitted, DEFAULT_AGENT, {
      ...request,
      cwd: request.cwd ?? session.cwd,
    });
    const context = await this.histories.adopt(tx, actor, session);
    const run = { ...NEW_RUN, epoch: session.run?.epoch ?? 0 };
    return this.sessions.saveHosting(
      tx,
      { ...session, run, revisionId: admitted.revision.id },
      { ...hosting, context },
    );
  }
}
