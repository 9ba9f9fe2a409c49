import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Principals, type Actor } from '#libs/auth';
import { Runtimes } from '#libs/lifecycle';
import { after, Clock, Handles, Log, Outbox, type Job, type JobHandler, type Tx } from '#libs/platform';
import type { HostedSession, StepReport } from '#libs/sessions';
import { StepFault } from '../models/model.js';
import { ServerTools } from '../tools/server-tools.js';
import { ModelSteps } from './model-steps.js';
import { StartUps } from './start-ups.js';
import { LEASE_MS, Steps, type Step } from './steps.js';

/** Under way in one worker. A model call is mostly waiting, so it is memory that sets these. */
const MOST = { inAll: 128, ofOneTenant: 64 };
const BUSY_RETRY_MS = 500;

interface Claimed {
  session: HostedSession;
  actor: Actor;
}

/**
 * Claims a session's step, and runs it beside the queue and not in one of its few slots. The job that it leaves for the
 * end of the lease takes over if this worker dies.
 */
@Injectable()
@Handles('session.step')
export class StepJob implements JobHandler, OnModuleDestroy {
  private readonly running = new Map<AbortController, { tenantId: string; ended: Promise<unknown> }>();
  private isStopping = false;

  constructor(
    private readonly runtimes: Runtimes,
    private readonly principals: Principals,
    private readonly steps: Steps,
    private readonly startUps: StartUps,
    private readonly models: ModelSteps,
    private readonly tools: ServerTools,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Each step is handed back, so that another worker need not wait for its lease. */
  async onModuleDestroy(): Promise<void> {
    this.isStopping = true;
    for (const hold of this.running.keys()) hold.abort();
    await Promise.all([...this.running.values()].map(({ ended }) => ended));
  }

  async run(job: Job): Promise<void> {
    let claimed: Claimed | undefined;
    await this.outbox.complete(job, async (tx, id) => {
      claimed = await this.claim(tx, id);
    });
    if (!claimed) return;

    const { session, actor } = claimed;
    const hold = new AbortController();
    if (this.isStopping) hold.abort();
    const taken = this.take({ session, signal: hold.signal }, actor)
      .catch((error: unknown) => this.log.error('could not record a step', { session_id: session.id, error }))
      .finally(() => hold.abort());
    const ended = Promise.all([taken, this.steps.keep(session, hold)]).finally(() => this.running.delete(hold));
    this.running.set(hold, { tenantId: session.tenantId, ended });
  }

  private async claim(tx: Tx, id: string): Promise<Claimed | undefined> {
    const current = await this.runtimes.lock(tx, id);
    if (current?.run.phase !== 'queued' && current?.run.phase !== 'stepping') return undefined;
    const now = this.clock.now();
    const lookAgainAt = (time: Date): Promise<void> => this.outbox.schedule(tx, 'session.step', id, time);
    const { run, stepDueAt, hosting } = current;
    const actor = await this.principals.ofAgent(tx, current, hosting.scopes);

    if (stepDueAt && stepDueAt > now) {
      await lookAgainAt(stepDueAt);
    } else if (run.phase === 'stepping') {
      await this.runtimes.apply(tx, current, {
        type: 'step_failed',
        epoch: run.epoch,
        fault: 'worker_lost',
        retry: { afterMs: 0 },
      });
    } else if (!actor) {
      await this.runtimes.apply(tx, current, { type: 'fail', fault: 'access_lost' });
    } else if (this.isBusy(tx.tenantId)) {
      await lookAgainAt(after(now, BUSY_RETRY_MS));
    } else {
      const leaseEnd = after(now, LEASE_MS);
      await lookAgainAt(leaseEnd);
      return {
        actor,
        session: (await this.runtimes.apply(tx, { ...current, stepDueAt: leaseEnd }, { type: 'claim' })).session,
      };
    }
    return undefined;
  }

  private isBusy(tenantId: string): boolean {
    const ofTenant = [...this.running.values()].filter((step) => step.tenantId === tenantId);
    return this.isStopping || this.running.size >= MOST.inAll || ofTenant.length >= MOST.ofOneTenant;
  }

  private async take(step: Step, actor: Actor): Promise<void> {
    const { run, id } = step.session;
    try {
      const call = run.calls.find(({ stage }) => stage === 'started');
      if (call) return await this.tools.serve(step, actor, call);
      const session = run.briefing ? await this.startUps.brief(step, actor) : step.session;
      if (session) await this.models.take({ ...step, session });
    } catch (error) {
      const { fault, retry, status } = error instanceof StepFault ? error : new StepFault('step_failed', {});
      const report: StepReport = step.signal.aborted ? { type: 'handed_back' } : { type: 'step_failed', fault, retry };
      if (!step.signal.aborted)
        this.log.warn('a step failed', { session_id: id, fault, status, ...(fault === 'step_failed' && { error }) });
      await this.steps.report(step, () => ({ report }));
    }
  }
}
