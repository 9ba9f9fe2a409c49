import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { NewEvent, textOf } from '#libs/contract';
import { claudeCodeRecorder as recorder } from './recorder.js';

const AT = '2026-01-31T09:00:00.000Z';
const record = (type: string, content: unknown, fields = {}) => ({
  type,
  uuid: 'u1',
  timestamp: AT,
  message: { content },
  ...fields,
});
const gist = (line) => recorder.eventsOf(line, '').map((event) => `${event.type} ${textOf(event.content)}`.trim());

describe("Claude Code's transcript", () => {
  it.each([
    ['a prompt', record('user', 'Fix the cart'), 'Fix the cart'],
    ['a prompt that starts with markup', record('user', '<div> is misaligned'), '<div> is misaligned'],
    [
      'a prompt behind a reminder',
      record('user', '<system-reminder>\nBe brief.\n</system-reminder>\nFix it'),
      'Fix it',
    ],
    [
      'a picture',
      record('user', [
        { type: 'image', source: { data: 'AAAA' } },
        { type: 'text', text: 'Why?' },
      ]),
      '[image]\nWhy?',
    ],
    [
      'a skill',
      record(
        'user',
        '<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>the cart</command-args>',
      ),
      '/fix the cart',
    ],
    [
      'a prompt typed during a turn',
      { type: 'attachment', attachment: { type: 'queued_command', commandMode: 'prompt', prompt: 'Use pnpm' } },
      'Use pnpm',
    ],
  ])('gives what the person typed for %s', (_, line, typed) => {
    expect(gist(line)).toEqual([`user.message ${typed}`]);
  });

  it.each([
    [
      'a built-in command',
      record('user', '<command-name>/compact</command-name>\n<command-message>compact</command-message>'),
    ],
    ["a command's output", record('user', '<local-command-stdout>Compacted</local-command-stdout>')],
    ['a shell escape', record('user', '<bash-input>ls</bash-input>')],
    ['a task notification', record('user', '<task-notification>\ndone\n</task-notification>')],
    ['a message from elsewhere', record('user', 'CI failed', { origin: { kind: 'channel' } })],
    ['a compact summary', record('user', 'This session is being continued', { isCompactSummary: true })],
    ["a subagent's task", record('user', 'List the files', { isSidechain: true })],
    ["the API's error", record('assistant', 'API Error: 529', { isApiErrorMessage: true })],
  ])("marks %s as the harness's own text", (_, line) => {
    expect(recorder.eventsOf(line, '').map(({ type }) => type)).toEqual(['system.message']);
  });

  it('leaves out meta records, briefings and copies of requests', () => {
    const lines = [
      record('user', 'Caveat', { isMeta: true }),
      { type: 'attachment', attachment: { type: 'hook_additional_context', content: ['Use pnpm.'] } },
      record('api-request-blob', 'Fix the cart'),
    ];
    expect(lines.flatMap(gist)).toEqual([]);
  });

  it('tells an interrupt from a prompt', () => {
    expect(gist(record('user', [{ type: 'text', text: '[Request interrupted by user for tool use]' }]))).toEqual([
      'user.interrupt',
    ]);
  });

  it("ties a result to its call by the call's key, and marks a subagent's events", () => {
    const inSubagent = { isSidechain: true, agentId: 'a1' };
    const lines = [
      record('assistant', [{ type: 'tool_use', id: 'toolu_1', name: 'Bash', input: { command: 'make' } }], inSubagent),
      record(
        'user',
        [{ type: 'tool_result', tool_use_id: 'toolu_1', content: 'Exit code 2', is_error: true }],
        inSubagent,
      ),
    ];
    expect(lines.flatMap((line) => recorder.eventsOf(line, ''))).toMatchObject([
      {
        type: 'agent.tool_use',
        key: 'toolu_1',
        name: 'Bash',
        input: { command: 'make' },
        subagent_id: 'a1',
        processed_at: AT,
      },
      { type: 'agent.tool_result', key: 'toolu_1:result', tool_use_id: 'toolu_1', is_error: true, subagent_id: 'a1' },
    ]);
  });

  it('gives only valid events, whatever a record holds', () => {
    const any = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.string());
    const type = fc.constantFrom('text', 'thinking', 'tool_use', 'tool_result', 'image');
    const block = fc.record({ type, text: any, thinking: any, name: any, input: any, content: any, is_error: any });
    const lines = fc.record({
      type: fc.constantFrom('user', 'assistant', 'attachment', 'system'),
      timestamp: any,
      origin: any,
      message: fc.oneof(any, fc.record({ content: fc.oneof(any, fc.array(fc.oneof(block, any))) })),
    });
    fc.assert(
      fc.property(lines, (line) => recorder.eventsOf(line, '').every((event) => NewEvent.safeParse(event).success)),
      { seed: 7420, numRuns: 500 },
    );
  });
});

describe("Claude Code's hooks", () => {
  const start = { session_id: 's1', hook_event_name: 'SessionStart' };

  it('believes CLAUDE_PID only when the variables are about the same session', () => {
    const pidWith = (id: string) => recorder.readHook(start, { CLAUDE_PID: '42', CLAUDE_CODE_SESSION_ID: id })?.pid;
    expect([pidWith('s1'), pidWith('another')]).toEqual([42, undefined]);
  });

  it('ignores the copies that Cursor sends', () => {
    expect(recorder.readHook({ ...start, cursor_version: '3.1', conversation_id: 'c1' }, {})).toBeUndefined();
  });

  it("does not take a failed turn's error for a reply", () => {
    const payload = { ...start, hook_event_name: 'StopFailure', last_assistant_message: 'API Error' };
    expect(recorder.readHook(payload, {})).toMatchObject({ moment: 'turn_end', text: undefined });
  });
});
