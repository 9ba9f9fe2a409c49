import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { CONTINUATION, eventsIn, gistOf, useHome } from '../../../../test/support/adapters.js';
import { at } from '../../../../test/support/transcripts.js';
import { piArchive } from './archive.js';
import { piRecorder } from './recorder.js';
import { piResumer } from './resumer.js';

const home = useHome();
const HEADER = { type: 'session', id: 's1', timestamp: at(0), cwd: '/srv/shop' };
const message = (role: string, content: unknown, fields = {}) => ({
  type: 'message',
  message: { role, content, ...fields },
});
const call = (command: string) =>
  message('assistant', [{ type: 'toolCall', id: 'call_0', name: 'bash', arguments: { command } }]);
const result = (text: string, isError = false) =>
  message('toolResult', [{ type: 'text', text }], { toolCallId: 'call_0', isError });

function read(entries: object[], header = {}) {
  const numbered = entries.map((entry, n) => ({ id: `e${n}`, timestamp: at(n + 1), ...entry }));
  return eventsIn(piRecorder, home.write('s1.jsonl', [{ ...HEADER, ...header }, ...numbered]));
}

describe("pi's transcript", () => {
  it.each([
    [
      'a skill',
      message('user', '<skill name="pdf" location="/x">\nLong text\n</skill>\n\nRead it'),
      ['user.message /skill:pdf Read it'],
    ],
    ['a picture', message('user', [{ type: 'image', data: 'AAAA' }]), ['user.message [image]']],
    ['thinking', message('assistant', [{ type: 'thinking', thinking: 'Hm.' }]), ['agent.thinking Hm.']],
    ['an interrupt', message('assistant', [], { stopReason: 'aborted', errorMessage: 'Aborted' }), ['user.interrupt']],
    [
      "the API's refusal",
      message('assistant', [], { stopReason: 'error', errorMessage: '529' }),
      ['system.message 529'],
    ],
    [
      "the person's own command",
      message('bashExecution', [], { command: 'ls', output: 'a' }),
      ['system.message $ ls\na'],
    ],
    ['a command kept from the model', message('bashExecution', [], { command: 'ls', excludeFromContext: true }), []],
    ['fields of the wrong type', message('assistant', [null, 3, { type: 'text', text: {} }]), []],
  ])('reads %s', (_, entry, gist) => {
    expect(gistOf(read([entry]))).toEqual(gist);
  });

  it('pairs calls with their results although the model gives them all one id', () => {
    const events = read([call('make'), result('oops\n\nCommand exited with code 2', true), call('ls'), result('a')]);
    expect(gistOf(events)).toEqual([
      'agent.tool_use bash',
      'agent.tool_result failed Exit code 2\noops',
      'agent.tool_use bash',
      'agent.tool_result a',
    ]);
    expect([events[1].tool_use_id, events[3].tool_use_id]).toEqual([events[0].key, events[2].key]);
  });

  it('links a fork as of its last copy, and one that has no copies to nothing', () => {
    const fork = { parentSession: '/gone/2026-01-31T09-00-00-000Z_p1.jsonl', timestamp: at(30) };
    const own = { ...message('user', 'New'), timestamp: at(31) };
    expect(read([message('user', 'Old'), call('ls'), own], fork)).toMatchObject([
      { type: 'carryover.forked', parent_external_id: 'p1', processed_at: at(2.001) },
      { type: 'user.message', processed_at: at(31) },
    ]);
    expect(gistOf(read([own], fork))).toEqual(['user.message New']);
  });

  it("is told from opensre's, whose header has the same type", () => {
    expect(piArchive.identify([HEADER], '')).toMatchObject({
      externalId: 's1',
      cwd: '/srv/shop',
      createdAt: at(0),
    });
    expect(piArchive.identify([{ type: 'session', version: 2, id: 's1', created_at: at(0) }], '')).toBeUndefined();
  });
});

describe('resuming in pi', () => {
  it.each([
    ['{}', '.pi/agent/sessions/--work-Web Shop--/'],
    ['{"sessionDir": "~/chats"}', 'chats/'],
  ])('with the settings %s writes a new session in %s, which gives only its link', async (settings, folder) => {
    home.write('.pi/agent/settings.json', settings);
    const [one, other] = [await piResumer.write(home, CONTINUATION), await piResumer.write(home, CONTINUATION)];

    expect(one.path).toContain(join(home.userHome, folder));
    expect(await piArchive.find(home, '')).toEqual([one.path, other.path].sort());
    expect(eventsIn(piRecorder, one.path)).toMatchObject([
      { type: 'carryover.forked', session_id: 'sesn_1', through_seq: 7 },
    ]);
    expect(piResumer.reopen(home, one.externalId, '/elsewhere')).toEqual(one.argv);
    expect(piResumer.reopen(home, 'unknown', CONTINUATION.cwd)).toBeUndefined();
  });
});
