// The life of a hosted session, as one pure function. Facts arrive in the command, and effects leave as data.
import type { SessionState, StopReason } from '#libs/contract';
import { isLive, isReadOnly } from '../session.machine.js';
import { AT_REST, isStepOf, mayBeRunning, statusOfRun, type Fault, type OpenCall, type Run } from './run.js';

export type Hosted = Readonly<{ state: SessionState; archived: boolean; run: Run }>;

/** What a worker says of the step that it holds. */
export type StepReport =
  /** `answered`: the reply also had calls that the server refused on the spot. `stop` counts if the turn ends with it. */
  | { type: 'replied'; calls: OpenCall[]; answered: boolean; stop?: StopReason }
  | { type: 'briefed' | 'served' | 'compacted' | 'handed_back' }
  | { type: 'halted'; message: string }
  /** With no `retry`, another try would fail in the same way. */
  | { type: 'step_failed'; fault: Fault; retry?: { afterMs?: number } };

export type HostedCommand =
  | { type: 'resume' | 'close' | 'finalize' | 'archive' | 'unarchive' | 'message' | 'interrupt' | 'note' | 'claim' }
  | { type: 'confirm'; id: string; allow: boolean }
  | { type: 'result'; id: string }
  | { type: 'runner_lost'; hadBegun: boolean }
  | { type: 'fail'; fault: Fault }
  | (StepReport & { epoch: number });

/** Why the server gives a call its result. */
export type Closure = 'interrupted' | 'ended' | 'denied' | 'unknown' | 'overtaken';

export type HostedEffect =
  | { type: 'close_call'; call: OpenCall; why: Closure }
  | { type: 'opened' | 'ended' | 'release_runner' | 'running' | 'terminated' }
  | { type: 'enqueue'; afterMs: number }
  | { type: 'need_runner'; afterMs: number }
  | { type: 'error' | 'rescheduled'; fault: Fault }
  | { type: 'idle'; reason: StopReason };

export type Refusal = 'read_only' | 'not_live' | 'already_active' | 'not_pending' | 'stale';

export const TRIES = 5;

interface Move {
  next: Hosted;
  closed?: [calls: readonly OpenCall[], why: Closure];
  /** Why the turn ended, if not in the usual way. */
  stop?: StopReason;
  /** Why the session has failed. */
  fault?: Fault;
  /** Why a step must be taken again. */
  setback?: Fault;
  afterMs?: number;
}

export function decideHosted(
  current: Hosted,
  command: HostedCommand,
): { next: Hosted; effects: HostedEffect[] } | { refused: Refusal } {
  const move = 'epoch' in command ? afterStep(current, command) : afterRequest(current, command);
  if (typeof move === 'string') return { refused: move };
  const isFinal = current.run.finalizing && move.next.run.phase === 'idle';
  const next: Hosted = isFinal ? { ...move.next, state: 'finalized' } : move.next;
  return { next, effects: effectsOf(current, command, { ...move, next }) };
}

function afterRequest(current: Hosted, command: Exclude<HostedCommand, { epoch: number }>): Move | Refusal {
  const { run } = current;
  switch (command.type) {
    case 'resume': {
      if (isReadOnly(current)) return 'read_only';
      if (run.phase !== 'idle') return 'already_active';
      const briefing = isLive(current) ? run.briefing : 'start';
      return settle({ ...current, state: 'open' }, { epoch: run.epoch + 1, briefing });
    }
    case 'close':
      // Its epoch rises even if it was closed already, which tells a resume under way that it has been overtaken.
      return isReadOnly(current) ? { next: current } : cutShort({ ...current, state: 'closed' }, 'ended');
    case 'archive':
      return isLive(current)
        ? cutShort({ ...current, state: 'closed', archived: true }, 'ended')
        : { next: { ...current, archived: true } };
    case 'unarchive':
      return { next: { ...current, archived: false } };
    case 'finalize':
      return run.phase === 'idle'
        ? { next: { ...current, state: 'finalized' } }
        : settle(current, { finalizing: true });
    case 'note':
      return isReadOnly(current) ? 'read_only' : { next: current };
    case 'message': {
      if (isReadOnly(current) || run.finalizing) return 'read_only';
      if (!isLive(current)) return 'not_live';
      const move = closing(current, ({ by }) => by === 'person', 'overtaken');
      return { ...move, ...settle(move.next, { unread: true, steps: 0 }) };
    }
    case 'interrupt':
      if (isReadOnly(current)) return 'read_only';
      return run.phase === 'idle' ? { next: current } : cutShort(current, 'interrupted');
    case 'confirm': {
      const call = run.calls.find(({ id, stage }) => id === command.id && stage === 'unconfirmed');
      if (!call) return 'not_pending';
      return command.allow
        ? settle(current, { calls: withStage(run, call, 'ready') })
        : closing(current, (open) => open === call, 'denied');
    }
    case 'result': {
      const call = run.calls.find(({ id, by, stage }) => id === command.id && by !== 'server' && stage === 'ready');
      if (!call) return 'not_pending';
      return settle(current, { calls: run.calls.filter((open) => open !== call), unread: true, losses: 0 });
    }
    case 'claim': {
      if (run.phase !== 'queued') return 'stale';
      const call = run.calls.find(isForServer);
      const task = call ? { calls: withStage(run, call, 'started') } : { unread: false };
      return settle(current, { ...task, phase: 'stepping', epoch: run.epoch + 1 });
    }
    case 'runner_lost': {
      if (run.phase === 'idle') return 'stale';
      if (run.losses + 1 >= TRIES) return fail(current, 'runner_lost');
      const lost = { ...current, run: { ...run, losses: run.losses + 1 } };
      return closing(lost, (call) => command.hadBegun && mayBeRunning(call), 'unknown');
    }
    case 'fail':
      return isLive(current) ? fail(current, command.fault) : 'stale';
  }
}

function afterStep(current: Hosted, report: StepReport & { epoch: number }): Move | Refusal {
  const { run } = current;
  if (!isStepOf(run, report.epoch)) return 'stale';
  const done = { phase: 'queued', failures: 0 } as const;
  const isStarted = ({ stage }: OpenCall): boolean => stage === 'started';
  const again = (failures: number): Move =>
    closing({ ...current, run: { ...run, phase: 'queued', unread: true, failures } }, isStarted, 'unknown');

  switch (report.type) {
    case 'briefed':
      // The model call that follows is sent all that has arrived until now.
      return settle(current, { briefing: null, unread: false });
    case 'replied': {
      const unread = run.unread || report.answered;
      const move = settle(current, { ...done, calls: [...run.calls, ...report.calls], unread, steps: run.steps + 1 });
      return { ...move, stop: report.stop };
    }
    case 'served':
      return settle(current, { ...done, calls: run.calls.filter((call) => !isStarted(call)), unread: true });
    case 'compacted':
      return settle(current, { ...done, unread: true, steps: run.steps + 1 });
    case 'halted':
      return { ...cutShort(current, 'ended'), stop: { type: 'budget_reached', message: report.message } };
    case 'handed_back':
      return again(run.failures);
    case 'step_failed':
      if (!report.retry || run.failures + 1 >= TRIES) return fail(current, report.fault);
      return {
        ...again(run.failures + 1),
        setback: report.fault,
        afterMs: report.retry.afterMs ?? backoffMs(run.failures),
      };
  }
}

const WAITING = { phase: 'waiting', failures: 0 } as const;
const isForServer = ({ by, stage }: OpenCall): boolean => by === 'server' && stage === 'ready';
const backoffMs = (earlier: number): number => 1000 * 2 ** earlier;

function withStage({ calls }: Run, call: OpenCall, stage: OpenCall['stage']): OpenCall[] {
  return calls.map((open) => (open === call ? { ...call, stage } : open));
}

/** Makes the changes, and finds the phase that follows from what is then left to do. */
function settle(session: Hosted, changes: Partial<Run>): Move {
  const run = { ...session.run, ...changes };
  if (run.phase === 'stepping') return { next: { ...session, run } };
  const hasStep = run.calls.length > 0 ? run.calls.some(isForServer) : run.unread;
  if (hasStep) return { next: { ...session, run: { ...run, phase: 'queued' } } };
  // The step that follows a wait is a new one, with all its tries.
  return { next: { ...session, run: { ...run, ...(run.calls.length > 0 ? WAITING : AT_REST) } } };
}

function closing(session: Hosted, matches: (call: OpenCall) => boolean, why: Closure): Move {
  const { calls, unread } = session.run;
  const closed = calls.filter(matches);
  const left = calls.filter((call) => !matches(call));
  return { ...settle(session, { calls: left, unread: unread || closed.length > 0 }), closed: [closed, why] };
}

/** Ends the turn where it stands, and disowns the step that is under way. */
function cutShort(session: Hosted, why: 'interrupted' | 'ended', unread = false): Move {
  const { run } = session;
  return {
    next: { ...session, run: { ...run, ...AT_REST, unread, epoch: run.epoch + 1 } },
    closed: [run.calls, why],
    stop: { type: 'end_turn', cut_short: why === 'ended' ? 'closed' : why },
  };
}

/** A turn that fails stays unread, so that a resume takes it up. */
function fail(session: Hosted, fault: Fault): Move {
  const move = cutShort({ ...session, state: 'failed' }, 'ended', session.run.phase !== 'idle');
  return { ...move, fault, stop: { type: 'retries_exhausted' } };
}

function effectsOf(current: Hosted, { type }: HostedCommand, move: Move): HostedEffect[] {
  const { next, closed: [calls, why] = [[], 'ended'], fault } = move;
  const effects: HostedEffect[] = calls.map((call) => ({ type: 'close_call', call, why }));
  if (isLive(current) !== isLive(next)) effects.push({ type: isLive(next) ? 'opened' : 'ended' });
  if (isLive(current) && (!isLive(next) || type === 'resume')) effects.push({ type: 'release_runner' });
  if (next.run.phase === 'queued' && current.run.phase !== 'queued')
    effects.push({ type: 'enqueue', afterMs: move.afterMs ?? 0 });
  if (next.run.phase !== 'idle' && ['resume', 'message', 'replied', 'confirm', 'runner_lost'].includes(type)) {
    const afterMs = type === 'runner_lost' && current.run.losses > 0 ? backoffMs(current.run.losses - 1) : 0;
    effects.push({ type: 'need_runner', afterMs });
  }
  if (fault) effects.push({ type: 'error', fault });
  effects.push(...announcement(current.run, move));
  if (next.state === 'finalized' && current.state !== 'finalized') effects.push({ type: 'terminated' });
  return effects;
}

function announcement(before: Run, { next: { run }, stop, fault, setback }: Move): HostedEffect[] {
  if (run.phase === 'idle')
    return before.phase !== 'idle' || fault ? [{ type: 'idle', reason: stop ?? { type: 'end_turn' } }] : [];
  if (run.phase === 'waiting') {
    const isNews = before.phase !== 'waiting' || before.calls.length !== run.calls.length;
    return isNews
      ? [{ type: 'idle', reason: { type: 'requires_action', event_ids: run.calls.map(({ id }) => id) } }]
      : [];
  }
  const status = statusOfRun(run);
  if (status === statusOfRun(before)) return [];
  // With no setback of its own, it is a retry that a worker has handed back as it shut down.
  return [status === 'running' ? { type: 'running' } : { type: 'rescheduled', fault: setback ?? 'worker_lost' }];
}
