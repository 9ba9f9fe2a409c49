import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { cursorArchive as archive } from './archive.js';
import { cursorConnector as connector } from './connector.js';
import { cursorRecorder as recorder } from './recorder.js';

const LAUNCHER = { node: '/usr/bin/node', script: '/opt/carryover.js', env: {} };

let machine;
let hooks: string;
beforeEach(() => {
  machine = { userHome: fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'carryover-cursor-'))), env: {} };
  hooks = join(machine.userHome, '.cursor/hooks.json');
  fs.mkdirSync(dirname(hooks));
});
afterEach(() => fs.rmSync(machine.userHome, { recursive: true }));

describe('Cursor', () => {
  it.each([
    undefined,
    '{}',
    '{"version": 1}',
    '{"hooks": {}}',
    '{\r\n\t"version": 1,\r\n\t"hooks": {"stop": [{"command": "say done"}]}\r\n}',
  ])('is connected in its flat format, and disconnected to the byte, from %j', (text) => {
    const receipts = {};
    if (text) fs.writeFileSync(hooks, text);
    connector.connect(machine, LAUNCHER, receipts);
    expect(connector.connect(machine, LAUNCHER, receipts).files).toMatchObject([
      { changed: false },
      { changed: false },
    ]);
    expect(JSON.parse(fs.readFileSync(hooks, 'utf8'))).toMatchObject({
      version: 1,
      hooks: { sessionStart: [{ command: '/usr/bin/node /opt/carryover.js hook cursor || true', timeout: 10 }] },
    });

    connector.disconnect(machine, receipts);
    expect(fs.readdirSync(dirname(hooks))).toEqual(text ? ['hooks.json'] : []);
    expect(text && fs.readFileSync(hooks, 'utf8')).toBe(text);
  });

  const eventsOf = (event: string, fields: object) =>
    recorder.readHook({ conversation_id: 'c1', generation_id: 'g1', hook_event_name: event, ...fields }, {})!.events!;

  it('keeps the same words apart when they are said in another turn', () => {
    const keys = ['g1', 'g1', 'g2'].map(
      (id) => eventsOf('beforeSubmitPrompt', { prompt: 'yes', generation_id: id })[0].key,
    );
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2]);
  });

  it('tells a failed call, and a turn that was stopped', () => {
    const failure = { tool_name: 'Shell', tool_input: '{"command":"make"}', error_message: 'Timed out' };
    expect([...eventsOf('postToolUseFailure', failure), ...eventsOf('stop', { status: 'aborted' })]).toMatchObject([
      { name: 'Shell', input: { command: 'make' } },
      { is_error: true, content: [{ text: 'Timed out' }] },
      { type: 'user.interrupt' },
    ]);
  });

  it("finds a transcript's folder from its project's name, past a folder that only begins like it", () => {
    const cwd = join(machine.userHome, 'my.shop/web_app');
    const path = join(
      dirname(hooks),
      'projects',
      cwd.replace(/[\W_]+/g, '-').slice(1),
      'agent-transcripts/c1/c1.jsonl',
    );
    for (const folder of [cwd, join(machine.userHome, 'my'), dirname(path)]) fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path, '');

    expect(archive.find(machine, '')).toEqual([path]);
    expect(archive.identify([{ role: 'user', message: { content: [] } }], path)).toMatchObject({
      externalId: 'c1',
      cwd,
    });
  });
});
