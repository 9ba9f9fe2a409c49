import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import type { SessionEvent } from '#libs/contract';
import type { Tx } from '#libs/platform';
import { EventLog, SessionAccess, SessionsRepository, toEventResource, type Session } from '#libs/sessions';

const MOST_ANCESTORS = 100;
const PAGE = 200;

/** The part of one session's log that a conversation holds. */
export interface Stretch {
  session: Session;
  through: number;
  until?: Date;
}

export interface Lineage {
  /** From the parent back. */
  ancestors: Stretch[];
  /** It goes back further, to a session that is gone or that the caller may not read. */
  isBroken: boolean;
}

/** A harness's fork or continuation does not repeat the events that it goes on from. They are read where they are. */
@Injectable()
export class Lineages {
  constructor(
    private readonly sessions: SessionsRepository,
    private readonly access: SessionAccess,
    private readonly log: EventLog,
  ) {}

  async of(tx: Tx, actor: Actor, session: Session): Promise<Lineage> {
    const ancestors: Stretch[] = [];
    const seen = new Set([session.id]);
    for (let link = session.forkedFrom; link && !seen.has(link.session_id);) {
      seen.add(link.session_id);
      const parent = seen.size > MOST_ANCESTORS ? undefined : await this.sessions.find(tx, link.session_id);
      if (!link.copied) {
        if (!parent || !(await this.access.rightOf(tx, actor, parent))) return { ancestors, isBroken: true };
        await this.access.read(tx, actor, parent.id, 'events');
        const until = link.seq === null && link.at ? new Date(link.at) : undefined;
        ancestors.push({ session: parent, through: link.seq ?? parent.eventCount, until });
      }
      link = parent?.forkedFrom ?? null;
    }
    return { ancestors, isBroken: false };
  }

  /** From the last event back, a page at a time. */
  async *backwards(tx: Tx, { session, through, until }: Stretch, types: string[]): AsyncGenerator<SessionEvent> {
    const query = { 'types[]': types, include_extensions: false, order: 'desc', limit: PAGE } as const;
    for (let last = through, more = true; more;) {
      const page = await this.log.read(tx, session.id, { ...query, seq: { lte: last }, processedAt: { lte: until } });
      yield* page.events.map(toEventResource);
      [last, more] = [(page.events.at(-1)?.seq ?? 0) - 1, page.more];
    }
  }
}
