import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { LIMITS, NewEvent } from '#libs/contract';
import { closureOf, HostedBatons } from '#libs/lifecycle';
import { AppError, invalid, notFound, type Tx } from '#libs/platform';
import { HistoriesService } from '#libs/recall';
import { clipText } from '#libs/redaction';
import {
  eventId,
  EventLog,
  isPrompt,
  SessionAccess,
  SessionsRepository,
  toEventResource,
  type Facts,
  type HostedSession,
  type OpenCall,
  type Session,
} from '#libs/sessions';
import { CALL_TYPES, RESULT_TYPES, RESULTS } from '../tools/call-events.js';

const PARTIES = new Map<string, OpenCall['by']>(
  (['runner', 'client', 'server'] as const).map((by) => [CALL_TYPES[by], by]),
);

const INHERITED = 'carryover.inherited';

/** A transcript's facts were never held to ours. */
function withinLimits(facts: Facts): Facts {
  const latest = Object.entries(facts).slice(-LIMITS.contextFacts);
  return Object.fromEntries(
    latest.map(([key, value]) => [clipText(key, LIMITS.metadataKey), clipText(value, LIMITS.contextValue)]),
  );
}

export interface ForkPoint {
  seq: number;
  context: Facts;
}

/** Makes a log that was written elsewhere fit for a runtime to go on from. */
@Injectable()
export class Histories {
  constructor(
    private readonly log: EventLog,
    private readonly sessions: SessionsRepository,
    private readonly access: SessionAccess,
    private readonly batons: HostedBatons,
    private readonly retellings: HistoriesService,
  ) {}

  /** The last event of that turn. A fork has not been terminated, whatever became of its source. */
  async forkPoint(tx: Tx, source: Session, turn = Infinity): Promise<ForkPoint> {
    if (source.promptCount === 0) throw invalid([{ message: 'The session has no conversation to fork.' }]);
    if (turn !== Infinity && turn > source.promptCount)
      throw invalid([
        { path: ['turn'], message: `must be at most ${source.promptCount}, the number of the session's turns` },
      ]);
    const point = await this.findEnd(tx, source, turn);
    const { _sum: size } = await tx.prisma.sessionEvent.aggregate({
      where: { sessionId: source.id, seq: { lte: point.seq } },
      _sum: { bytes: true },
    });
    if ((size.bytes ?? 0) > LIMITS.forkBytes)
      throw new AppError('limit_exceeded', {
        message: `Those turns are over the limit of ${LIMITS.forkBytes} bytes for a fork.`,
      });
    return point;
  }

  async copy(tx: Tx, actor: Actor, source: Session, fork: HostedSession, through: number): Promise<HostedSession> {
    await this.log.copy(tx, source.id, fork.id, through);
    // The source is not locked. If it is still there after the copy, the copy is whole.
    const current = await this.sessions.find(tx, source.id);
    if (!current || !(await this.access.rightOf(tx, actor, current))) throw notFound('Session');
    if (source.ownerId !== fork.ownerId) await this.log.withholdBriefings(tx, fork.id);
    let session = { ...fork, eventCount: through };
    for await (const events of this.log.scan(tx, fork.id, through))
      session = await this.batons.advance(tx, session, events);
    await this.closeCalls(tx, session);
    await this.inherit(tx, actor, fork);
    return { ...session, branch: fork.branch };
  }

  /** For a harness's session that is to be hosted. Gives the facts that it was keeping. */
  async adopt(tx: Tx, actor: Actor, session: Session): Promise<Facts> {
    await this.closeCalls(tx, session);
    await this.inherit(tx, actor, session);
    return (await this.findEnd(tx, session, Infinity)).context;
  }

  /** The loop reads one log, so that must hold what the session goes on from. The key keeps it to once. */
  private async inherit(tx: Tx, actor: Actor, session: Session): Promise<void> {
    const text = await this.retellings.inherited(tx, actor, session);
    if (text) await this.log.append(tx, session.id, [{ type: INHERITED, key: INHERITED, fields: { text } }]);
  }

  /** A runner executes any allowed call that has no result, so none of another runtime's, or a harness's, may be left without. */
  private async closeCalls(tx: Tx, { id, eventCount }: Session): Promise<void> {
    const open = new Map<unknown, Pick<OpenCall, 'id' | 'by'>>();
    for await (const events of this.log.scan(tx, id, eventCount, [...PARTIES.keys(), ...RESULT_TYPES])) {
      for (const event of events) {
        const [callId, by, result] = [eventId(id, event.seq), PARTIES.get(event.type), RESULTS[event.type]];
        if (by) open.set(callId, { id: callId, by });
        else if (result && open.size > 0) {
          const answered = toEventResource(event)[result.field];
          if (open.get(answered)?.by === result.by) open.delete(answered);
        }
      }
    }
    // With no key, since a harness may have given an event of its own the one that a result would have.
    await this.log.append(
      tx,
      id,
      [...open.values()].map((call) => ({ ...closureOf(call, 'ended'), key: null })),
    );
  }

  private async findEnd(tx: Tx, source: Session, turn: number): Promise<ForkPoint> {
    const types = ['user.message', 'carryover.context_changed', 'session.status_terminated'];
    let [prompts, context] = [0, {} as Facts];
    for await (const events of this.log.scan(tx, source.id, source.eventCount, types)) {
      for (const event of events.map(toEventResource)) {
        if (isPrompt(NewEvent.safeParse(event).data)) prompts += 1;
        if (prompts > turn || event.type === 'session.status_terminated') return { seq: event.seq - 1, context };
        if (event.type === 'carryover.context_changed') context = withinLimits(event.context as Facts);
      }
    }
    return { seq: source.eventCount, context };
  }
}
