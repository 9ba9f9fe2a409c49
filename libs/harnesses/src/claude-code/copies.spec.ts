import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { textOf } from '#libs/contract';
import { recordsIn } from '../look-up.js';
import { claudeCodeRecorder as recorder } from './recorder.js';
import { claudeCodeResumer as resumer } from './resumer.js';

let home: string;
beforeEach(() => void (home = fs.mkdtempSync(join(tmpdir(), 'carryover-copies-'))));
afterEach(() => fs.rmSync(home, { recursive: true }));

const record = (type: string, minute: number, content: unknown, fields = {}) => {
  const timestamp = `2026-01-31T09:0${minute}:00.000Z`;
  return `${JSON.stringify({ type, uuid: `u${minute}`, sessionId: 'fork', timestamp, message: { content }, ...fields })}\n`;
};
const eventsIn = (path: string) => [...recordsIn(path)].flatMap((each) => recorder.eventsOf(each, path));
const gist = (path: string) => eventsIn(path).map((event) => event.parent_external_id ?? textOf(event.content));

describe("another session's records in Claude Code's transcript", () => {
  it('give, in a fork of a fork of a continuation, only the nearest parent, also while the file grows', () => {
    const path = join(home, 'fork.jsonl');
    fs.writeFileSync(
      path,
      record('user', 0, 'Retold', { carryover: { session_id: 'sesn_1', through_seq: 7 } }) +
        record('assistant', 1, 'Retold too', { carryover: {}, requestSessionId: 'grandparent' }) +
        record('user', 2, 'Copied') +
        record('assistant', 3, 'Copied too', { requestSessionId: 'parent' }) +
        record('user', 4, '[Request interrupted by user]'),
    );
    expect(gist(path)).toEqual(['parent']);

    fs.appendFileSync(path, record('user', 5, 'Try blue') + record('assistant', 6, 'Blue it is.'));
    expect(gist(path)).toEqual(['parent', 'Try blue', 'Blue it is.']);
    expect(eventsIn(path)[0].processed_at).toMatch(/T09:04:/);
  });

  it('give, in a continuation, only its source, and it can be found again', async () => {
    const machine = { userHome: home, env: {} };
    const messages = [
      { role: 'user', text: 'Paint' },
      { role: 'assistant', text: 'Done.' },
    ];
    const continuation = {
      cwd: `/${'deep/'.repeat(60)}`,
      title: 'Paint',
      source: { sessionId: 'sesn_1', seq: 7 },
      messages,
    };
    const { path, externalId, argv } = await resumer.write(machine, continuation);

    expect(eventsIn(path)).toMatchObject([{ type: 'carryover.forked', session_id: 'sesn_1', through_seq: 7 }]);
    expect((await resumer.write(machine, continuation)).path).not.toBe(path);
    expect([externalId, 'other'].map((id) => resumer.reopen(machine, id, '/shop'))).toEqual([argv, undefined]);
  });
});
