import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { ConfigFile } from './config-file.js';
import { codexConnector as connector } from './connector.js';

const LAUNCHER = { node: '/usr/bin/node', script: '/home/Dev "O\\ne"/carryover.js', env: { CARRYOVER_HOME: '/data' } };
const THEIRS = '# mine\nmodel = "gpt-5.5" # best\n\n[mcp_servers.docs]\ncommand = \'docs\'\n';

let machine;
let config: string;
let hooks: string;
let receipts = {};

const connect = (launcher = LAUNCHER) => connector.connect(machine, launcher, receipts);
const disconnect = () => connector.disconnect(machine, receipts);
const server = () => new ConfigFile(config).get('mcp_servers', 'carryover');
const read = (path: string) => fs.readFileSync(path, 'utf8');

beforeEach(() => {
  const home = fs.mkdtempSync(join(tmpdir(), 'carryover-codex-'));
  machine = { userHome: '/nowhere', env: { CODEX_HOME: home } };
  [config, hooks] = [join(home, 'config.toml'), join(home, 'hooks.json')];
  receipts = {};
});
afterEach(() => fs.rmSync(machine.env.CODEX_HOME, { recursive: true }));

describe('connecting Codex', () => {
  it('says once that the hooks need trust, and removes the files that it made', () => {
    expect(connect().warnings).toEqual([expect.stringContaining('until you trust it')]);
    expect(server()).toEqual({
      command: LAUNCHER.node,
      args: [LAUNCHER.script, 'mcp'],
      env: LAUNCHER.env,
      default_tools_approval_mode: 'approve',
    });
    expect(connect().warnings).toEqual([]);
    disconnect();
    expect(fs.readdirSync(machine.env.CODEX_HOME)).toEqual([]);
  });

  it.each([
    ['plain', THEIRS],
    ['with CRLF', THEIRS.replaceAll('\n', '\r\n')],
    ['with mixed line ends', THEIRS.replace('\n', '\r\n')],
    ['with a byte-order mark', `\ufeff${THEIRS}`],
    ['with no last line end', THEIRS.trim()],
    ['with blank lines at the end', `${THEIRS}\n\n`],
    ['with a comment at the end', `${THEIRS}# the end`],
    ['with dotted keys', 'mcp_servers.docs.command = "docs"\n'],
    ['with our header inside a string', 'note = """\n[mcp_servers.carryover]\n"""\n'],
    ['with one line end', '\n'],
    ['empty', ''],
  ])('can be repeated, and undone to the byte, on a config saved %s', (_, text) => {
    fs.writeFileSync(config, text);
    connect();
    expect(server()).toMatchObject({ command: LAUNCHER.node });
    expect(connect().files.map(({ changed }) => changed)).toEqual([false, false]);
    disconnect();
    expect(read(config)).toBe(text);
  });

  it.each([THEIRS, ''])('leaves what Codex has written since, after %j', (before) => {
    const since = '# trusted\n[projects."/shop"]\ntrust_level = "trusted"\n';
    fs.writeFileSync(config, before);
    connect();
    fs.appendFileSync(config, `\n[mcp_servers.carryover.tools.search]\napproval_mode = "prompt"\n\n${since}`);
    disconnect();
    expect(read(config)).toBe(before ? `${before}\n${since}` : since);
  });

  it("follows an installation that has moved, and keeps the user's changes to the entry and each hook's place", () => {
    connect();
    fs.writeFileSync(config, read(config).replace('"approve"', '"prompt"\nenabled = false'));
    const saved = JSON.parse(read(hooks));
    saved.hooks.Stop.push({ hooks: [{ type: 'command', command: 'say done' }] });
    fs.writeFileSync(hooks, JSON.stringify(saved));

    connect({ ...LAUNCHER, script: '/opt/carryover.js' });

    expect(server()).toMatchObject({
      args: ['/opt/carryover.js', 'mcp'],
      default_tools_approval_mode: 'prompt',
      enabled: false,
    });
    const commands = JSON.parse(read(hooks)).hooks.Stop.map((group) => group.hooks[0].command);
    expect(commands).toEqual([expect.stringContaining('/opt/'), 'say done']);
  });

  it("keeps the user's own MCP server of the same name", () => {
    const theirs = '[mcp_servers.carryover]\nurl = "https://carryover.example/mcp"\n';
    fs.writeFileSync(config, theirs);
    expect(connect().warnings).toContainEqual(expect.stringContaining('of your own'));
    disconnect();
    expect(read(config)).toBe(theirs);
  });

  it.each([
    ['a = 1\nmodel = gpt', 'is not valid TOML (line 2'],
    ['mcp_servers = { docs = { command = "docs" } }', 'has an inline "mcp_servers"'],
  ])('refuses %j and changes neither file', (text, fault) => {
    fs.writeFileSync(config, text);
    expect(connect).toThrow(`${config} ${fault}`);
    expect([read(config), fs.existsSync(hooks)]).toEqual([text, false]);
  });

  it.each([
    ['{} // mine', ''],
    ['\ufeff{}', ''],
    ['{}', '[features]\nhooks = false'],
  ])('says that no hook runs with %j and %j', (hooksText, configText) => {
    fs.writeFileSync(hooks, hooksText);
    fs.writeFileSync(config, configText);
    connect();
    expect(connector.inspect(machine).problems[0]).toContain('no hook runs');
  });

  it('says so if Codex ends without telling whether the hooks are trusted', async () => {
    const folder = machine.env.CODEX_HOME;
    fs.symlinkSync('/usr/bin/false', join(folder, 'codex'));
    const problems = await connector.examine!({ userHome: folder, env: { PATH: folder } });
    expect(problems).toEqual([expect.stringContaining('did not say')]);
  });
});
