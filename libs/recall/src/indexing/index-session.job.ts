import { Injectable } from '@nestjs/common';
import type { SessionEvent } from '#libs/contract';
import { Clock, Handles, Outbox, type Job, type JobHandler, type Tx } from '#libs/platform';
import { SearchIndex } from '#libs/search';
import { EventLog, SessionsRepository, toEventResource, type Session } from '#libs/sessions';
import { EXCERPTED_TYPES } from './excerpts.js';
import { Filer } from './filer.js';
import { stretchesOf, type Mark } from './stretches.js';

/** The session's writers wait for one batch. It is several stretches, so each run gets further than the last. */
const BATCH_EVENTS = 300;
/** A title that a person gave is a document too. No event has this number. */
export const TITLE_PART = 0;

/** Brings a session's documents up to date with its log. */
@Injectable()
@Handles('session.index')
export class IndexSessionJob implements JobHandler {
  constructor(
    private readonly sessions: SessionsRepository,
    private readonly log: EventLog,
    private readonly filer: Filer,
    private readonly index: SearchIndex,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  run(job: Job): Promise<void> {
    return this.outbox.complete(job, async (tx, id) => {
      const session = await this.sessions.lock(tx, id);
      if (session && (await this.advance(tx, session))) await this.outbox.schedule(tx, job.kind, id, this.clock.now());
    });
  }

  /** True if there is more to do. The last stretch may grow, so the next run starts with it again. */
  private async advance(tx: Tx, session: Session): Promise<boolean> {
    const { id, ownerId, projectId, harness, branch, title } = session;
    const [from = { seq: 0, turn: 0 }] =
      await tx.sql<Mark>`SELECT seq, turn FROM search_marks WHERE session_id = ${id}`;
    const { events, more } = await this.readFrom(tx, id, from.seq);
    const stretches = stretchesOf(events, from);
    const { seq, turn } = stretches.at(-1) ?? from;
    await tx.sql`
      INSERT INTO search_marks (session_id, seq, turn) VALUES (${id}, ${seq}, ${turn})
      ON CONFLICT (tenant_id, session_id) DO UPDATE SET seq = excluded.seq, turn = excluded.turn`;

    const common = { subjectId: id, memberId: ownerId, projectId, harness, branch };
    const documents = stretches
      .filter(({ text }) => text !== '')
      .map((stretch) => ({
        ...common,
        part: stretch.seq,
        turn: stretch.turn,
        text: stretch.text,
        updatedAt: new Date(stretch.at),
      }));
    const named = title
      ? [{ ...common, part: TITLE_PART, turn: Math.min(turn, 1), text: title, updatedAt: session.createdAt }]
      : [];
    for (const collection of await this.filer.fileSession(tx, session)) {
      await this.index.put(tx, collection, [...named, ...documents]);
      if (!title) await this.index.remove(tx, collection, [id], TITLE_PART);
    }
    return more;
  }

  /** A page may end early for its size. */
  private async readFrom(tx: Tx, id: string, seq: number): Promise<{ events: SessionEvent[]; more: boolean }> {
    const query = { 'types[]': EXCERPTED_TYPES, include_extensions: false, order: 'asc' } as const;
    const events: SessionEvent[] = [];
    let more = true;
    while (more && events.length < BATCH_EVENTS) {
      const gt = events.at(-1)?.seq ?? seq - 1;
      const page = await this.log.read(tx, id, { ...query, seq: { gt }, limit: BATCH_EVENTS - events.length });
      events.push(...page.events.map(toEventResource));
      ({ more } = page);
    }
    return { events, more };
  }
}
