import { describe, expect, it } from '@jest/globals';
import { check } from './checker.js';

function soundHistory() {
  const numbered = (events: object[]) => events.map((event, index) => ({ seq: index + 1, ...event }));
  const logs = {
    first: numbered([{ text: 'e1' }, { text: 'e2' }, { type: 'carryover.handoff_received', handoff: 'h' }]),
    second: numbered([]),
    hosted: numbered([
      { text: 'p' },
      { type: 'agent.mcp_tool_use', id: 'call', input: { content: 'p\n' } },
      { call: 'call', isError: false },
      { text: 'Saved p' },
      { type: 'session.status_idle' },
    ]),
  };
  const operations = [
    { kind: 'append', memory: 'm', token: 'a', outcome: 'ok' },
    { kind: 'append', memory: 'm', token: 'b', outcome: 'refused' },
    { kind: 'append', memory: 'm', token: 'c', outcome: 'unknown' },
    { kind: 'append', memory: 'm', token: 'd', outcome: 'unknown' },
    { kind: 'read', memory: 'm', content: 'a\n', outcome: 'ok' },
    { kind: 'batch', session: 'first', tokens: ['e1', 'e2'], seqs: [1, 2], outcome: 'ok' },
    { kind: 'batch', session: 'first', tokens: ['e3', 'e4'], outcome: 'unknown' },
    { kind: 'leave', handoff: 'h', outcome: 'ok' },
    { kind: 'claim', handoff: 'h', session: 'first', claimed: true, outcome: 'ok' },
    { kind: 'claim', handoff: 'h', session: 'second', claimed: false, outcome: 'ok' },
    { kind: 'batch', session: 'hosted', tokens: ['p'], seqs: [1], outcome: 'ok' },
  ];
  return {
    operations: operations.map((operation, index) => ({ ...operation, began: 2 * index, ended: 2 * index + 1 })),
    memories: { m: { content: 'a\nc\n', versions: 3 } },
    logs,
    streams: [{ session: 'first', events: structuredClone(logs.first) }],
    holders: { h: 'first' },
    saved: { hosted: 'p\n' },
    owed: [],
    deaths: [],
  };
}

describe("the soak's checker", () => {
  it('passes a sound history, in which a write with no answer may or may not have counted', () => {
    expect(check(soundHistory())).toEqual([]);
  });

  it.each([
    ['write lost: a', (h) => (h.memories.m.content = 'c\n')],
    ['write doubled: c', (h) => (h.memories.m.content += 'c\n')],
    ['write invented: z', (h) => (h.memories.m.content += 'z\n')],
    ['refused write kept: b', (h) => (h.memories.m.content += 'b\n')],
    ['versions miscounted: m has 4 for 2 writes', (h) => h.memories.m.versions++],
    ['read undone: m at 8', (h) => (h.operations[4].content = 'a\nd\n')],
    ['read stale: a at 8', (h) => (h.operations[4].content = '')],
    ['log misnumbered: first at 3', (h) => h.logs.first[2].seq++],
    ['event lost: e2', (h) => h.logs.first.splice(1)],
    ['event doubled: e2', (h) => h.logs.first.push({ seq: 4, text: 'e2' })],
    ['event moved: e1', (h) => (h.operations[5].seqs = [4, 5])],
    ['batch torn: e3', (h) => h.logs.first.push({ seq: 4, text: 'e3' })],
    ['handoff lost: h', (h) => delete h.holders.h],
    ['handoff held twice: h', (h) => (h.operations[9].claimed = true)],
    ['handoff held twice: h', (h) => h.logs.second.push({ ...h.logs.first[2], seq: 1 })],
    ['claim lost: h', (h) => (h.holders.h = 'second')],
    ['claim not logged: h', (h) => h.logs.first.pop()],
    [
      'claim refused with no holder: h',
      (h) => [h.logs.first.pop(), (h.holders.h = null), (h.operations[8].claimed = false)],
    ],
    ['stream differs from its log: first at 2', (h) => h.streams[0].events.splice(1, 1)],
    ['stream differs from its log: first at 3', (h) => h.streams[0].events.pop()],
    ['stream differs from its log: first at 4', (h) => h.streams[0].events.push(h.logs.first[2])],
    ['stream differs from its log: first at 1', (h) => (h.streams[0].events[0].text = 'other')],
    ['turn answered 0 times: p', (h) => (h.logs.hosted[3].text = 'Other')],
    ['turn answered 2 times: p', (h) => h.logs.hosted.push({ seq: 6, text: 'Saved p' })],
    ['turn never ended: hosted', (h) => h.logs.hosted.pop()],
    ['tool run twice: p', (h) => (h.saved.hosted += 'p\n')],
    ["tool's write lost: call", (h) => (h.saved.hosted = '')],
    ['call answered 2 times: call', (h) => h.logs.hosted.push({ seq: 6, call: 'call' })],
    ['wrong answer: read 500', (h) => Object.assign(h.operations[4], { outcome: 'wrong', answer: '500' })],
    ['job never ended: session.step s', (h) => h.owed.push({ kind: 'session.step', subject_id: 's' })],
    ['process ended by itself: api-1', (h) => h.deaths.push('api-1')],
  ])('finds "%s"', (finding, doctor) => {
    const history = soundHistory();
    doctor(history);
    expect(check(history)).toContain(finding);
  });
});
