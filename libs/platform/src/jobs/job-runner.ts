import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, Module, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { DiscoveryModule, DiscoveryService } from '@nestjs/core';
import type { ErrorCode } from '#libs/contract';
import { Config } from '../config.js';
import { Database } from '../database/database.js';
import { workContext } from '../context.js';
import { AppError } from '../errors.js';
import { Log } from '../log.js';
import { Activity } from '../monitoring/activity.js';
import { Metrics } from '../monitoring/metrics.js';
import { MonitoringModule } from '../monitoring/monitoring.module.js';
import { Tracing } from '../monitoring/tracing.js';
import { Handles, JOB_KINDS, type Job, type JobHandler, type JobKind } from './job.js';
import { Outbox } from './outbox.js';
import { openQueue, type JobQueue } from './queue.js';

const RELAY_BATCH = 200;
const RELAY_INTERVAL_MS = 500;
const CLOSE_GRACE_MS = 5000;

/** Relays due outbox rows to the queue, and runs what the queue delivers. */
@Injectable()
class JobRunner implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly stopping = new AbortController();
  private running?: Promise<void>;

  constructor(
    private readonly config: Config,
    private readonly db: Database,
    private readonly outbox: Outbox,
    private readonly discovery: DiscoveryService,
    private readonly activity: Activity,
    private readonly metrics: Metrics,
    private readonly tracing: Tracing,
    private readonly log: Log,
  ) {}

  onApplicationBootstrap(): void {
    const handlers = new Map(JOB_KINDS.map((kind) => [kind, this.getHandler(kind)]));
    const queue = openQueue(this.config, this.db.installation, {
      run: (job) => this.observe(job, () => this.run(job, handlers.get(job.kind))),
      onError: (error) => this.log.warn('queue error', { error }),
    });
    this.metrics.watchQueue(queue);
    this.running = this.relay(queue).then(() => queue.close());
  }

  /** With the queue unreachable, closing it never ends. Giving up loses nothing: the outbox has every job. */
  async onModuleDestroy(): Promise<void> {
    this.stopping.abort();
    await Promise.race([this.running, sleep(CLOSE_GRACE_MS, undefined, { ref: false })]);
  }

  private getHandler(kind: JobKind): JobHandler {
    const provider = this.discovery
      .getProviders({ metadataKey: Handles.KEY })
      .find((candidate) => this.discovery.getMetadataByDecorator(Handles, candidate) === kind);
    if (!provider) throw new Error(`No handler for jobs of kind ${kind}.`);
    return provider.instance as JobHandler;
  }

  private async relay(queue: JobQueue): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      const watch = this.outbox.watch(signal);
      if ((await this.offerDue(queue)) < RELAY_BATCH) await watch.changedWithin(RELAY_INTERVAL_MS);
      watch.stop();
    }
  }

  private async offerDue(queue: JobQueue): Promise<number> {
    try {
      const due = await this.outbox.takeDue(RELAY_BATCH);
      if (due.length > 0) await queue.offer(due);
      return due.length;
    } catch (error) {
      this.log.warn('could not relay jobs', { error });
      return 0;
    }
  }

  private async observe({ id, kind }: Job, run: () => Promise<ErrorCode | undefined>): Promise<void> {
    const started = performance.now();
    const span = this.tracing.begin(`job ${kind}`, 'CONSUMER');
    const ids = { job_id: id, job_kind: kind, trace_id: span?.traceId };
    const failure = await workContext.run({ ids }, () => this.tracing.within(span, run));
    this.activity.jobEnded(kind, failure ? 'failed' : 'done', (performance.now() - started) / 1000);
    span?.end({ 'carryover.job.id': id, 'carryover.job.kind': kind, 'error.type': failure });
  }

  /** Gives the code of the error, if the job fails. */
  private async run(job: Job, handler: JobHandler | undefined): Promise<ErrorCode | undefined> {
    try {
      if (!handler) throw new Error('This version has no handler for the job.');
      await handler.run(job);
      return undefined;
    } catch (error) {
      this.log.error('job failed, and will be offered again', { error });
      const { code } = AppError.from(error);
      await this.outbox
        .recordFailure(job, code)
        .catch((cause: unknown) => this.log.warn("could not record a job's failure", { error: cause }));
      return code;
    }
  }
}

/** Importing this makes a process a worker. */
@Module({ imports: [DiscoveryModule, MonitoringModule], providers: [JobRunner] })
export class JobRunnerModule {}
