import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { CONTINUATION, eventsIn, gistOf, useHome } from '../../../../test/support/adapters.js';
import { at } from '../../../../test/support/transcripts.js';
import { geminiArchive } from './archive.js';
import { geminiConnector as connector } from './connector.js';
import { geminiRecorder as recorder } from './recorder.js';
import { geminiResumer } from './resumer.js';

const home = useHome();

describe('connecting Gemini CLI', () => {
  const LAUNCHER = { node: process.execPath, script: join(process.cwd(), 'bin/carryover.js'), env: {} };
  const THEIRS = {
    hooks: { AfterAgent: [{ hooks: [{ command: 'say done' }] }] },
    mcpServers: { db: { command: 'db' } },
  };

  it.each([
    ['with CRLF', JSON.stringify(THEIRS, null, '\t').replaceAll('\n', '\r\n')],
    ['with comments', '// mine\n{\n  "ui": {} /* dark */\n}\n'],
    ['as an empty object', '{}'],
  ])('can be repeated, and undone to the byte, on settings saved %s', (_, text) => {
    const [path, receipts] = [home.write('.gemini/settings.json', text), {}];
    expect(connector.connect(home, LAUNCHER, receipts)).toEqual({ files: [{ path, changed: true }], warnings: [] });
    expect(connector.inspect(home)).toEqual({ hookCommand: connector.hookCommand(LAUNCHER), problems: [] });
    expect(connector.connect(home, LAUNCHER, receipts).files).toEqual([{ path, changed: false }]);
    connector.disconnect(home, receipts);
    expect(readFileSync(path, 'utf8')).toBe(text);
  });

  it.each([
    '{"ui": {},}',
    '\ufeff{}',
    '{"hooksConfig": {"enabled": false}}',
    '{"hooksConfig": {"disabled": ["carryover"]}}',
  ])('says that no hook runs with %j', (text) => {
    home.env.GEMINI_CLI_HOME = join(home.userHome, 'work');
    home.write('work/.gemini/settings.json', text);
    expect(connector.connect(home, LAUNCHER, {}).warnings).toEqual([expect.stringContaining('no hook runs')]);
  });
});

const HEADER = { sessionId: 'abcdef12-1', projectHash: 'h', startTime: at(0) };
const user = (text: string, fields = {}) => ({ type: 'user', content: [{ text }], ...fields });
const reply = (content: unknown, fields = {}) => ({ type: 'gemini', content, ...fields });
const CONTEXT = user('<session_context>\nLinux\n</session_context>');
const [REOPENED, PATCH] = [{ $set: { sessionId: HEADER.sessionId } }, { $patch: { removeIds: ['m1'] } }];

function write(records: object[], header = {}, name = 'session-1-abcdef12.jsonl') {
  const numbered = records.map((one, n) => ('type' in one ? { id: `m${n}`, timestamp: at(n + 1), ...one } : one));
  return home.write(`.gemini/tmp/shop/chats/${name}`, [{ ...HEADER, ...header }, ...numbered]);
}
const read = (...records: object[]) => gistOf(eventsIn(recorder, write([CONTEXT, ...records])));

describe("Gemini CLI's transcript", () => {
  it.each([
    [
      'a briefed prompt',
      { type: 'user', content: [{ text: 'Fix it' }, { text: '<hook_context>Hi</hook_context>' }] },
      'user.message Fix it',
    ],
    ["a prompt behind another hook's text", user('<hook_context>Hi</hook_context>\n\nFix it'), 'user.message Fix it'],
    [
      'a prompt that names a file',
      user('All of a.js', { displayContent: [{ text: 'See @a.js' }] }),
      'user.message See @a.js',
    ],
    ['a prompt that quotes a summary', user('<state_snapshot>?'), 'user.message <state_snapshot>?'],
    ['its own nudge', user('Please continue.'), 'system.message Please continue.'],
    ['thoughts', reply('', { thoughts: [{ subject: 'Plan', description: 'Look.' }] }), 'agent.thinking Plan: Look.'],
    ['an interrupt', { type: 'info', content: 'Request cancelled.' }, 'user.interrupt'],
    ["the API's refusal", { type: 'error', content: 'Quota' }, 'system.message Quota'],
  ])('reads %s', (_, record, gist) => {
    expect(read(record)).toEqual([gist]);
  });

  it('gives a reply that is written three times once, and finds the exit code in its result', () => {
    const output = '<untrusted_context>\nOutput: 1 failed\nExit Code: 3\nProcess Group PGID: 9\n</untrusted_context>';
    const result = [{ functionResponse: { id: 'c1', response: { output } } }];
    const copy = (...toolCalls: object[]) => reply('Testing.', { id: 'r1', toolCalls });
    const call = { id: 'c1', name: 'run_shell_command', args: { command: 'make' } };
    expect(
      read(copy(), copy({ ...call, status: 'scheduled' }), copy({ ...call, status: 'success', result }), {
        type: 'user',
        content: result,
      }),
    ).toEqual([
      'agent.message Testing.',
      'agent.tool_use run_shell_command',
      'agent.tool_result failed Exit code 3\n1 failed',
    ]);
  });

  const turn = [user('Paint'), reply('Painted.')];
  const copies = [user('Paint'), reply([{ text: 'Painted.' }])];
  const summary = '<state_snapshot>Painting</state_snapshot>';
  it.each([
    ['a compaction', [REOPENED, user(summary)], ['agent.thread_context_compacted', `system.message ${summary}`]],
    ['cutting its history short', [CONTEXT], []],
  ])(
    'leaves out what %s writes again, even while it is writing, but not a prompt that is repeated',
    (_, opening, gist) => {
      const before = ['user.message Paint', 'agent.message Painted.', ...gist];
      expect(read(...turn, ...opening, ...copies)).toEqual(before);
      expect(read(...turn, ...opening, ...copies, PATCH, user('Paint'))).toEqual([...before, 'user.message Paint']);
    },
  );

  it('keeps the copies of a fork whose parent cannot be found', () => {
    const notice = { type: 'info', content: 'Imported session from /gone.jsonl', timestamp: at(30) };
    const path = write([notice, user('Paint')], { startTime: at(30) });
    expect(gistOf(eventsIn(recorder, path))).toEqual(['user.message Paint']);
  });

  it('is the file that a resume goes on with, and not the one that its start names', () => {
    const kept = write([]);
    const abandoned = write([], { startTime: at(9) }, 'session-1-1-abcdef12.jsonl');
    const payload = { session_id: HEADER.sessionId, hook_event_name: 'SessionStart', transcript_path: abandoned };
    expect(recorder.readHook({ ...payload, source: 'resume' }, {})?.transcript).toBe(kept);
  });
});

describe('resuming in Gemini CLI', () => {
  it("writes a session that gives only its link, beside another folder's project of the same name", async () => {
    home.write('.gemini/tmp/web-shop/.project_root', '/old/Web Shop');
    const [one, other] = [await geminiResumer.write(home, CONTINUATION), await geminiResumer.write(home, CONTINUATION)];

    for (const { path } of [one, other]) expect(path).toContain('/tmp/web-shop-1/chats/');
    expect(await geminiArchive.find(home, '')).toEqual([one.path, other.path].sort());
    expect(geminiArchive.identify([HEADER], one.path)).toMatchObject({ cwd: CONTINUATION.cwd });
    expect(eventsIn(recorder, one.path)).toMatchObject([
      { type: 'carryover.forked', session_id: 'sesn_1', through_seq: 7 },
    ]);
    expect(geminiResumer.reopen(home, one.externalId, CONTINUATION.cwd)).toEqual(one.argv);
    expect(geminiResumer.reopen(home, one.externalId, '/old/Web Shop')).toBeUndefined();
  });
});
