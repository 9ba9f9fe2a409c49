import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { LIMITS, NewEvent } from '#libs/contract';
import { closureOf, HostedBatons } from '#libs/lifecycle';
import { AppError, invalid, type Tx } from '#libs/platform';
import { HistoriesService } from '#libs/recall';
import { clipText } from '#libs/redaction';
import {
  CALL_REFERENCES,
  eventId,
  EventLog,
  isPrompt,
  toEventResource,
  type Facts,
  type HostedSession,
  type OpenCall,
  type Session,
} from '#libs/sessions';

const PARTIES: Record<string, OpenCall['by']> = {
  'agent.tool_use': 'runner',
  'agent.custom_tool_use': 'client',
  'agent.mcp_tool_use': 'server',
};
const RESULTS = ['agent.tool_result', 'user.tool_result', 'user.custom_tool_result', 'agent.mcp_tool_result'];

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
    for await (const events of this.log.scan(tx, id, eventCount, [...Object.keys(PARTIES), ...RESULTS])) {
      for (const event of events) {
        const [callId, by] = [eventId(id, event.seq), PARTIES[event.type]];
        if (by) open.set(callId, { id: callId, by });
        else if (open.size > 0) this.settle(open, toEventResource(event));
      }
    }
    // With no key, since a harness may have given an event of its own the one that a result would have.
    await this.log.append(
      tx,
      id,
      [...open.values()].map((call) => ({ ...closureOf(call, 'ended'), key: null })),
    );
  }

  /** A result counts only in the form in which a runner would look for it. */
  private settle(
    open: Map<unknown, Pick<OpenCall, 'id' | 'by'>>,
    result: Record<string, unknown> & { type: string },
  ): void {
    const by = result.type.includes('mcp') ? 'server' : result.type.includes('custom') ? 'client' : 'runner';
    const [runner, server, client] = CALL_REFERENCES.map((name) => result[name]);
    const callId = { runner, server, client }[by];
    if (open.get(callId)?.by === by) open.delete(callId);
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
