import { Injectable } from '@nestjs/common';
import type { CheckFailure } from '#libs/contract';
import { after, Clock, Database, Handles, Log, Outbox, type Job, type JobHandler, type Tx } from '#libs/platform';
import { EmbeddingBacklog, type Batch } from '#libs/search';
import { Embedder, EmbeddingModels, Secrets, type EmbeddingModel, type Endpoint } from '#libs/workspaces';

/** Then a run starts no more batches, and gives its place in the queue to others. */
const RUN_MS = 3000;
/** In one process, so that endpoints which hang cannot fill the queue's places. */
const MOST_RUNS = 2;
const CROWDED_MS = 1000;
const BATCH_TIMEOUT_MS = 30_000;
const TRIAL_TIMEOUT_MS = 5000;
const LEASE_MS = 60_000;
const FIRST_BACKOFF_MS = 5000;
const LONGEST_BACKOFF_MS = 300_000;

/** Failures that one text may cause. Whether the endpoint takes another tells. */
const MAYBE_THE_TEXT: CheckFailure[] = ['bad_answer', 'bad_vectors', 'timed_out', 'unreachable'];
const TRIAL_TEXT = 'A short note.';

/** Brings a workspace's vectors into line with its model. One run at a time calls the endpoint. */
@Injectable()
@Handles('search.embed')
export class EmbedJob implements JobHandler {
  private readonly running = new Set<Job>();

  constructor(
    private readonly db: Database,
    private readonly models: EmbeddingModels,
    private readonly secrets: Secrets,
    private readonly embedder: Embedder,
    private readonly backlog: EmbeddingBacklog,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async run(job: Job): Promise<void> {
    const workspaceId = await this.outbox.subjectOf(job);
    if (!workspaceId) return;
    await this.dropOutdated(job.tenantId, workspaceId);
    if (this.running.size >= MOST_RUNS) {
      const dueAt = after(this.clock.now(), CROWDED_MS);
      return this.outbox.complete(job, (tx) => this.outbox.schedule(tx, job.kind, workspaceId, dueAt));
    }
    this.running.add(job);
    await this.takeTurn(job.tenantId, workspaceId).finally(() => this.running.delete(job));
    await this.outbox.complete(job, (tx) => this.scheduleNext(tx, workspaceId));
  }

  private async takeTurn(tenantId: string, workspaceId: string): Promise<void> {
    const endpoint = await this.db.inTenant(tenantId, (tx) => this.claim(tx, workspaceId));
    if (!endpoint) return;
    const failure = await this.work(tenantId, endpoint);
    if (failure) this.log.warn('could not compute embeddings', { workspace_id: workspaceId, failure });
    await this.db.inTenant(tenantId, (tx) => this.release(tx, endpoint.model, failure));
  }

  private async dropOutdated(tenantId: string, workspaceId: string): Promise<void> {
    for (let more = true; more;) {
      more = await this.db.inTenant(tenantId, async (tx) => {
        const id = await this.backlog.findOutdated(tx, workspaceId);
        if (id) await this.backlog.startOver(tx, id);
        return id !== undefined;
      });
    }
  }

  private async claim(tx: Tx, workspaceId: string): Promise<Endpoint | undefined> {
    const [model, now] = [await this.models.lock(tx, workspaceId), this.clock.now()];
    if (!model || (model.notBefore && model.notBefore > now)) return undefined;
    await this.models.update(tx, model, { notBefore: after(now, LEASE_MS) });
    return { model, resolve: await this.secrets.resolver(tx, workspaceId) };
  }

  private async work(tenantId: string, endpoint: Endpoint): Promise<CheckFailure | undefined> {
    const { workspaceId, key } = endpoint.model;
    for (const end = performance.now() + RUN_MS; performance.now() < end;) {
      const batch = await this.db.inTenant(tenantId, (tx) => this.backlog.nextBatch(tx, workspaceId, key));
      const failure = batch && (await this.embed(tenantId, endpoint, batch));
      if (!batch || failure) return failure;
    }
    return undefined;
  }

  /** Gives a failure only if it is the endpoint's, and not the batch's. */
  private async embed(tenantId: string, endpoint: Endpoint, batch: Batch): Promise<CheckFailure | undefined> {
    const { model } = endpoint;
    const inputs = batch.pieces.map(({ input }) => input);
    const result = await this.embedder.embed(endpoint, inputs, BATCH_TIMEOUT_MS);
    if ('failure' in result) {
      if (!MAYBE_THE_TEXT.includes(result.failure)) return result.failure;
      const trial = await this.embedder.embed(endpoint, [TRIAL_TEXT], TRIAL_TIMEOUT_MS);
      if ('failure' in trial) return trial.failure;
      await this.db.inTenant(tenantId, (tx) => this.backlog.setBack(tx, batch));
      return undefined;
    }
    const dimensions = result.vectors[0]?.length ?? null;
    await this.db.inTenant(tenantId, async (tx) => {
      await this.backlog.settle(tx, batch, result.vectors);
      if (model.dimensions === null) await this.models.update(tx, model, { dimensions });
    });
    model.dimensions = dimensions;
    return undefined;
  }

  private release(tx: Tx, model: EmbeddingModel, failure: CheckFailure | undefined): Promise<void> {
    if (!failure) return this.models.update(tx, model, { notBefore: null, failure: null, failures: 0 });
    const notBefore = after(this.clock.now(), Math.min(FIRST_BACKOFF_MS * 2 ** model.failures, LONGEST_BACKOFF_MS));
    return this.models.update(tx, model, { notBefore, failure, failures: model.failures + 1 });
  }

  private async scheduleNext(tx: Tx, workspaceId: string): Promise<void> {
    const model = await this.models.lock(tx, workspaceId);
    const { dueAt, isCaughtUp } = await this.backlog.outlook(tx, workspaceId);
    if (model?.isReplacing && isCaughtUp) await this.models.update(tx, model, { isReplacing: false });
    if (dueAt)
      await this.outbox.schedule(tx, 'search.embed', workspaceId, new Date(Math.max(+dueAt, +(model?.notBefore ?? 0))));
  }
}
