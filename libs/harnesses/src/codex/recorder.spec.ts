import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { NewEvent, textOf } from '#libs/contract';
import { recordsIn } from '../look-up.js';
import { codexArchive as archive } from './archive.js';
import { codexRecorder as recorder } from './recorder.js';
import { codexResumer as resumer } from './resumer.js';

const START = Date.parse('2026-01-31T09:00:00Z');
const at = (ms: number) => new Date(START + ms).toISOString();
const idOf = (n: number) => `0190000${n}-0000-7000-8000-000000000000`;
const event = (type: string, fields = {}, ms = 0) => ({
  type: 'event_msg',
  timestamp: at(ms),
  payload: { type, ...fields },
});
const sent = (type: string, fields = {}) => ({ type: 'response_item', timestamp: at(0), payload: { type, ...fields } });
const item = (type: string, fields = {}) => event('item_completed', { item: { type, id: 'i1', ...fields } });
const spawnedBy = (n: number) => ({ source: { subagent: { thread_spawn: { parent_thread_id: idOf(n) } } } });
const LEGACY = { history_mode: undefined };

let home: string;
beforeEach(() => void (home = fs.mkdtempSync(join(tmpdir(), 'carryover-rollouts-'))));
afterEach(() => fs.rmSync(home, { recursive: true }));

function rollout(n: number, meta: object, records: object[] = [], day = '2026/01/31') {
  const header = {
    type: 'session_meta',
    timestamp: at(0),
    payload: { id: idOf(n), history_mode: 'paginated', ...meta },
  };
  const path = join(home, '.codex/sessions', day, `rollout-${day.replaceAll('/', '-')}T09-00-00-${idOf(n)}.jsonl`);
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(
    path,
    [header, ...records].map((record, ordinal) => `${JSON.stringify({ ...record, ordinal })}\n`).join(''),
  );
  return path;
}

const eventsIn = (path: string) => [...recordsIn(path)].flatMap((record) => recorder.eventsOf(record, path));
const gist = (path: string) =>
  eventsIn(path).map(({ type, name, input, content, is_error: failed }) =>
    [name ?? type, failed && 'failed', input ? JSON.stringify(input) : textOf(content)].filter(Boolean).join(' '),
  );

describe("Codex's rollout", () => {
  it('is read from its items, without the briefing, scripts and pictures', () => {
    const path = rollout(1, {}, [
      sent('message', { role: 'developer', content: [{ type: 'input_text', text: 'A briefing' }] }),
      item('UserMessage', {
        content: [
          { type: 'image', image_url: 'data:AAAA' },
          { type: 'text', text: 'Why?' },
        ],
      }),
      item('Reasoning', { summary_text: ['Hm.'] }),
      sent('custom_tool_call', { name: 'exec', input: 'tools.exec_command()' }),
      item('CommandExecution', { command: ['/bin/zsh', '-lc', 'make'], exit_code: 2, aggregated_output: 'No rule' }),
      sent('custom_tool_call_output', { output: 'Script completed' }),
      item('FileChange', { changes: { '/a': { type: 'delete' } }, status: 'declined' }),
      item('McpToolCall', {
        server: 'docs',
        tool: 'find',
        arguments: {},
        status: 'failed',
        error: { message: 'Down' },
      }),
      event('turn_aborted', { reason: 'interrupted' }),
      event('task_complete', { error: { message: 'Overloaded' } }),
    ]);
    expect(gist(path)).toEqual([
      'user.message [image]\nWhy?',
      'agent.thinking Hm.',
      'exec_command {"cmd":"make"}',
      'agent.tool_result failed Exit code 2\nNo rule',
      'apply_patch {"type":"delete","path":"/a"}',
      'agent.tool_result failed',
      'mcp__docs__find {}',
      'agent.tool_result failed Down',
      'user.interrupt',
      'system.message Overloaded',
    ]);
  });

  it.each([
    'Chunk ID: 6f\nWall time: 0.1 seconds\nProcess exited with code 2\nOriginal token count: 1\nOutput:\nNo rule',
    'Exit code: 2\nWall time: 0 seconds\nOutput:\nNo rule',
    '{"output":"No rule","metadata":{"exit_code":2}}',
  ])('in the older format gives the exit code of %j', (output) => {
    const path = rollout(1, LEGACY, [
      sent('message', { role: 'user', content: [{ type: 'input_text', text: 'Build it' }] }),
      event('user_message', { message: 'Build it' }),
      sent('function_call', { name: 'shell', call_id: 'c1', arguments: '{"command":["bash","-lc","make"]}' }),
      sent('function_call_output', { call_id: 'c1', output }),
      event('agent_message', { message: 'It fails.' }),
    ]);
    expect(gist(path)).toEqual([
      'user.message Build it',
      'shell {"command":"make"}',
      'agent.tool_result failed Exit code 2\nNo rule',
      'agent.message It fails.',
    ]);
  });

  it.each([
    ['a turn of its own', event('task_started', { turn_id: idOf(4) }, 60), 70],
    ['a pause', event('task_started', {}, 5000), 5000],
  ])('in the older format leaves out what a fork has copied, up to %s', (_, start, ms) => {
    const path = rollout(3, { ...LEGACY, forked_from_id: idOf(1) }, [
      { type: 'session_meta', timestamp: at(0), payload: { id: idOf(1), forked_from_id: idOf(0) } },
      event('task_started', { turn_id: idOf(2) }),
      event('user_message', { message: 'Copied' }, 10),
      start,
      event('user_message', { message: 'Its own' }, ms),
    ]);
    expect(gist(path)).toEqual(['carryover.forked', 'user.message Its own']);
    expect(eventsIn(path)[0].parent_external_id).toBe(idOf(1));
  });

  it("dates a fork from before the first of its parent's turns that it leaves out", () => {
    rollout(1, {}, [event('task_started', {}, -9000), event('task_started', {}, -5000)]);
    const path = rollout(2, {
      forked_from_id: idOf(1),
      history_base: { thread_id: idOf(1), end_ordinal_exclusive: 2 },
    });
    expect(eventsIn(path)).toMatchObject([{ type: 'carryover.forked', processed_at: at(-5000) }]);
  });

  it('has its subagents, and theirs, from later days too, but not its forks', () => {
    const parent = rollout(1, {});
    rollout(2, { forked_from_id: idOf(1) });
    const child = rollout(3, spawnedBy(1), [item('UserMessage', { content: 'List the files' })]);
    const grandchild = rollout(4, spawnedBy(3), [], '2026/02/01');
    rollout(5, spawnedBy(2));
    fs.utimesSync(parent, new Date(START), new Date(START));

    expect(recorder.subagentTranscripts(parent)).toEqual([child, grandchild]);
    expect(eventsIn(child)).toMatchObject([{ type: 'system.message', subagent_id: idOf(3) }]);
    expect(archive.identify([...recordsIn(child)], child)).toBe('part');
  });

  it('gives only valid events, whatever a record holds', () => {
    const any = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.string());
    const some = (type: string, names: string, more = {}) =>
      fc.record({
        type: fc.constantFrom(...type.split(' ')),
        ...Object.fromEntries(names.split(' ').map((name) => [name, any])),
        ...more,
      });
    const items = some(
      'UserMessage Reasoning CommandExecution FileChange McpToolCall',
      'content summary_text command exit_code changes result arguments',
    );
    const payload = some(
      'item_completed user_message function_call function_call_output',
      'name message input arguments output',
      { item: items },
    );
    const paths = [rollout(1, {}), rollout(2, LEGACY)];
    fc.assert(
      fc.property(
        some('event_msg response_item session_meta', 'timestamp', { payload }),
        fc.constantFrom(...paths),
        (record, path) => recorder.eventsOf(record, path).every((found) => NewEvent.safeParse(found).success),
      ),
      { seed: 7420, numRuns: 500 },
    );
  });
});

describe("Codex's hooks", () => {
  it("take a subagent's prompt for a sign of life, and never its rollout for the session's", () => {
    const payload = {
      session_id: 's1',
      hook_event_name: 'UserPromptSubmit',
      agent_id: 'a1',
      prompt: 'List',
      transcript_path: '/a1',
    };
    expect(recorder.readHook(payload, {})).toEqual({ moment: 'progress', externalId: 's1' });
  });
});

describe('a continuation in Codex', () => {
  it('gives one event, which names its source, and can be found again', async () => {
    const machine = { userHome: home, env: {} };
    const messages = [
      { role: 'user', text: 'Paint' },
      { role: 'assistant', text: 'Done.' },
    ];
    const { path, externalId, argv } = await resumer.write(machine, {
      cwd: '/shop',
      title: 'Paint',
      source: { sessionId: 'sesn_1', seq: 7 },
      messages,
    });

    expect(eventsIn(path)).toMatchObject([{ type: 'carryover.forked', session_id: 'sesn_1', through_seq: 7 }]);
    expect(archive.find(machine, '')).toEqual([path]);
    expect(archive.identify([...recordsIn(path)], path)).toMatchObject({ externalId, cwd: '/shop' });
    expect([externalId, idOf(1)].map((id) => resumer.reopen(machine, id, '/shop'))).toEqual([argv, undefined]);
  });
});
