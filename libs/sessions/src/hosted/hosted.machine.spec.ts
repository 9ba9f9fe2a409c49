import { beforeAll, describe, expect, it } from '@jest/globals';
import { isLive, isReadOnly } from '../session.machine.js';
import { decideHosted, TRIES, type Hosted, type HostedCommand } from './hosted.machine.js';
import { NEW_RUN, statusOfRun } from './run.js';

const DEPTH = 8;
const NEW: Hosted = { state: 'open', archived: false, run: NEW_RUN };

const call = (id, by, stage = 'ready') => ({ id, by, stage });
const REPLIES = [
  { calls: [] },
  { calls: [], answered: true },
  { calls: [], stop: { type: 'refusal' } },
  { calls: [call('a', 'runner'), call('b', 'server')] },
  { calls: [call('a', 'runner', 'unconfirmed'), call('b', 'person')] },
  { calls: [call('a', 'server', 'unconfirmed'), call('b', 'client')] },
];

function reportsOf({ run }: Hosted) {
  // A step either serves a call or asks the model, and a worker reports only on the kind that it was given.
  const outcomes = run.calls.some(({ stage }) => stage === 'started')
    ? [{ type: 'served' }]
    : [
        ...REPLIES.map((reply) => ({ type: 'replied', answered: false, ...reply })),
        { type: 'briefed' },
        { type: 'compacted' },
        { type: 'halted', message: 'Spent.' },
      ];
  const failures = [{ retry: {} }, {}].map((kind) => ({ type: 'step_failed', fault: 'model_unreachable', ...kind }));
  return [...outcomes, ...failures, { type: 'handed_back' }];
}

function commandsFor(session: Hosted): HostedCommand[] {
  const plain = ['resume', 'close', 'finalize', 'archive', 'unarchive', 'message', 'interrupt', 'note', 'claim'];
  const { epoch } = session.run;
  return [
    ...plain.map((type) => ({ type })),
    ...['a', 'b'].flatMap((id) => [
      { type: 'result', id },
      ...[true, false].map((allow) => ({ type: 'confirm', id, allow })),
    ]),
    ...[true, false].map((hadBegun) => ({ type: 'runner_lost', hadBegun })),
    { type: 'fail', fault: 'workdir_not_found' },
    ...reportsOf(session).flatMap((report) => [epoch, epoch - 1].map((given) => ({ ...report, epoch: given }))),
  ];
}

/** Every move from every state that some sequence of commands reaches. Nothing depends on the count of steps, or on an epoch's size. */
function walk() {
  const moves = [];
  const keyOf = ({ run, ...rest }: Hosted) => JSON.stringify([rest, { ...run, epoch: 0, steps: 0 }]);
  const seen = new Set([keyOf(NEW)]);
  let frontier = [NEW];
  let depth = 0;
  for (; frontier.length > 0; depth++) {
    frontier = frontier.flatMap((from) =>
      commandsFor(from).flatMap((command) => {
        const decision = decideHosted(from, command);
        if ('refused' in decision) return [];
        moves.push({
          from,
          command,
          to: decision.next,
          effects: decision.effects,
          kinds: decision.effects.map(({ type }) => type),
        });
        const isNew = !seen.has(keyOf(decision.next));
        seen.add(keyOf(decision.next));
        return isNew ? [decision.next] : [];
      }),
    );
  }
  return { moves, depth, states: seen.size };
}

describe('after any sequence of commands', () => {
  let walked: ReturnType<typeof walk>;
  beforeAll(() => void (walked = walk()));

  function always(holds: (move) => boolean, where: (move) => boolean = () => true) {
    const moves = walked.moves.filter(where);
    expect(moves.length).toBeGreaterThan(0);
    expect(moves.find((move) => !holds(move))).toBeUndefined();
  }

  it('the walk has run out of new states, well past the depth at which retries are spent', () => {
    expect(walked.depth).toBeGreaterThan(DEPTH);
    expect(new Set(walked.moves.map(({ to }) => `${to.state} ${to.run.phase}`))).toEqual(
      new Set([
        'open idle',
        'open queued',
        'open stepping',
        'open waiting',
        'closed idle',
        'failed idle',
        'finalized idle',
      ]),
    );
  });

  it('the epoch has never fallen, and each step has had one of its own', () => {
    always(({ from, to }) => to.run.epoch >= from.run.epoch);
    always(
      ({ from, to }) => to.run.epoch > from.run.epoch,
      ({ from, to }) => to.run.phase === 'stepping' && from.run.phase !== 'stepping',
    );
  });

  it("a worker's word has counted only during its own step", () => {
    always(
      ({ from, command }) => from.run.phase === 'stepping' && command.epoch === from.run.epoch,
      ({ command }) => 'epoch' in command,
    );
  });

  it('finalized is final, and is announced once', () => {
    always(
      ({ to, kinds }) => to.state === 'finalized' && kinds.length === 0,
      ({ from }) => from.state === 'finalized',
    );
    always(
      ({ kinds }) => kinds.at(-1) === 'terminated',
      ({ from, to }) => from.state !== 'finalized' && to.state === 'finalized',
    );
  });

  it('a finalize has waited for the end of the turn, and no longer', () => {
    always(
      ({ to }) => (to.state === 'finalized') === (to.run.phase === 'idle'),
      ({ from, command }) => from.run.finalizing || command.type === 'finalize',
    );
  });

  it('a job has been queued exactly when a step became owed', () => {
    always(
      ({ from, to, kinds }) => kinds.includes('enqueue') === (to.run.phase === 'queued' && from.run.phase !== 'queued'),
    );
  });

  it('only a live session is in a turn, and one that has stopped being live has let go of its runner', () => {
    always(({ to }) => isLive(to) || (to.run.phase === 'idle' && to.run.calls.length === 0));
    always(
      ({ kinds }) => kinds.includes('ended') && kinds.includes('release_runner'),
      ({ from, to }) => isLive(from) && !isLive(to),
    );
  });

  it('only a resume has opened a session, and never a read-only one', () => {
    always(
      ({ from, command }) => command.type === 'resume' && !isReadOnly(from),
      ({ from, to }) => !isLive(from) && isLive(to),
    );
  });

  it('no input is left unread, and the model is never asked while a call is open', () => {
    always(
      ({ to }) => !to.run.unread,
      ({ to }) => isLive(to) && to.run.phase === 'idle',
    );
    always(
      ({ to }) => to.run.calls.length === 0 || to.run.calls.some(({ stage }) => stage === 'started'),
      ({ command }) => command.type === 'claim',
    );
  });

  it('each call has gone with exactly one result', () => {
    always(({ from, to, command, effects }) => {
      const gone = from.run.calls.filter(({ id }) => !to.run.calls.some((open) => open.id === id));
      const given = gone.filter(({ id, stage }) =>
        command.type === 'result' ? id === command.id : command.type === 'served' && stage === 'started',
      );
      const closed = effects.filter(({ type }) => type === 'close_call').map((effect) => effect.call);
      return JSON.stringify([...given, ...closed]) === JSON.stringify(gone);
    });
  });

  it('a call that may have begun has not outlived its runner or its worker, and none is ready without a yes', () => {
    always(
      ({ to }) => !to.run.calls.some(({ by, stage }) => stage === 'ready' && ['runner', 'client'].includes(by)),
      ({ command }) => command.hadBegun,
    );
    always(({ to }) => to.run.phase === 'stepping' || !to.run.calls.some(({ stage }) => stage === 'started'));
    always(({ from, to, command }) =>
      from.run.calls.every(
        ({ id, stage }) =>
          stage !== 'unconfirmed' ||
          (command.allow && command.id === id) ||
          to.run.calls.every((open) => open.id !== id || open.stage === stage),
      ),
    );
  });

  it("a runner is asked for whenever one's call has become ready", () => {
    const ready = ({ run }: Hosted) => run.calls.filter(({ by, stage }) => by === 'runner' && stage === 'ready').length;
    always(
      ({ kinds }) => kinds.includes('need_runner'),
      ({ from, to }) => ready(to) > ready(from),
    );
  });

  it('each change of status has been announced', () => {
    const ANNOUNCED = { idle: 'idle', running: 'running', rescheduling: 'rescheduled' };
    always(
      ({ to, kinds }) => kinds.includes(ANNOUNCED[statusOfRun(to.run)]),
      ({ from, to }) => statusOfRun(from.run) !== statusOfRun(to.run),
    );
  });

  it('only a reply has ended a turn as if it were done, and a rescheduling has named its own cause', () => {
    const stopOf = ({ effects }) => effects.find(({ type }) => type === 'idle')?.reason;
    const CUTS = { interrupt: 'interrupted', close: 'closed', archive: 'closed' };
    always(
      (move) => move.command.type === 'replied' || stopOf(move).cut_short === (CUTS[move.command.type] ?? 'none'),
      (move) => stopOf(move)?.type === 'end_turn',
    );
    always(
      ({ command, effects }) => command.type === 'handed_back' || effects.at(-1).fault === (command.fault ?? 'none'),
      ({ kinds }) => kinds.includes('rescheduled'),
    );
  });

  it('a failure is an error and then an idle event, once, and no step has been tried too often', () => {
    always(
      ({ effects }) => effects.at(-2).type === 'error' && effects.at(-1).reason.type === 'retries_exhausted',
      ({ from, to }) => from.state !== 'failed' && to.state === 'failed',
    );
    always(
      ({ kinds }) => !kinds.includes('error') && !kinds.includes('idle'),
      ({ from }) => from.state === 'failed',
    );
    always(({ to }) => to.run.failures < TRIES && to.run.losses < TRIES);
  });
});

it('waits twice as long before each further try', () => {
  let session = NEW;
  const apply = (command) => {
    const { next, effects } = decideHosted(session, command);
    session = next;
    return effects;
  };
  apply({ type: 'message' });

  const waits = Array.from({ length: TRIES }, () => {
    apply({ type: 'claim' });
    return apply({ type: 'step_failed', epoch: session.run.epoch, fault: 'model_overloaded', retry: {} }).find(
      ({ type }) => type === 'enqueue',
    )?.afterMs;
  });

  expect([waits, session.state]).toEqual([[1000, 2000, 4000, 8000, undefined], 'failed']);
});
