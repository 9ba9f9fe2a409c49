import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { LIMITS, textOf, type NewEvent, type SentEvents } from '#libs/contract';
import { Checkpoints, Deliveries } from '#libs/handoffs';
import { AppError, Clock, Database, type Tx } from '#libs/platform';
import {
  eventId,
  EventLog,
  isReadOnly,
  lifecycleOf,
  SessionsRepository,
  SessionTransitions,
  titleOf,
  toEventResource,
  type Session,
} from '#libs/sessions';
import { isPrompt, readEvents, type Accepted } from './intake.js';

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
    private readonly clock: Clock,
  ) {}

  record(actor: Actor, sessionId: string, sent: unknown[]): Promise<SentEvents> {
    const { accepted, rejected } = readEvents(sent);
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const session = await this.sessions.lockOwned(tx, actor, sessionId);
      if (isReadOnly(lifecycleOf(session))) throw new AppError('session_read_only');
      const [first] = rejected;
      if (first && accepted.length === 0) {
        throw new AppError('invalid_request', {
          message: `events.${first.index}: ${first.message}`,
          details: { rejected },
        });
      }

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
    const lastPrompt = fresh.findLast(({ type, known }) => type === 'carryover.turn_started' || isPrompt(known));
    const lastWork = fresh.findLast(({ type, known }) => type.startsWith('agent.') || isPrompt(known));
    const latest = lastPrompt ?? lastWork;

    const { session } = await this.transitions.apply(tx, withFactsOf(events, current), {
      type: 'record',
      news: lastPrompt ? 'prompt' : lastWork ? 'work' : 'none',
      at: latest?.processedAt ? latest.at : undefined,
    });
    for (const event of events) {
      if (event.type === 'carryover.briefing_missed')
        await this.deliveries.briefingMissed(tx, session, event.briefing_id);
    }
    // The prompt itself may have arrived just before the briefing that it asked for.
    if (lastPrompt || (lastWork && session.promptCount > 0)) await this.deliveries.prompted(tx, session);
    await this.checkpoints.advance(tx, session, logged, lastWork?.at);
  }
}

function withFactsOf(events: NewEvent[], session: Session): Session {
  const prompts = events.filter(isPrompt);
  const titles = prompts.map(({ content }) => titleOf(textOf(content)));
  const branch = events.findLast((event) => event.type === 'carryover.git_state')?.branch;
  return {
    ...session,
    promptCount: session.promptCount + prompts.length,
    promptTitle: session.promptTitle ?? titles.find(Boolean) ?? null,
    branch: branch === undefined ? session.branch : branch?.slice(0, LIMITS.name).toWellFormed() || null,
  };
}
