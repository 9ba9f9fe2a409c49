import { Injectable } from '@nestjs/common';
import { Tenants, type Actor } from '#libs/auth';
import type { SentEvents } from '#libs/contract';
import { Checkpoints, Deliveries } from '#libs/handoffs';
import { AppError, Clock, Database, type Tx } from '#libs/platform';
import {
  eventId,
  EventLog,
  isHosted,
  isPrompt,
  isReadOnly,
  lifecycleOf,
  SessionsRepository,
  SessionTransitions,
  toEventResource,
  withFactsOf,
  type Session,
} from '#libs/sessions';
import { captureRulesOf, Revisions } from '#libs/workspaces';
import { lessToolOutput, readEvents, type Accepted } from './intake.js';

/** An event that the log did not have before. */
interface Fresh extends Accepted {
  id: string;
  at: Date;
}

/** Stores a harness's events, and all that follows from them, in one transaction. */
@Injectable()
export class RecordService {
  constructor(
    private readonly db: Database,
    private readonly sessions: SessionsRepository,
    private readonly log: EventLog,
    private readonly transitions: SessionTransitions,
    private readonly checkpoints: Checkpoints,
    private readonly deliveries: Deliveries,
    private readonly revisions: Revisions,
    private readonly tenants: Tenants,
    private readonly clock: Clock,
  ) {}

  async record(actor: Actor, sessionId: string, sent: unknown[]): Promise<SentEvents> {
    const { accepted: whole, rejected } = await readEvents(sent);
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const session = await this.sessions.lockOwned(tx, actor, sessionId);
      if (isReadOnly(lifecycleOf(session))) throw new AppError('session_read_only');
      if (isHosted(session)) throw new AppError('session_hosted');
      if (actor.grant) throw new AppError('lease_lost');
      const [first] = rejected;
      if (first && whole.length === 0) {
        throw new AppError('invalid_request', {
          message: `events.${first.index}: ${first.message}`,
          details: { rejected },
        });
      }

      const [revision] = await Promise.all([this.revisions.inForce(tx, session), this.tenants.demandRoom(tx)]);
      const accepted = captureRulesOf(revision.descriptor).tool_output ? whole : whole.map(lessToolOutput);
      const drafts = accepted.map((event) => ({ ...event, processedAt: this.clock.reported(event.processedAt) }));
      const appended = await this.log.append(tx, sessionId, drafts);
      const fresh = accepted.flatMap((event, index): Fresh[] => {
        const stored = appended[index];
        return stored?.fresh
          ? [{ ...event, id: eventId(sessionId, stored.event.seq), at: stored.event.processedAt }]
          : [];
      });
      if (fresh.length > 0) await this.follow(tx, session, fresh);
      return { data: appended.map(({ event }) => toEventResource(event)), rejected };
    });
  }

  private async follow(tx: Tx, current: Session, fresh: Fresh[]): Promise<void> {
    const logged = fresh.flatMap(({ id, known }) => (known ? [{ id, event: known }] : []));
    const events = logged.map(({ event }) => event);
    const prompt = latest(fresh, ({ type, known }) => type === 'carryover.turn_started' || isPrompt(known));
    const work = latest(fresh, ({ type, known }) => type.startsWith('agent.') || isPrompt(known));
    const turnEnd = latest(fresh, ({ type }) => type === 'carryover.turn_ended');
    const news = prompt ?? work;

    const { session } = await this.transitions.apply(tx, withFactsOf(events, current), {
      type: 'record',
      news: prompt ? 'prompt' : work ? 'work' : 'none',
      at: news?.processedAt ? news.at : undefined,
    });
    for (const event of events.filter((known) => known.type === 'carryover.briefing_missed')) {
      await this.deliveries.signal(tx, session, { type: 'briefing_missed', briefingId: event.briefing_id });
    }
    // Work counts too, since its prompt may have arrived just before the briefing that it asked for.
    const signOfLife = latest([prompt, session.promptCount > 0 ? work : undefined]);
    if (signOfLife) await this.deliveries.signal(tx, session, { type: 'prompt', at: signOfLife.at });

    const at = latest([prompt, work, turnEnd])?.at;
    await this.checkpoints.advance(tx, session, logged, at && { at, hasWork: work !== undefined });
  }
}

/** By their own times, which need not be in the order of the log. */
function latest(events: (Fresh | undefined)[], matches: (event: Fresh) => boolean = () => true): Fresh | undefined {
  const matching = events.filter((event) => event !== undefined).filter(matches);
  return matching.toSorted((a, b) => a.at.getTime() - b.at.getTime()).at(-1);
}
