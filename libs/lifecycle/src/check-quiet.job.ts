import { Injectable } from '@nestjs/common';
import { Deliveries } from '#libs/handoffs';
import { Clock, Config, Handles, Outbox, type Job, type JobHandler } from '#libs/platform';
import { isLive, lifecycleOf, SessionsRepository, SessionTransitions } from '#libs/sessions';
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
    private readonly clock: Clock,
    private readonly config: Config,
  ) {}

  run(job: Job): Promise<void> {
    return this.outbox.complete(job, async (tx, id) => {
      const session = await this.sessions.lock(tx, id);
      if (!session || !isLive(lifecycleOf(session))) return;

      const silenceMs = this.clock.now().getTime() - session.lastActiveAt.getTime();
      if (silenceMs >= this.config.closeQuietAfterMs) {
        await this.lifecycle.apply(tx, session, { type: 'close', reason: 'quiet' });
      } else if (silenceMs >= this.config.quietPeriodMs) {
        await this.deliveries.signal(tx, session, { type: 'left' });
        await this.transitions.watchForQuiet(tx, session, this.config.closeQuietAfterMs);
      } else {
        await this.transitions.watchForQuiet(tx, session);
      }
    });
  }
}
