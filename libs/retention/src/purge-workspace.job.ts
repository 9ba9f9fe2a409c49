import { Injectable } from '@nestjs/common';
import { LifecycleService } from '#libs/lifecycle';
import { MemoryPruning } from '#libs/memory';
import { Clock, Database, Handles, Outbox, type Job, type JobHandler, type Tx } from '#libs/platform';
import { SessionsRepository } from '#libs/sessions';

const STEPS_PER_RUN = 500;

/** Deletes a workspace a session or a store at a time, so that no transaction is long. */
@Injectable()
@Handles('workspace.purge')
export class PurgeWorkspaceJob implements JobHandler {
  constructor(
    private readonly db: Database,
    private readonly sessions: SessionsRepository,
    private readonly lifecycle: LifecycleService,
    private readonly memory: MemoryPruning,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  async run(job: Job): Promise<void> {
    const workspaceId = await this.outbox.subjectOf(job);
    let hasMore = workspaceId !== undefined;
    for (let step = 0; workspaceId && hasMore && step < STEPS_PER_RUN; step++) {
      hasMore = await this.db.inTenant(job.tenantId, (tx) => this.deleteAPart(tx, workspaceId));
    }
    await this.outbox.complete(job, async (tx, id) => {
      if (hasMore) return this.outbox.schedule(tx, job.kind, id, this.clock.now());
      await tx.prisma.handoff.deleteMany({ where: { workspaceId: id } });
      await tx.prisma.workspace.deleteMany({ where: { id } });
    });
  }

  private async deleteAPart(tx: Tx, workspaceId: string): Promise<boolean> {
    const next = await tx.prisma.session.findFirst({ where: { workspaceId }, select: { id: true } });
    if (!next) return this.memory.deleteAStore(tx, workspaceId);
    const session = await this.sessions.lock(tx, next.id);
    if (session) await this.lifecycle.erase(tx, session);
    return true;
  }
}
