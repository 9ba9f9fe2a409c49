// What the reader and the archives make of files, with no server.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from '@jest/globals';
import { TranscriptReader } from '#libs/client';
import { NewEvent, textOf } from '#libs/contract';
import { eventsOf, titleOf, Transcripts } from '../apps/cli/src/import/transcripts.js';
import {
  at,
  claudeRecords,
  jsonl,
  opensre,
  opensreRecords,
  penguin,
  penguinRecords,
  save,
} from './support/transcripts.js';

const folder = mkdtempSync(join(tmpdir(), 'carryover-formats-'));
afterAll(() => rmSync(folder, { recursive: true }));

const PENGUIN_ID = 'session-2025-03-04-09-00-00-0a1b2c3d';
const { message, custom, stub } = opensre;
const { text, request } = penguin;

function read(files: Record<string, string | Buffer | unknown[]>) {
  const [place, ignored] = [mkdtempSync(join(folder, 'case-')), []];
  const transcripts = new Transcripts(folder, ignored);
  const paths = Object.entries(files).map(([name, content]) => save(join(place, name), content));
  for (const path of paths) transcripts.add(path, true);
  const [transcript, ...others] = transcripts.finish();
  const reader = new TranscriptReader(folder);
  const events = transcript ? [...eventsOf(transcript, reader)].map((event) => NewEvent.parse(event)) : [];
  const gist = events.map(({ type, content, name, text: command }) =>
    `${type} ${name ?? command ?? textOf(content)}`.trim(),
  );
  const skipped = reader.skipped.map(({ line, reason }) => `${line} ${reason}`);
  return { transcript, others, events, gist, skipped, ignored, title: transcript && titleOf(transcript, reader) };
}

describe.each([
  ['claude-code', claudeRecords('s1', '/shop', ['Größe 大', 'Done.'])],
  ['opensre', opensreRecords('s1', '/shop', [message('user', 'Größe 大'), message('assistant', 'Done.')])],
  ['penguin', penguinRecords('s1', '/shop', [text('user', 'Größe 大'), text('assistant', 'Done.')])],
])('a transcript of %s', (harness, records) => {
  const clean = jsonl(records);
  const conversation = ['user.message Größe 大', 'agent.message Done.'];

  it.each([
    ['as it was written', clean],
    ['with CRLF and a byte-order mark', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
    ['with CR', clean.replaceAll('\n', '\r')],
    ['with blank lines and no last line end', `\n${clean.replaceAll('\n', '\n \n').trimEnd()}`],
    ['as UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['as big-endian UTF-16 with no mark', Buffer.from(clean, 'utf16le').swap16()],
  ])('is known by its content, and read %s', (_, content) => {
    expect(read({ 'copy.txt': content })).toMatchObject({
      transcript: { harness, externalId: 's1', cwd: '/shop', createdAt: at(0) },
      gist: conversation,
      skipped: [],
    });
  });

  it('loses only its damaged lines, which are reported once', () => {
    const content = `${jsonl([...records.slice(0, -1), '{"type":"respo', records.at(-1)])}{"type":"us`;
    expect(read({ 'a.jsonl': content })).toMatchObject({
      gist: conversation,
      skipped: [`${records.length} is not a JSON object`, `${records.length + 2} is cut off`],
    });
  });
});

describe("Claude Code's archive", () => {
  it('gives the model, the branch and the last title, and reads a subagent with its session', () => {
    const titles = ['First', 'Cart work'].map((customTitle) => ({ type: 'custom-title', customTitle }));
    const subagent = claudeRecords('s1', '/shop', ['List files'], {
      isSidechain: true,
      agentId: 'a1',
      timestamp: at(0.5),
    });
    expect(
      read({
        's1.jsonl': [...claudeRecords('s1', '/shop', ['Fix it', 'Done.']), ...titles],
        's1/subagents/agent-a1.jsonl': subagent,
      }),
    ).toMatchObject({
      transcript: { model: { id: 'claude-test' }, branch: 'fix-cart' },
      title: 'Cart work',
      gist: ['user.message Fix it', 'system.message List files', 'agent.message Done.'],
      others: [],
      ignored: [],
    });
  });

  it('does not take a fork for the parent whose id its records bear', () => {
    const id = '11111111-2222-4333-8444-555555555555';
    const { transcript } = read({ [`projects/-shop/${id}.jsonl`]: claudeRecords('parent', '/shop', ['Fix it']) });
    expect(transcript.externalId).toBe(id);
  });
});

describe("opensre's archive", () => {
  const session = (...entries) => read({ 'a.jsonl': opensreRecords('s1', '/shop', entries) });

  it('follows the current branch, past a leaf, and counts a prompt once', () => {
    const { gist, title } = session(
      stub('yes'),
      message('user', 'yes'),
      message('assistant', 'Abandoned.'),
      message('assistant', 'Kept.', { parent_id: 'e1' }),
      { type: 'leaf' },
      stub('/resume 7k', 'slash'),
      message('user', 'Old', { metadata: { carried: true } }),
      message('user', 'yes'),
      stub('yes'),
      stub('Only a stub'),
      custom('session_name', { name: 'Outage', sidecar: true, parent_id: 'e2' }),
      { type: 'trace_span', parent_id: 'e2' },
    );
    expect(title).toBe('Outage');
    expect(gist).toEqual([
      'user.message yes',
      'agent.message Kept.',
      'carryover.command /resume 7k',
      'user.message yes',
      'user.message Only a stub',
    ]);
  });

  it('gives a stub the key that its message will have', () => {
    expect(session(stub('Why?')).events[0].key).toBe(session({ type: 'leaf' }, message('user', 'Why?')).events[0].key);
  });

  it('takes tools from off the branch, and an intent only if no call followed', () => {
    const aside = (type: string, tool: string, more = {}) => ({
      type,
      tool,
      tool_call_id: tool,
      sidecar: true,
      ...more,
    });
    const { events } = session(
      aside('tool_intent', 'logs'),
      aside('tool_call', 'logs', { arguments: { pod: 'db-01' } }),
      aside('tool_result', 'logs', { ok: false, content: 'No pod.' }),
      aside('tool_intent', 'restart'),
    );
    expect(events).toMatchObject([
      { type: 'agent.tool_use', key: 'e1', name: 'logs', input: { pod: 'db-01' } },
      { type: 'agent.tool_result', tool_use_id: 'e1', is_error: true },
      { type: 'agent.tool_use', name: 'restart' },
    ]);
  });

  it('merges facts in order', () => {
    const facts = [{ service: 'api', pods: 2 }, { service: 'db' }].map((content) =>
      custom('accumulated_context', { content }),
    );
    expect(session(...facts).events.at(-1).context).toEqual({ service: 'db', pods: '2' });
  });

  it('keeps what came before a lost parent, and ends at a loop', () => {
    const { gist } = session(
      message('user', 'One', { parent_id: 'e1' }),
      message('assistant', 'Two', { parent_id: 'lost' }),
    );
    expect(gist).toEqual(['user.message One', 'agent.message Two']);
  });

  it('reads version 1, and names a version that it does not know', () => {
    const first = [
      { type: 'session_start', session_id: 's1', started_at: at(0) },
      { type: 'turn', kind: 'chat', text: 'Why?' },
      { type: 'turn_detail', kind: 'chat', prompt: 'Why?', response: 'Disk full.', model: 'm1' },
    ];
    expect(read({ 'a.jsonl': first })).toMatchObject({
      transcript: { createdAt: at(0), model: { id: 'm1' } },
      gist: ['user.message Why?', 'agent.message Disk full.'],
    });
    expect(read({ 'a.jsonl': [{ type: 'session', version: 7, id: 's1', created_at: at(0) }] }).ignored).toMatchObject([
      { reason: expect.stringContaining('version 7'), failed: true },
    ]);
  });
});

describe("penguin's archive", () => {
  const shard = (...payloads) => penguinRecords(PENGUIN_ID, '/shop', payloads.flat());
  const compaction = [
    { type: 'compaction_begin' },
    text('user', 'Summarize.'),
    ...request('completed', text('assistant', 'Summary.')),
  ];

  it('makes one session of shards, in their order, with only what was committed', () => {
    const call = {
      type: 'tool_call',
      role: 'assistant',
      name: 'bash',
      arguments: '{"command":"ls"}',
      tool_call_id: 'c1',
    };
    const { gist, events, others } = read({
      [`a/${PENGUIN_ID}_002.jsonl`]: shard(
        text('user', '[context_summary]So far.[/context_summary]\nGo on'),
        text('user', 'Wake up', { sender: 'server' }),
        request('aborted', text('assistant', 'Half a'), { type: 'abort' }),
      ),
      [`b/${PENGUIN_ID}_001.jsonl`]: shard(
        text('user', 'Fix it'),
        request('timeout', text('assistant', 'First try')),
        request('completed', call),
        { type: 'tool_call_output', role: 'user', output: 'cart.js', tool_call_id: 'c1' },
        [...compaction, { type: 'compaction_end', status: 'completed' }],
      ),
    });
    expect(others).toEqual([]);
    expect(gist).toEqual([
      'user.message Fix it',
      'agent.tool_use bash',
      'agent.tool_result cart.js',
      'agent.thread_context_compacted',
      'system.message [context_summary]So far.[/context_summary]',
      'user.message Go on',
      'system.message Wake up',
      'user.interrupt',
    ]);
    expect(events.slice(1, 3)).toMatchObject([{ input: { command: 'ls' } }, { tool_use_id: events[1].key }]);
    expect(new Set(events.map(({ key }) => key)).size).toBe(events.length);
  });

  it('reads on after a compaction that never ended', () => {
    expect(read({ 'a.jsonl': shard(compaction, text('user', 'Still there?')) }).gist).toEqual([
      'user.message Still there?',
    ]);
  });
});
