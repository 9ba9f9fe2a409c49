import { Injectable } from '@nestjs/common';
import { HandoffsRepository } from '#libs/handoffs';
import { Handles, Outbox, type Job, type JobHandler } from '#libs/platform';
import { SearchIndex } from '#libs/search';
import { Filer } from './filer.js';

@Injectable()
@Handles('handoff.index')
export class IndexHandoffJob implements JobHandler {
  constructor(
    private readonly handoffs: HandoffsRepository,
    private readonly filer: Filer,
    private readonly index: SearchIndex,
    private readonly outbox: Outbox,
  ) {}

  run(job: Job): Promise<void> {
    return this.outbox.complete(job, async (tx, id) => {
      const handoff = await this.handoffs.lock(tx, id);
      if (!handoff) return;
      const { summary, nextSteps, openQuestions, filesTouched, projectId, branch } = handoff;
      const document = {
        subjectId: id,
        part: 0,
        text: [summary, ...nextSteps, ...openQuestions, ...filesTouched].join('\n'),
        memberId: handoff.fromMemberId,
        projectId,
        harness: handoff.fromHarness,
        branch,
        updatedAt: handoff.asOf,
      };
      for (const collection of await this.filer.fileHandoff(tx, handoff))
        await this.index.put(tx, collection, [document]);
    });
  }
}
