import { Injectable } from '@nestjs/common';
import { after, AppError, Clock, Config, Notifier, Outbox, type Tx } from '#libs/platform';
import { EventLog } from './event-log.js';
import { lifecycleOf, type Session } from './session.js';
import { decide, isLive, type Command, type Effect } from './session.machine.js';
import { SessionsRepository } from './sessions.repository.js';

export interface Transition {
  session: Session;
  effects: Effect[];
  /** The command was overtaken by a later one, and changed nothing. */
  stale: boolean;
}

/** Applies the machine's decisions to a session whose lock is held. */
@Injectable()
export class SessionTransitions {
  constructor(
    private readonly sessions: SessionsRepository,
    private readonly log: EventLog,
    private readonly outbox: Outbox,
    private readonly notifier: Notifier,
    private readonly clock: Clock,
    private readonly config: Config,
  ) {}

  /** A session not heard from since this time is quiet. */
  quietSince(): Date {
    return after(this.clock.now(), -this.config.quietPeriodMs);
  }

  /** Also stores any other change that the caller made to `current`. What an end means for handoffs is the caller's. */
  async apply(tx: Tx, current: Session, command: Command): Promise<Transition> {
    const decision = decide(lifecycleOf(current), command);
    if ('refused' in decision) {
      if (decision.refused === 'stale') return { session: current, effects: [], stale: true };
      throw new AppError('session_read_only');
    }

    const { next, effects } = decision;
    const now = this.clock.now();
    const heardFrom = isLive(next) && (command.type === 'resume' || command.type === 'record');
    const session = await this.sessions.save(tx, {
      ...current,
      state: next.state,
      closeReason: next.closeReason,
      reportedAt: next.reportedAt,
      closedAt: next.state === 'open' ? null : (current.closedAt ?? now),
      archivedAt: next.archived ? (current.archivedAt ?? now) : null,
      lastActiveAt: heardFrom ? now : current.lastActiveAt,
    });
    for (const effect of effects) {
      const reason = command.type === 'close' ? command.reason : command.type;
      await this.log.note(tx, session.id, `session_${effect}`, { reason });
    }
    if (command.type === 'resume' || effects.includes('opened')) await this.watchForQuiet(tx, session);
    if (command.type !== 'record') this.notifier.changed(tx, session.id);
    return { session, effects, stale: false };
  }

  /** Every live session is owed one such job, which moves itself on for as long as the session is heard from. */
  watchForQuiet(tx: Tx, session: Session, silenceMs = this.config.quietPeriodMs): Promise<void> {
    return this.outbox.schedule(tx, 'session.check_quiet', session.id, after(session.lastActiveAt, silenceMs));
  }
}
