import { Injectable } from '@nestjs/common';
import { can, demand, workspaceNamed, type Principal } from '#libs/auth';
import { ERRORS, type Readiness as Report, type ReadinessQuery } from '#libs/contract';
import { Clock, Database, Handles, Outbox, type Job, type JobHandler } from '#libs/platform';
import { EmbeddingModels } from '../embedding/embedding-models.js';
import { Revisions } from '../revisions/revisions.js';
import { Bindings } from './bindings.js';
import { Readiness, refusalOf } from './readiness.js';

/** Whether a hosted session could start in a workspace now. */
@Injectable()
@Handles('workspace.prewarm')
export class ReadinessService implements JobHandler {
  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly bindings: Bindings,
    private readonly readiness: Readiness,
    private readonly embeddingModels: EmbeddingModels,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  async get(caller: Principal, workspace: string, query: ReadinessQuery): Promise<Report> {
    const { id } = workspaceNamed(caller, workspace);
    if (query.refresh) demand(caller, 'workspace.administer');
    const report = await this.assess(caller.tenantId, id, query);
    return can(caller, 'workspace.administer') ? report : { ...report, checks: null };
  }

  prewarm(caller: Principal, workspace: string): Promise<void> {
    const { id } = workspaceNamed(caller, workspace);
    return this.db.inTenant(caller.tenantId, (tx) =>
      this.outbox.schedule(tx, 'workspace.prewarm', id, this.clock.now()),
    );
  }

  /** Settled first: a prewarm that is lost only leaves the check to the next session. */
  async run(job: Job): Promise<void> {
    let workspaceId: string | undefined;
    await this.outbox.complete(job, async (tx, id) => {
      workspaceId = (await tx.prisma.workspace.findFirst({ where: { id } }))?.id;
      await this.embeddingModels.hurry(tx, id);
    });
    if (workspaceId) await this.assess(job.tenantId, workspaceId, { refresh: false });
  }

  private async assess(tenantId: string, workspaceId: string, query: ReadinessQuery): Promise<Report> {
    const revision = await this.db.inTenant(tenantId, (tx) => this.revisions.getActive(tx, workspaceId));
    const bound = await this.bindings.of(revision);
    const isBound = bound.faults.length === 0;
    const { checks, checkedAt } = isBound
      ? await this.readiness.check(revision, bound, query)
      : { checks: bound.faults, checkedAt: this.clock.now() };
    const code = isBound ? refusalOf(checks) : 'workspace_not_activatable';
    const verdict = { ready: code === null, code, message: code && ERRORS[code].message };
    return { type: 'readiness', revision_id: revision.id, ...verdict, checked_at: checkedAt.toISOString(), checks };
  }
}
