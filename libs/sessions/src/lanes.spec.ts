import { setImmediate } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { Lanes } from './lanes.js';

it("runs only so many of one key at once, in order, and holds up no other key's", async () => {
  const lanes = new Lanes(2);
  const started = new Map();
  const outcomes = Promise.allSettled(
    ['a1', 'a2', 'a3', 'a4', 'b1'].map((name) =>
      lanes.run(name[0], () => new Promise((resolve, reject) => started.set(name, { resolve, reject }))),
    ),
  );
  expect([...started.keys()]).toEqual(['a1', 'a2', 'b1']);

  started.get('a2').reject(new Error('A failure frees its lane too.'));
  await setImmediate();
  expect([...started.keys()]).toEqual(['a1', 'a2', 'b1', 'a3']);

  started.get('a1').resolve();
  await setImmediate();
  for (const { resolve } of started.values()) resolve();
  expect((await outcomes).filter(({ status }) => status === 'fulfilled')).toHaveLength(4);
});
