import { Injectable } from '@nestjs/common';
import { WorkTokens, type Actor } from '#libs/auth';
import type { StopWork, Work } from '#libs/contract';
import { Links } from '#libs/memory-sync';
import { AppError, Clock, Database, Handles, Outbox, type Job, type JobHandler, type Tx } from '#libs/platform';
import { WorkItems, WorkService, type WorkItem, type WorkRef } from '#libs/runners';
import { isLive, lifecycleOf, type HostedSession } from '#libs/sessions';
import { Runtimes } from './runtimes.js';

/** The two ways in which a runner leaves a session: it says so, or its lease runs out. */
@Injectable()
@Handles('work.check_lease')
export class WorkEndings implements JobHandler {
  constructor(
    private readonly db: Database,
    private readonly work: WorkService,
    private readonly items: WorkItems,
    private readonly tokens: WorkTokens,
    private readonly runtimes: Runtimes,
    private readonly links: Links,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  async stop(actor: Actor, ref: WorkRef, { force, failure }: StopWork): Promise<WorkItem> {
    const stopped = await this.db.inTenant(actor.tenantId, async (tx) => {
      const found = await this.work.find(tx, actor, ref);
      const session = await this.runtimes.lock(tx, found.sessionId);
      const item = await this.work.lock(tx, actor, found);
      // Stopped by someone else, its runner still has files to upload.
      const stage = actor.grant?.work ? 'stopped' : 'fenced';
      if (item.state === 'stopped') return this.tokens.narrow(tx, item.tokenId, stage);
      if (!force && item.state !== 'queued') return this.items.requestStop(tx, item);
      return this.end(tx, session, item, stage, failure);
    });
    if (!stopped) throw new AppError('work_stopped');
    return stopped;
  }

  run(job: Job): Promise<void> {
    return this.outbox.complete(job, async (tx, id) => {
      const found = await tx.prisma.workItem.findFirst({ where: { id, state: { not: 'stopped' } } });
      if (!found) return;
      const session = await this.runtimes.lock(tx, found.sessionId);
      const item = await this.items.lock(tx, id);
      if (!item || item.state === 'stopped') return;
      if (item.leaseExpiresAt && item.leaseExpiresAt > this.clock.now())
        return this.outbox.schedule(tx, job.kind, id, item.leaseExpiresAt);
      await this.end(tx, session, item, 'fenced', item.leaseExpiresAt ? 'lease_lost' : undefined);
    });
  }

  /** For a session whose lock is held, and whose work is to go to another runner. */
  async takeAway(tx: Tx, session: HostedSession): Promise<void> {
    const item = await this.items.lockCurrent(tx, session.id);
    if (item) await this.items.end(tx, item, 'fenced');
    await this.runtimes.apply(tx, session, { type: 'runner_lost', hadBegun: Boolean(item?.acknowledgedAt) });
  }

  private async end(
    tx: Tx,
    session: HostedSession | undefined,
    item: WorkItem,
    stage: 'fenced' | 'stopped',
    failure?: Work['failure'],
  ): Promise<WorkItem> {
    const ended = await this.items.end(tx, item, stage, failure);
    if (session && item.isCurrent) {
      const lost = { type: 'runner_lost', hadBegun: item.acknowledgedAt !== null } as const;
      await this.runtimes.apply(
        tx,
        session,
        failure && failure !== 'lease_lost' ? { type: 'fail', fault: failure } : lost,
      );
    } else if (session && !isLive(lifecycleOf(session))) {
      // Its last uploads came after the flush that the session's end asked for.
      await this.links.flushFor(tx, session.id);
    }
    return ended;
  }
}
