import { Injectable } from '@nestjs/common';
import { Members } from '#libs/auth';
import { Handles, Outbox, type Job, type JobHandler } from '#libs/platform';
import { HandoffsRepository } from './handoffs.repository.js';

@Injectable()
@Handles('member.free_handoffs')
export class FreeHandoffsJob implements JobHandler {
  constructor(
    private readonly outbox: Outbox,
    private readonly members: Members,
    private readonly handoffs: HandoffsRepository,
  ) {}

  run(job: Job): Promise<void> {
    return this.outbox.complete(job, async (tx, memberId) => {
      await this.members.lock(tx, 'shared');
      await this.handoffs.freeStranded(tx, { memberId });
    });
  }
}
