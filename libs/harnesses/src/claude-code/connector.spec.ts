import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { claudeCodeConnector as connector } from './connector.js';

const LAUNCHER = { node: '/usr/bin/node', script: "/home/Dev O'ne/carryover/bin/carryover.js", env: {} };
const THEIR_HOOK = { hooks: [{ type: 'command', command: 'say done' }] };
const THEIRS = { model: 'opus', hooks: { Stop: [THEIR_HOOK] }, permissions: { allow: ['Bash(ls)'], deny: [] } };
const pretty = JSON.stringify(THEIRS, null, 2);

let home: string;
let settings: string;
let state: string;
let receipts = {};

const connect = (launcher = LAUNCHER, env = {}) => connector.connect({ userHome: home, env }, launcher, receipts);
const disconnect = () => connector.disconnect({ userHome: home, env: {} }, receipts);
const inspect = () => connector.inspect({ userHome: home, env: {} });
const read = (path: string) => parse(fs.readFileSync(path, 'utf8'));

beforeEach(() => {
  home = fs.mkdtempSync(join(tmpdir(), 'carryover-settings-'));
  fs.mkdirSync(join(home, '.claude'));
  settings = join(home, '.claude/settings.json');
  state = join(home, '.claude.json');
  receipts = {};
});
afterEach(() => fs.rmSync(home, { recursive: true }));

describe('connecting Claude Code', () => {
  it("adds hooks, the MCP server and its permission beside the user's own", () => {
    fs.writeFileSync(settings, pretty);
    connect({ ...LAUNCHER, env: { CARRYOVER_HOME: '/data/co' } });

    const command = String.raw`CARRYOVER_HOME=/data/co /usr/bin/node '/home/Dev O'\''ne/carryover/bin/carryover.js' hook claude-code || true`;
    const ours = { hooks: [{ type: 'command', command, timeout: 10 }] };
    expect(read(settings)).toMatchObject({
      model: 'opus',
      hooks: { Stop: [THEIR_HOOK, ours], SessionStart: [ours], UserPromptSubmit: [ours], SessionEnd: [ours] },
      permissions: { allow: ['Bash(ls)', 'mcp__carryover'] },
    });
    expect(fs.readFileSync(settings, 'utf8')).toBe(JSON.stringify(read(settings), null, 2));
    expect(read(state).mcpServers.carryover).toEqual({
      type: 'stdio',
      command: LAUNCHER.node,
      args: [LAUNCHER.script, 'mcp'],
      env: { CARRYOVER_HOME: '/data/co' },
    });
  });

  it.each([
    ['plain', `${pretty}\n`],
    ['on one line', JSON.stringify(THEIRS)],
    ['with tabs and CRLF', JSON.stringify(THEIRS, null, '\t').replaceAll('\n', '\r\n')],
    ['with a byte-order mark', `\ufeff${pretty}`],
    ['as UTF-16', Buffer.from(`\ufeff${pretty}`, 'utf16le')],
    ['with comments and trailing commas', '// mine\n{\n  "hooks": { /* none */ },\n  "model": "opus", // best\n}\n'],
    ['with empty objects and lists', '{ "hooks": { "Stop": [ ] }, "permissions": {\n} }'],
    ['with numbers that JavaScript would respell', '{"a": 1.0, "b": 12345678901234567890, "c": "\\u00e9"}'],
    ['with the permission given already', '{"permissions": {"allow": ["mcp__carryover"]}}'],
    ['as an empty object', '{}'],
    ['blank', '\n'],
  ])('can be repeated, and undone to the byte, on files saved %s', (_, content) => {
    for (const path of [settings, state]) fs.writeFileSync(path, content);
    connect();
    expect(inspect().hookCommand).toBe(connector.hookCommand(LAUNCHER));
    expect(connect().files.map(({ changed }) => changed)).toEqual([false, false]);
    disconnect();
    for (const path of [settings, state]) expect(fs.readFileSync(path).equals(Buffer.from(content))).toBe(true);
  });

  it('is undone to the byte on generated settings', () => {
    const list = fc.subarray([THEIR_HOOK, { matcher: 'Bash', hooks: [] }]);
    const some = (fields) => fc.record(fields, { requiredKeys: [] });
    const values = some({
      a: fc.jsonValue({ maxDepth: 1 }),
      hooks: some({ Stop: list, Other: list }),
      permissions: some({ allow: fc.subarray(['Read']) }),
      z: fc.string(),
    });
    fc.assert(
      fc.property(
        values,
        fc.constantFrom('', ' ', '    ', '\t'),
        fc.constantFrom('\n', '\r\n'),
        (value, indent, eol) => {
          const text = JSON.stringify(value, null, indent).replaceAll('\n', eol);
          fs.writeFileSync(settings, text);
          connect();
          expect(JSON.parse(fs.readFileSync(settings, 'utf8')).permissions.allow).toContain('mcp__carryover');
          disconnect();
          expect(fs.readFileSync(settings, 'utf8')).toBe(text);
        },
      ),
      { seed: 7420, numRuns: 60 },
    );
  });

  it('removes the files that it made, but not what was added to them since', () => {
    connect();
    fs.writeFileSync(state, JSON.stringify({ ...read(state), theme: 'dark' }, null, 2));
    disconnect();
    expect(fs.existsSync(settings)).toBe(false);
    expect(fs.readFileSync(state, 'utf8')).toBe('{\n  "theme": "dark"\n}');
  });

  it('keeps a hook that the user put in the same group, and a script of theirs with a similar name', () => {
    const similar = { type: 'command', command: 'my-carryover hook claude-code' };
    fs.writeFileSync(
      settings,
      JSON.stringify({ hooks: { Stop: [{ hooks: [{ command: connector.hookCommand(LAUNCHER) }, similar] }] } }),
    );
    disconnect();
    expect(read(settings)).toEqual({ hooks: { Stop: [{ hooks: [similar] }] } });
  });

  it('replaces the hooks of an installation that has moved', () => {
    connect();
    expect(inspect().problems).toContain(`The MCP server needs ${LAUNCHER.script}, which is gone.`);
    connect({ ...LAUNCHER, script: '/opt/carryover/bin/carryover.js' });
    expect(read(settings).hooks.Stop).toHaveLength(1);
    expect(fs.readFileSync(settings, 'utf8') + fs.readFileSync(state, 'utf8')).not.toContain('Dev O');
  });

  it("keeps the user's own MCP server of the same name", () => {
    const theirs = '{"mcpServers": {"carryover": {"type": "http", "url": "https://carryover.example/mcp"}}}';
    fs.writeFileSync(state, theirs);
    expect(connect().warnings).toEqual([expect.stringContaining('of your own')]);
    disconnect();
    expect(fs.readFileSync(state, 'utf8')).toBe(theirs);
  });

  it('writes through a linked dotfile and keeps its mode', () => {
    const dotfile = join(home, 'dotfile.json');
    fs.writeFileSync(dotfile, pretty);
    fs.chmodSync(dotfile, 0o664);
    fs.symlinkSync('../dotfile.json', settings);
    connect();
    expect(fs.lstatSync(settings).isSymbolicLink()).toBe(true);
    expect(read(dotfile).hooks.SessionStart).toHaveLength(1);
    expect(fs.statSync(dotfile).mode & 0o777).toBe(0o664);
  });

  it('follows CLAUDE_CONFIG_DIR', () => {
    connect(LAUNCHER, { CLAUDE_CONFIG_DIR: join(home, 'work') });
    expect(fs.readdirSync(join(home, 'work')).toSorted()).toEqual(['.claude.json', 'settings.json']);
    expect([settings, state].filter((path) => fs.existsSync(path))).toEqual([]);
  });

  it.each([
    ['{\n  "model": "opus"\n  "theme": "dark"\n}', 'is not valid JSON (line 3: comma expected)'],
    ['{"mcpServers": {"a": ', 'is not valid JSON'],
    ['[]', 'does not hold a JSON object'],
    ['{"mcpServers": []}', 'has a "mcpServers" that is not an object'],
    ['{"mcpServers": {}, "mcpServers": {}}', 'has the key "mcpServers" twice'],
    [Buffer.from('{"name": "Zoë"}', 'latin1'), 'is not UTF-8 text'],
  ])('refuses %j and changes neither file', (content, fault) => {
    fs.writeFileSync(settings, pretty);
    fs.writeFileSync(state, content);
    expect(connect).toThrow(`${state} ${fault}`);
    expect(fs.readFileSync(settings, 'utf8')).toBe(pretty);
    expect(fs.readFileSync(state).equals(Buffer.from(content))).toBe(true);
  });

  it.each(['{"disableAllHooks": true}', '// mine\n{}', '{"model": "opus",}'])(
    'says that no hook runs with %j',
    (text) => {
      fs.writeFileSync(settings, text);
      expect(connect().warnings).toEqual([expect.stringContaining('no hook runs')]);
    },
  );
});
