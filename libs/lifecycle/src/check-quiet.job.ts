import { Injectable } from '@nestjs/common';
import { Deliveries } from '#libs/handoffs';
import { after, Clock, Config, Handles, Outbox, type Job, type JobHandler, type Tx } from '#libs/platform';
import { WorkItems } from '#libs/runners';
import {
  isHosted,
  isLive,
  lifecycleOf,
  mayBeRunning,
  SessionsRepository,
  SessionTransitions,
  type HostedSession,
} from '#libs/sessions';
import { LifecycleService } from './lifecycle.service.js';

/** A harness's end hook may never fire. Silence first frees an unseen handoff, and later closes the session. */
@Injectable()
@Handles('session.check_quiet')
export class CheckQuietJob implements JobHandler {
  constructor(
    private readonly outbox: Outbox,
    private readonly sessions: SessionsRepository,
    private readonly transitions: SessionTransitions,
    private readonly lifecycle: LifecycleService,
    private readonly deliveries: Deliveries,
    private readonly work: WorkItems,
    private readonly clock: Clock,
    private readonly config: Config,
  ) {}

  run(job: Job): Promise<void> {
    return this.outbox.complete(job, async (tx, id) => {
      const session = await this.sessions.lock(tx, id);
      if (!session || !isLive(lifecycleOf(session))) return;

      const silenceMs = this.clock.now().getTime() - session.lastActiveAt.getTime();
      if (isHosted(session) && silenceMs >= this.config.quietPeriodMs) await this.freeRunner(tx, session);
      if (isHosted(session) && session.run.phase !== 'idle') {
        // A turn may wait for a tool or a person for as long as it takes.
        await this.outbox.schedule(tx, job.kind, id, after(this.clock.now(), this.config.quietPeriodMs));
      } else if (silenceMs >= this.config.closeQuietAfterMs) {
        await this.lifecycle.apply(tx, session, { type: 'close', reason: 'quiet' });
      } else if (silenceMs >= this.config.quietPeriodMs) {
        await this.deliveries.signal(tx, session, { type: 'left' });
        await this.transitions.watchForQuiet(tx, session, this.config.closeQuietAfterMs);
      } else {
        await this.transitions.watchForQuiet(tx, session);
      }
    });
  }

  /** The official worker serves one session at a time, and would wait with this one for ever. */
  private async freeRunner(tx: Tx, { id, run }: HostedSession): Promise<void> {
    const isAtRest = run.phase === 'idle' || (run.phase === 'waiting' && !run.calls.some(mayBeRunning));
    if (isAtRest) await this.work.release(tx, id);
  }
}
