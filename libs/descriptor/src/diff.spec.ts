import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { canonicalJson } from '#libs/contract';
import { describeChange, diffDescriptors } from './diff.js';

const lines = (from, to) => diffDescriptors(from, to).map(describeChange);

it('ignores the order of keys', () => {
  expect(lines({ a: 1, models: [{ id: 'x', b: 2 }] }, { models: [{ b: 2, id: 'x' }], a: 1 })).toEqual([]);
});

it('goes field by field', () => {
  const from = { thinking: 'low', capture: { tool_output: true, remotes: ['a/*', 'b/*'] } };
  const to = { capture: { tool_output: false, remotes: ['b/*', 'c/*'] }, retention: { sessions: '1d' }, briefing: {} };
  expect(lines(from, to)).toEqual([
    '+ briefing: {}',
    '- capture.remotes: "a/*"',
    '+ capture.remotes: "c/*"',
    '~ capture.tool_output: true -> false',
    '+ retention.sessions: "1d"',
    '- thinking: "low"',
  ]);
});

it('follows an item that has moved in its list', () => {
  const [a, b] = [{ name: 'a', timeout: '1s' }, { name: 'b' }];
  expect(lines({ requires: [a, b] }, { requires: [{ name: 'new' }, b, { ...a, timeout: '2s' }] })).toEqual([
    '~ requires[a].timeout: "1s" -> "2s"',
    '+ requires[new].name: "new"',
    '~ requires (order): ["a","b"] -> ["b","a"]',
  ]);
});

it('is empty just when the two are the same revision', () => {
  const word = fc.constantFrom('a', 'b');
  const some = (fields) => fc.record(fields, { requiredKeys: [] });
  const few = (item) => fc.array(item, { maxLength: 2 });
  const descriptor = fc.oneof(
    some({ capture: some({ remotes: few(word) }) }),
    some({ models: few(some({ id: word, api_key: fc.oneof(word, some({ secret: word })) })) }),
  );
  fc.assert(
    fc.property(
      descriptor,
      descriptor,
      (a, b) => (lines(a, b).length === 0) === (canonicalJson(a) === canonicalJson(b)),
    ),
    { seed: 4, numRuns: 3000 },
  );
});
