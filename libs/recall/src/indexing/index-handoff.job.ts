import { Injectable } from '@nestjs/common';
import { HandoffsRepository } from '#libs/handoffs';
import { Handles, Outbox, type Job, type JobHandler } from '#libs/platform';
import { SearchIndex } from '#libs/search';
import { handoffsCollection } from './collections.js';

/** Who may see a handoff, and whether it has expired, is asked at each search and is not in the index. */
@Injectable()
@Handles('handoff.index')
export class IndexHandoffJob implements JobHandler {
  constructor(
    private readonly handoffs: HandoffsRepository,
    private readonly index: SearchIndex,
    private readonly outbox: Outbox,
  ) {}

  run(job: Job): Promise<void> {
    return this.outbox.complete(job, async (tx, id) => {
      const handoff = await this.handoffs.lock(tx, id);
      if (!handoff) return;
      const { workspaceId, summary, nextSteps, openQuestions, filesTouched, projectId, branch } = handoff;
      await this.index.createCollection(tx, handoffsCollection(workspaceId), workspaceId);
      await this.index.put(tx, handoffsCollection(workspaceId), [
        {
          subjectId: id,
          part: 0,
          text: [summary, ...nextSteps, ...openQuestions, ...filesTouched].join('\n'),
          memberId: handoff.fromMemberId,
          projectId,
          harness: handoff.fromHarness,
          branch,
          updatedAt: handoff.asOf,
        },
      ]);
    });
  }
}
