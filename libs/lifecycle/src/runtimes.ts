import { Injectable } from '@nestjs/common';
import { after, AppError, Clock, Notifier, Outbox, type Tx } from '#libs/platform';
import { WorkItems } from '#libs/runners';
import {
  decideHosted,
  EventLog,
  isHosted,
  isLive,
  lifecycleOf,
  Previews,
  SessionsRepository,
  SessionTransitions,
  type EventDraft,
  type HostedCommand,
  type HostedEffect,
  type HostedSession,
  type Refusal,
  type StoredEvent,
} from '#libs/sessions';
import { Endings } from './endings.js';
import { HostedBatons } from './hosted-batons.js';
import { closureOf, statusEventsOf } from './loop-events.js';

export interface Applied {
  session: HostedSession;
  /** The events that caused the command, as stored. */
  causes: StoredEvent[];
  /** If set, nothing was changed or stored. */
  refused?: Exclude<Refusal, 'read_only'>;
}

/** The one path by which a hosted session changes: its state, log, jobs, runner and baton, all in the caller's transaction. */
@Injectable()
export class Runtimes {
  constructor(
    private readonly sessions: SessionsRepository,
    private readonly transitions: SessionTransitions,
    private readonly log: EventLog,
    private readonly previews: Previews,
    private readonly work: WorkItems,
    private readonly batons: HostedBatons,
    private readonly endings: Endings,
    private readonly outbox: Outbox,
    private readonly notifier: Notifier,
    private readonly clock: Clock,
  ) {}

  async lock(tx: Tx, id: string): Promise<HostedSession | undefined> {
    const session = await this.sessions.lock(tx, id);
    return isHosted(session) ? session : undefined;
  }

  /** For a session whose lock is held. It also stores any other change that the caller made to `current`. */
  async apply(tx: Tx, current: HostedSession, command: HostedCommand, causes: EventDraft[] = []): Promise<Applied> {
    const decision = decideHosted({ ...lifecycleOf(current), run: current.run }, command);
    if ('refused' in decision) {
      if (decision.refused === 'read_only') throw new AppError('session_read_only');
      return { session: current, causes: [], refused: decision.refused };
    }

    const { next, effects } = decision;
    const now = this.clock.now();
    const enqueue = effects.find((effect) => effect.type === 'enqueue');
    const moved: HostedSession = {
      ...current,
      state: next.state,
      run: next.run,
      stepDueAt: enqueue ? after(now, enqueue.afterMs) : current.stepDueAt,
      closeReason: next.state === 'open' ? null : current.closeReason,
      closedAt: next.state === 'open' ? null : (current.closedAt ?? now),
      archivedAt: next.archived ? (current.archivedAt ?? now) : null,
      lastActiveAt: isLive(next) ? now : current.lastActiveAt,
    };
    const { session, stored } = await this.record(tx, moved, command, causes, effects);
    if (current.run.phase === 'stepping' && next.run.phase !== 'stepping') await this.previews.clear(tx, session.id);
    this.notifier.changed(tx, session.id);

    const hasRunner = await this.carryOut(tx, session, command, effects);
    if (hasRunner) return { session, causes: stored };
    return { ...(await this.apply(tx, session, { type: 'fail', fault: 'environment_unavailable' })), causes: stored };
  }

  /** Status events come last, so that one which says that the session has failed is followed by nothing. */
  private async record(
    tx: Tx,
    moved: HostedSession,
    command: HostedCommand,
    causes: EventDraft[],
    effects: HostedEffect[],
  ) {
    const closures = effects.flatMap((effect) =>
      effect.type === 'close_call' ? [closureOf(effect.call, effect.why, reasonOf(causes))] : [],
    );
    const statuses = effects.flatMap(statusEventsOf);
    const change = effects.find(({ type }) => type === 'opened' || type === 'ended')?.type;

    const stored = await this.append(tx, moved.id, [...causes, ...closures, ...(change ? [] : statuses)]);
    const endsTurn = effects.some((effect) => effect.type === 'idle' && effect.reason.type !== 'requires_action');
    const session = await this.sessions.save(tx, await this.batons.advance(tx, moved, stored, { endsTurn }));
    let eventCount = Math.max(moved.eventCount, ...stored.map(({ seq }) => seq));
    if (change) {
      if (change === 'ended') await this.endings.follow(tx, session);
      const note = { type: `carryover.session_${change}`, fields: { reason: session.closeReason ?? command.type } };
      eventCount = (await this.append(tx, moved.id, [note, ...statuses])).at(-1)?.seq ?? eventCount;
    }
    return { session: { ...session, eventCount }, stored: stored.slice(0, causes.length) };
  }

  private async append(tx: Tx, id: string, drafts: EventDraft[]): Promise<StoredEvent[]> {
    return (await this.log.append(tx, id, drafts)).map(({ event }) => event);
  }

  /** False if the session needs a runner, and can have none. */
  private async carryOut(
    tx: Tx,
    session: HostedSession,
    command: HostedCommand,
    effects: HostedEffect[],
  ): Promise<boolean> {
    let hasRunner = true;
    for (const effect of effects) {
      if (effect.type === 'release_runner') await this.work.release(tx, session.id);
      if (effect.type === 'need_runner')
        hasRunner = await this.work.need(tx, session, after(this.clock.now(), effect.afterMs));
      if (effect.type === 'enqueue')
        await this.outbox.schedule(tx, 'session.step', session.id, session.stepDueAt ?? this.clock.now());
    }
    const isResumed = command.type === 'resume' && isLive(lifecycleOf(session));
    if (isResumed) await this.work.fenceEarlier(tx, session.id);
    // After a quiet spell, the next check is the one that closes the session: too late to free a runner.
    if (isResumed || effects.some(({ type }) => type === 'need_runner'))
      await this.transitions.watchForQuiet(tx, session);
    return hasRunner;
  }
}

/** What the person said as they denied a call. */
function reasonOf([cause]: EventDraft[]): string | undefined {
  return typeof cause?.fields.deny_message === 'string' ? cause.fields.deny_message : undefined;
}
