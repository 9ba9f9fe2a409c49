import { Injectable } from '@nestjs/common';
import { Tenants, type Actor } from '#libs/auth';
import type { SendEvents, SentEvents } from '#libs/contract';
import { Checkpoints, Deliveries, type LoggedEvent } from '#libs/handoffs';
import { AppError, Clock, Database, type Tx } from '#libs/platform';
import {
  eventId,
  EventLog,
  inEnvelope,
  isHosted,
  isPrompt,
  isReadOnly,
  lifecycleOf,
  seqIn,
  SessionsRepository,
  SessionTransitions,
  toEventResource,
  withFactsOf,
  type Session,
} from '#libs/sessions';
import { captureRulesOf, Revisions } from '#libs/workspaces';
import { Forks } from './forks.js';
import { withKeysOfHookCopies } from './hook-copies.js';
import { lessToolOutput, readEvents, type Accepted } from './intake.js';

/** An event that the log did not have before. */
interface Fresh extends Pick<Accepted, 'type' | 'known' | 'processedAt'> {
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
    private readonly forks: Forks,
    private readonly revisions: Revisions,
    private readonly tenants: Tenants,
    private readonly clock: Clock,
  ) {}

  async record(actor: Actor, sessionId: string, { events, imported }: SendEvents): Promise<SentEvents> {
    const { accepted: read, rejected } = await readEvents(events);
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const [whole, session] = await Promise.all([tx.masked(read), this.sessions.lockOwned(tx, actor, sessionId)]);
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
      const unknown = imported ? whole.filter(({ key }) => !isEventOf(session, key)) : whole;
      const accepted = captureRulesOf(revision.descriptor).tool_output ? unknown : unknown.map(lessToolOutput);
      const drafts = accepted.map((event) => ({ ...event, processedAt: this.clock.reported(event.processedAt) }));
      const appended = await this.log.append(
        tx,
        sessionId,
        imported ? await withKeysOfHookCopies(tx, session, drafts) : drafts,
      );
      const fresh = accepted.flatMap(({ type, known, processedAt }, index): Fresh[] => {
        const stored = appended[index];
        return stored?.fresh
          ? [{ type, known, processedAt, id: eventId(sessionId, stored.event.seq), at: stored.event.processedAt }]
          : [];
      });
      if (fresh.length > 0) {
        const linked = await this.forks.link(tx, actor, session, fresh);
        await (imported ? this.followHistory(tx, linked, fresh) : this.follow(tx, linked, fresh));
      }
      const data = appended.map(({ event, fields }) => (fields ? inEnvelope(event, fields) : toEventResource(event)));
      return { data, rejected };
    });
  }

  /** History wakes nothing and leaves no baton, but a session that is resumed later goes on from its notes. */
  private async followHistory(tx: Tx, current: Session, fresh: Fresh[]): Promise<void> {
    const logged = loggedOf(fresh);
    const session = withFactsOf(
      logged.map(({ event }) => event),
      current,
    );
    const last = latest(fresh, ({ processedAt }) => processedAt !== null)?.at;
    const endsLater = last && session.closedAt && last > session.lastActiveAt;
    await this.sessions.save(tx, endsLater ? { ...session, lastActiveAt: last, closedAt: last } : session);
    // What fills a gap in the middle of a live capture is not the latest word, though it comes last in the log.
    const isNews = ({ at }: Fresh): boolean => !current.reportedAt || at >= current.reportedAt;
    await this.checkpoints.takeNotes(tx, session, loggedOf(fresh.filter(isNews)));
  }

  private async follow(tx: Tx, current: Session, fresh: Fresh[]): Promise<void> {
    const logged = loggedOf(fresh);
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

/** An export gives an event that had no key its id as one. */
function isEventOf({ id, eventCount }: Session, key: string | null): boolean {
  const seq = seqIn(id, key ?? '');
  return seq !== undefined && seq <= eventCount && key === eventId(id, seq);
}

const loggedOf = (fresh: Fresh[]): LoggedEvent[] =>
  fresh.flatMap(({ id, known }) => (known ? [{ id, event: known }] : []));

/** By their own times, which need not be in the order of the log. */
function latest(events: (Fresh | undefined)[], matches: (event: Fresh) => boolean = () => true): Fresh | undefined {
  const matching = events.filter((event) => event !== undefined).filter(matches);
  return matching.toSorted((a, b) => a.at.getTime() - b.at.getTime()).at(-1);
}
