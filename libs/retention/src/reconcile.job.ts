import { Injectable } from '@nestjs/common';
import { after, Clock, Database, Handles, Outbox, type Job, type JobHandler } from '#libs/platform';
import { RebuildJob } from '#libs/search';
import { EmbeddingModels, Workspaces } from '#libs/workspaces';
import { Retention } from './retention.js';

const INTERVAL_MS = 3_600_000;

/** Each tenant is always owed one of these, which schedules the next. */
@Injectable()
@Handles('tenant.reconcile')
export class ReconcileJob implements JobHandler {
  constructor(
    private readonly db: Database,
    private readonly workspaces: Workspaces,
    private readonly retention: Retention,
    private readonly rebuilds: RebuildJob,
    private readonly embeddingModels: EmbeddingModels,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  async run(job: Job): Promise<void> {
    const all = await this.db.inTenant(job.tenantId, (tx) => this.workspaces.list(tx, { includeRemoved: true }));
    await this.db.inTenant(job.tenantId, (tx) => this.rebuilds.scheduleOwed(tx));
    await this.db.inTenant(job.tenantId, (tx) => this.embeddingModels.scheduleAll(tx));
    let finished = true;
    for (const { id } of all) finished = (await this.retention.apply(job.tenantId, id)).finished && finished;
    const dueAt = after(this.clock.now(), finished ? INTERVAL_MS : 0);
    await this.outbox.complete(job, (tx, subjectId) => this.outbox.schedule(tx, job.kind, subjectId, dueAt));
  }
}
