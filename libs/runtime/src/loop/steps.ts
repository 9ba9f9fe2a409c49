import { Injectable } from '@nestjs/common';
import { Runtimes } from '#libs/lifecycle';
import { after, Clock, Database, Log, Notifier, type Tx } from '#libs/platform';
import { isStepOf, type EventDraft, type HostedSession, type StepReport } from '#libs/sessions';

export const LEASE_MS = 15_000;
const RENEW_MS = 5000;

/** One worker's hold on a session, for one model call or one call of the server's own tools. */
export interface Step {
  /** As it was when the step was claimed, and so with the step's epoch. */
  session: HostedSession;
  signal: AbortSignal;
}

export interface Outcome {
  report: StepReport;
  events?: EventDraft[];
  /** If the step has changed it. */
  session?: HostedSession;
}

/** The fence between a worker and a session: nothing that a step produces is stored unless it still holds the session. */
@Injectable()
export class Steps {
  constructor(
    private readonly db: Database,
    private readonly runtimes: Runtimes,
    private readonly notifier: Notifier,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Gives the session as it then is, or nothing if the step had been disowned. */
  report(
    step: Step,
    decide: (tx: Tx, session: HostedSession) => Outcome | Promise<Outcome>,
  ): Promise<HostedSession | undefined> {
    return this.db.inTenant(step.session.tenantId, (tx) => this.reportIn(tx, step, decide));
  }

  async reportIn(
    tx: Tx,
    step: Step,
    decide: (tx: Tx, session: HostedSession) => Outcome | Promise<Outcome>,
  ): Promise<HostedSession | undefined> {
    const { epoch } = step.session.run;
    const current = await this.runtimes.lock(tx, step.session.id);
    if (!current || !isStepOf(current.run, epoch)) return undefined;
    const { report, events, session = current } = await decide(tx, current);
    return (await this.runtimes.apply(tx, session, { ...report, epoch }, events)).session;
  }

  /** Renews the lease until `hold` is aborted, and aborts it as soon as the step has been disowned. */
  async keep({ tenantId, id, run }: HostedSession, hold: AbortController): Promise<void> {
    for (let isFirst = true; !hold.signal.aborted; isFirst = false) {
      const watch = this.notifier.watch(tenantId, id, hold.signal);
      try {
        if (!isFirst && !(await this.db.inTenant(tenantId, (tx) => this.renew(tx, id, run.epoch)))) hold.abort();
      } catch (error) {
        this.log.warn("could not renew a step's lease", { error });
      }
      await watch.changedWithin(RENEW_MS);
      watch.stop();
    }
  }

  private async renew(tx: Tx, id: string, epoch: number): Promise<boolean> {
    const renewed = await tx.sql`
      UPDATE sessions SET step_due_at = ${after(this.clock.now(), LEASE_MS)}
       WHERE id = ${id} AND run ->> 'phase' = 'stepping' AND (run ->> 'epoch')::int = ${epoch} RETURNING id`;
    return renewed.length > 0;
  }
}
