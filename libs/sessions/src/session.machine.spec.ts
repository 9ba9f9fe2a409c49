import { describe, expect, it } from '@jest/globals';
import { decide, isLive, isReadOnly, type Command, type Lifecycle } from './session.machine.js';

const TIMES = [undefined, new Date(1000), new Date(2000), new Date(3000)];
const COMMANDS: Command[] = [
  ...(['finalize', 'archive', 'unarchive'] as const).map((type) => ({ type })),
  ...TIMES.flatMap((at): Command[] => [
    { type: 'resume', at },
    ...(['ended', 'process_gone', 'quiet'] as const).map((reason) => ({ type: 'close' as const, reason, at })),
    ...(['prompt', 'work', 'none'] as const).map((news) => ({ type: 'record' as const, news, at })),
  ]),
];
const NEW: Lifecycle = { state: 'open', closeReason: null, archived: false, reportedAt: null };

/** Every step from every state that any sequence of commands can reach. */
function walk() {
  const reached = new Map([[JSON.stringify(NEW), NEW]]);
  const steps = [];
  for (const from of reached.values()) {
    for (const command of COMMANDS) {
      const decision = decide(from, command);
      const to = 'next' in decision ? decision.next : from;
      steps.push({ from, command, to, effects: 'effects' in decision ? decision.effects : [], decision });
      if (!reached.has(JSON.stringify(to))) reached.set(JSON.stringify(to), to);
    }
  }
  return steps;
}

const after = (...commands: Command[]) =>
  commands.reduce((state, command) => (decide(state, command) as { next?: Lifecycle }).next ?? state, NEW);

describe('the session machine, walked exhaustively', () => {
  const steps = walk();
  const breaking = (rule: (step) => boolean) => steps.filter((step) => !rule(step));

  it('never leaves finalized', () => {
    expect(steps.length).toBeGreaterThan(1000);
    expect(breaking(({ from, to }) => from.state !== 'finalized' || to.state === 'finalized')).toEqual([]);
  });

  it('records and resumes nothing while read-only', () => {
    const writes = ({ command }) => command.type === 'record' || command.type === 'resume';
    expect(
      breaking((step) => !writes(step) || isReadOnly(step.from) === (step.decision.refused === 'read_only')),
    ).toEqual([]);
  });

  it('announces each opening and each end exactly once', () => {
    const expected = ({ from, to }) => (isLive(from) === isLive(to) ? '' : isLive(to) ? 'opened' : 'ended');
    expect(breaking((step) => step.effects.join() === expected(step))).toEqual([]);
  });

  it('changes nothing for a report older than the last, and never moves that time back', () => {
    expect(breaking(({ from, command, to }) => !(command.at < from.reportedAt) || to === from)).toEqual([]);
    expect(breaking(({ from, to }) => to.reportedAt >= from.reportedAt)).toEqual([]);
  });

  it('changes nothing more when a command is repeated', () => {
    const again = ({ to, command }) => (decide(to, command) as { next?: Lifecycle }).next ?? to;
    expect(breaking((step) => JSON.stringify(again(step)) === JSON.stringify(step.to))).toEqual([]);
  });
});

describe('a closed session', () => {
  it.each([
    ['ended', 'prompt', 'open'],
    ['ended', 'work', 'closed'],
    ['process_gone', 'work', 'closed'],
    ['quiet', 'work', 'open'],
    ['quiet', 'none', 'closed'],
  ] as const)('that was closed as %s and hears of %s is %s', (reason, news, state) => {
    expect(after({ type: 'close', reason }, { type: 'record', news }).state).toBe(state);
  });

  it('can be resumed by a start from just before its process was found gone', () => {
    expect(after({ type: 'close', reason: 'process_gone', at: TIMES[2] }, { type: 'resume', at: TIMES[1] }).state).toBe(
      'open',
    );
  });
});
