import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { cutOf } from './compaction.js';
import { conversationOf } from './conversation.js';
import { messagesOf } from './messages.js';

const text = (words: string) => [{ type: 'text', text: words }];
const logOf = (events) =>
  events.map(([type, fields], index) => ({ seq: index + 1, type, payload: JSON.stringify(fields) }));
const read = (events, summary?) => conversationOf('sesn_x', { events, summary }, 'now');
const outline = (events) =>
  messagesOf(read(logOf(events))).map(
    ({ role, content }) =>
      `${role}: ${content.map((part) => part.text ?? part.output?.value ?? part.toolName).join(' | ')}`,
  );

const user = (words) => ['user.message', { content: text(words) }];
const agent = (words) => ['agent.message', { content: text(words) }];
const span = (through, prefix, ...events) => [
  ['span.model_request_start', { context_through: through, prefix }],
  ...events,
  ['span.model_request_end', {}],
];

it('puts a message that came during a model call after the reply and its results, where the model first saw it', () => {
  expect(
    outline([
      user('first'),
      user('meanwhile'),
      ...span(1, 'now', ['agent.tool_use', { name: 'bash', input: {} }]),
      ['user.tool_result', { tool_use_id: 'sevt_x_4', content: text('out') }],
    ]),
  ).toEqual(['user: first', 'assistant: bash', 'tool: out', 'user: meanwhile']);
});

it('sends a thought back only while all that stood before it is the same', () => {
  const thought = (words) => ['agent.thinking', { content: text(words), seal: {} }];

  expect(
    outline([
      user('a'),
      ...span(1, 'then', thought('old'), agent('b')),
      user('c'),
      ...span(6, 'now', thought('new'), agent('d')),
      user('e'),
    ]),
  ).toEqual(['user: a', 'assistant: b', 'user: c', 'assistant: new | d', 'user: e']);
});

const words = fc.constantFrom('', ' ', 'a', 'b'.repeat(300), '\ud800');
const anyEvent = fc.oneof(
  words.map(user),
  words.map(agent),
  words.map((said) => ['agent.message', { content: text(said), subagent_id: 's' }]),
  fc.constant(['user.message', { content: [{ type: 'image' }] }]),
  fc.constant(['agent.thinking', {}]),
  fc
    .record({
      name: fc.constantFrom('Bash', 'a.b c'),
      input: fc.constant({}),
      model_call_id: fc.constantFrom('same', 7),
      content: fc.constantFrom(undefined, 'a field of its own', [null]),
    })
    .map((fields) => ['agent.tool_use', fields]),
  fc
    .tuple(fc.nat(12), words)
    .map(([seq, said]) => ['agent.tool_result', { tool_use_id: `sevt_x_${seq}`, content: text(said) }]),
);

function expectWellFormed(messages) {
  const roles = messages.map(({ role }) => role[0]).join('');
  expect(roles).toMatch(/^u(?:a(?:tu?|u))*$/);
  const ids = (message) => message?.content.flatMap(({ toolCallId }) => toolCallId ?? []) ?? [];
  for (const [index, message] of messages.entries()) {
    if (message.role === 'assistant') expect(ids(messages[index + 1])).toEqual(ids(message));
    for (const { text: said = 'x', toolName = 'x' } of message.content) {
      expect([said.trim() !== '' && said.isWellFormed(), toolName]).toEqual([true, expect.stringMatching(/^[\w-]+$/)]);
    }
  }
  const all = messages.filter(({ role }) => role === 'assistant').flatMap(ids);
  expect(new Set(all).size).toBe(all.length);
}

it("makes a conversation that a provider takes of any harness's log, whole or cut", () => {
  fc.assert(
    fc.property(fc.array(anyEvent, { maxLength: 12 }), fc.nat(1000), (events, room) => {
      const log = logOf(events);
      expectWellFormed(messagesOf(read(log)));

      const { through = 0 } = cutOf(read(log), room, log.length, true) ?? {};
      expectWellFormed(messagesOf(read(log.slice(through), { seq: log.length + 1, text: 'summary' })));
    }),
    { seed: 6, numRuns: 300 },
  );
});
