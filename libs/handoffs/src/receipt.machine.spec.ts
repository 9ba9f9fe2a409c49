import { expect, it } from '@jest/globals';
import { isHeld, react, type Receipt, type Signal } from './receipt.machine.js';

const [BEFORE, START, LATER] = [1000, 2000, 3000].map((time) => new Date(time));
const SIGNALS: Record<string, Signal> = {
  start: { type: 'start', briefingId: 'second', startedAt: LATER },
  prompt: { type: 'prompt', at: START },
  history: { type: 'prompt', at: BEFORE },
  left: { type: 'left' },
  missed: { type: 'briefing_missed', briefingId: 'first' },
  other: { type: 'briefing_missed', briefingId: 'another' },
};
const STATES = ['provisional', 'kept', 'given_back', 'lost', 'unseen'] as const;

const steps = STATES.flatMap((state) =>
  Object.entries(SIGNALS).flatMap(([name, signal]) => {
    const from: Receipt = { state, briefingId: 'first', startedAt: START };
    const reaction = react(from, signal);
    return reaction ? [{ from, name, ...reaction }] : [];
  }),
);

it('has these transitions and no others', () => {
  expect(steps.map(({ from, name, next }) => `${from.state} + ${name} = ${next.state}`)).toEqual([
    'provisional + start = provisional',
    'provisional + prompt = kept',
    'provisional + left = given_back',
    'provisional + missed = unseen',
    'kept + missed = unseen',
    'given_back + start = provisional',
    'given_back + prompt = kept',
    'given_back + missed = unseen',
    'lost + missed = unseen',
  ]);
});

it('takes or releases the handoff exactly when the receipt starts or stops holding it', () => {
  for (const { from, next, action } of steps) {
    expect(action).toBe(isHeld(from) === isHeld(next) ? undefined : isHeld(next) ? 'claim_again' : 'give_back');
  }
});
