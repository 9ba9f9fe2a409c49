import { Injectable } from '@nestjs/common';
import { Clock, Handles, Outbox, type Job, type JobHandler } from '#libs/platform';
import { stateAt } from './handoff.js';
import { HandoffsRepository } from './handoffs.repository.js';

@Injectable()
@Handles('handoff.expire')
export class ExpireHandoffJob implements JobHandler {
  constructor(
    private readonly outbox: Outbox,
    private readonly handoffs: HandoffsRepository,
    private readonly clock: Clock,
  ) {}

  run(job: Job): Promise<void> {
    return this.outbox.complete(job, async (tx, id) => {
      const handoff = await this.handoffs.lock(tx, id);
      if (handoff?.state !== 'open') return;
      if (stateAt(handoff, this.clock.now()) === 'expired') await this.handoffs.update(tx, id, { state: 'expired' });
      else await this.handoffs.watchForExpiry(tx, handoff);
    });
  }
}
