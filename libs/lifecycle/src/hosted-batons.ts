import { Injectable } from '@nestjs/common';
import { LIMITS, NewEvent } from '#libs/contract';
import { Checkpoints, type LoggedEvent } from '#libs/handoffs';
import { Clock, type Tx } from '#libs/platform';
import { scrub } from '#libs/redaction';
import { eventId, isPrompt, withFactsOf, type HostedSession, type StoredEvent } from '#libs/sessions';

/** Feeds a hosted session's events to the code that writes every session's baton. */
@Injectable()
export class HostedBatons {
  constructor(
    private readonly checkpoints: Checkpoints,
    private readonly clock: Clock,
  ) {}

  /** Gives the session with its prompts counted, for the caller to save. */
  async advance(
    tx: Tx,
    current: HostedSession,
    stored: StoredEvent[],
    { endsTurn = false } = {},
  ): Promise<HostedSession> {
    const logged = stored.flatMap(asLogged);
    if (endsTurn) logged.push({ id: '', event: { type: 'carryover.turn_ended' } });
    if (logged.length === 0) return current;

    const events = logged.map(({ event }) => event);
    const session = withFactsOf(events, current);
    const hasWork = events.some((event) => isPrompt(event) || ['agent.message', 'agent.tool_use'].includes(event.type));
    await this.checkpoints.advance(tx, session, logged, hasWork ? { at: this.clock.now(), hasWork } : undefined);
    return session;
  }
}

const NOTED = /^(?:user\.(?:message|interrupt)|agent\.message|carryover\.git_state)$|_(?:use|result)$/;

function asLogged({ sessionId, seq, type, payload }: StoredEvent): LoggedEvent[] {
  if (!NOTED.test(type)) return [];
  const fields = JSON.parse(payload) as Record<string, unknown>;
  if (fields.evaluated_permission === 'deny') return [];
  // A baton leaves out the tools of other MCP servers, but the plan is one of ours. What the model wrote is not masked yet.
  const named = { ...fields, type: fields.name === 'update_plan' ? 'agent.tool_use' : type };
  const { data: event } = NewEvent.safeParse(
    type.startsWith('agent.') ? scrub(named, { maxText: LIMITS.eventText }) : named,
  );
  return event ? [{ id: eventId(sessionId, seq), event }] : [];
}
