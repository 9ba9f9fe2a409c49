import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { plural, type ReadTurns, type Turn } from '#libs/contract';
import { AppError, Database, type Tx } from '#libs/platform';
import { EventLog, SessionAccess, toEventResource, type Session } from '#libs/sessions';
import { costOf } from '../briefing/budget.js';
import { inert } from '../fence.js';
import { opensTurn } from '../indexing/stretches.js';
import { BYTES_PER_TOKEN } from '../search/token-budget.js';
import { retell, RETOLD_TYPES } from './retell.js';

const PAGE = 200;
/** Of the budget, what the turn that was asked for gets when it has neighbours. */
const OWN_SHARE = 0.6;
/** At three bytes a character, and with its tags, one message still fits. */
const MESSAGE_SHARE = 1 / 4;
/** Whatever else is retold comes fenced. */
const SPOKEN = ['user.message', 'agent.message'];

interface Range {
  from: number;
  /** Not included. */
  to: number;
}

/** Reads the turn that a search has found, with its neighbours. */
@Injectable()
export class TurnsService {
  constructor(
    private readonly db: Database,
    private readonly access: SessionAccess,
    private readonly log: EventLog,
  ) {}

  read(actor: Actor, id: string, { turn: asked, seq = 0, around, max_tokens: maxTokens }: ReadTurns): Promise<Turn[]> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const { session } = await this.access.read(tx, actor, id, 'events');
      const ranges = await this.rangesOf(tx, session, asked + around);
      if (asked >= ranges.length)
        throw new AppError('not_found', { message: `The session has only ${plural(ranges.length - 1, 'turn')}.` });
      const wanted = [...ranges.entries()].slice(Math.max(asked - around, Math.min(asked, 1)), asked + around + 1);
      const bytes = maxTokens * BYTES_PER_TOKEN;
      const neighbours = wanted.length - 1;
      const own = neighbours > 0 ? bytes * OWN_SHARE : bytes;

      const turns: Turn[] = [];
      for (const [turn, range] of wanted) {
        const [room, least] = turn === asked ? [own, 1] : [(bytes - own) / neighbours, 0];
        let told = await this.tell(tx, id, range, room, least);
        const startsLate = turn === asked && told.next_seq !== null && seq > range.from && seq < range.to;
        if (startsLate) told = await this.tell(tx, id, { ...range, from: seq }, room, least);
        turns.push({ type: 'turn', turn, ...told, starts_late: startsLate });
      }
      return turns;
    });
  }

  /** By turn, from 0 to at least `last`, or as far as there are any. */
  private async rangesOf(tx: Tx, { id, eventCount }: Session, last: number): Promise<Range[]> {
    const starts = [1];
    for await (const events of this.log.scan(tx, id, eventCount, ['user.message'])) {
      starts.push(
        ...events
          .map(toEventResource)
          .filter(opensTurn)
          .map(({ seq }) => seq),
      );
      if (starts.length > last + 1) break;
    }
    return starts.map((from, turn) => ({ from, to: starts[turn + 1] ?? eventCount + 1 }));
  }

  /** The first `least` messages are given whatever they cost, or `next_seq` might never get further. */
  private async tell(
    tx: Tx,
    id: string,
    { from, to }: Range,
    bytes: number,
    least: number,
  ): Promise<Pick<Turn, 'messages' | 'next_seq'>> {
    const query = { 'types[]': RETOLD_TYPES, include_extensions: false, order: 'asc', limit: PAGE } as const;
    const messages: Turn['messages'] = [];
    for (let reached = from - 1, used = 0, more = true; more;) {
      const page = await this.log.read(tx, id, { ...query, seq: { gt: reached, lt: to } });
      for (const event of page.events.map(toEventResource)) {
        // A hit may be in what a subagent did.
        const message = retell({ ...event, subagent_id: undefined }, Math.floor(bytes * MESSAGE_SHARE));
        if (!message) continue;
        const text = SPOKEN.includes(event.type) ? inert(message.text) : message.text;
        if ((used += costOf(text)) > bytes && messages.length >= least) return { messages, next_seq: event.seq };
        const role = event.subagent_id === undefined ? message.role : 'assistant';
        messages.push({ role, text, seq: event.seq, at: event.processed_at });
      }
      [reached, more] = [page.events.at(-1)?.seq ?? to, page.more];
    }
    return { messages, next_seq: null };
  }
}
