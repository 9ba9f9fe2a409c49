import { Injectable } from '@nestjs/common';
import { ID_PREFIXES } from '#libs/contract';
import { HandoffsRepository } from '#libs/handoffs';
import { Handles, Outbox, type Job, type JobHandler, type Tx } from '#libs/platform';
import { SessionsRepository } from '#libs/sessions';
import { Filer } from './filer.js';

const isSession = (id: string): boolean => id.startsWith(`${ID_PREFIXES.session}_`);

/** Those that are owed the job, and so may lie in collections of people who may not read them, or be missing from others. */
export async function listMisfiled(tx: Tx): Promise<{ sessionIds: string[]; handoffIds: string[] }> {
  const owed = await tx.sql<{ id: string }>`SELECT DISTINCT subject_id AS id FROM outbox WHERE kind = 'search.refile'`;
  const ids = owed.map(({ id }) => id);
  return { sessionIds: ids.filter(isSession), handoffIds: ids.filter((id) => !isSession(id)) };
}

/** Owed from the moment that the readers of a session or handoff change. */
@Injectable()
@Handles('search.refile')
export class RefileJob implements JobHandler {
  constructor(
    private readonly sessions: SessionsRepository,
    private readonly handoffs: HandoffsRepository,
    private readonly filer: Filer,
    private readonly outbox: Outbox,
  ) {}

  run(job: Job): Promise<void> {
    return this.outbox.complete(job, async (tx, id) => {
      if (isSession(id)) {
        const session = await this.sessions.lock(tx, id);
        if (session) await this.filer.fileSession(tx, session);
      } else {
        const handoff = await this.handoffs.lock(tx, id);
        if (handoff) await this.filer.fileHandoff(tx, handoff);
      }
    });
  }
}
