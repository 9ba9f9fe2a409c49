import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it } from '@jest/globals';
import { Machine, occupy } from './support/machine.js';
import { useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });
afterEach(() => Machine.disposeAll());

const machineOf = ({ url, key }: Member) => new Machine({ CARRYOVER_URL: url, CARRYOVER_API_KEY: key });

describe('connect', () => {
  it.each([
    ['no sign-in', false, '{}', 'No sign-in'],
    ['hooks turned off', true, '{"disableAllHooks": true}', 'disableAllHooks'],
    ['settings that the agent ignores', true, '{ /* mine */ }', 'comments'],
  ])('does not claim success with %s, the first time or the second', async (_, signedIn, settings, cause) => {
    const member = await world.newMember();
    const machine = new Machine();
    if (signedIn) await machine.json('login', member.url, '--key', member.key);
    mkdirSync(join(machine.folder, '.claude'));
    writeFileSync(join(machine.folder, '.claude/settings.json'), settings);

    for (let time = 0; time < 2; time += 1) {
      const { code, stdout, stderr } = await machine.run('connect', 'claude-code');
      expect([code, stderr]).toEqual([0, expect.stringContaining(cause)]);
      expect(stdout).toContain('not briefed or recorded yet');
      expect(stdout).not.toMatch(/connected|next session/);
    }
    expect(await machine.json('connect', 'claude-code')).toMatchObject({ ready: false });
  });

  it('with no name takes each harness that is installed, though one is broken, and disconnect undoes that', async () => {
    const member = await world.newMember();
    const machine = new Machine();
    await machine.json('login', member.url, '--key', member.key);
    // So that no agent of this machine's own is found.
    machine.env.PATH = join(machine.folder, 'bin');
    mkdirSync(machine.env.PATH);
    symlinkSync('/bin/sh', join(machine.env.PATH, 'sh'));
    expect(await machine.run('connect')).toMatchObject({ code: 1, stderr: expect.stringContaining('No coding agent') });
    for (const folder of ['.gemini', '.pi/agent']) mkdirSync(join(machine.folder, folder), { recursive: true });
    writeFileSync(join(machine.folder, '.claude.json'), '{}');
    writeFileSync(join(machine.folder, '.gemini/settings.json'), '{"broken');
    const harnessesIn = ({ stdout }) => JSON.parse(stdout).data.map(({ harness }) => harness);

    const connected = await machine.run('connect', '--json');

    expect(connected).toMatchObject({ code: 1, stderr: expect.stringMatching(/Gemini CLI: .*settings.json/) });
    expect(harnessesIn(connected)).toEqual(['claude-code', 'pi']);
    const { stdout } = await machine.run('doctor');
    expect(stdout).toMatch(/ok +claude-code .*\nFAIL +gemini-cli .*\nok +pi /);
    expect(stdout).not.toMatch(/codex|opencode|cursor/);
    expect(harnessesIn(await machine.run('disconnect', '--json'))).toEqual(['claude-code', 'pi']);
  });

  it('says that it is connected when nothing is in the way', async () => {
    const member = await world.newMember();
    const machine = machineOf(member);
    await machine.json('login', '--key', member.key);
    writeFileSync(join(machine.folder, '.claude.json'), '{"mcpServers": {"carryover": {"command": "mine"}}}');

    expect((await machine.run('connect', 'claude-code')).stdout).toMatch(/^Claude Code is connected/);
    expect(await machine.json('connect', 'claude-code')).toMatchObject({ ready: true });
  });
});

describe('a mistyped subcommand', () => {
  it.each([
    ['handoff shwo x', 'shwo', 'show'],
    ['handoff craete x --next y', 'craete', 'create'],
    ['handoff --limit 5 --inbox lsit', 'lsit', 'list'],
    ['sessions renam a b', 'renam', 'rename'],
    ['memory raed a', 'raed', 'read'],
  ])('in "%s" is unknown, and the near one is suggested', async (line, typed, meant) => {
    expect(await new Machine().run(...line.split(' '))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`unknown command '${typed}'\n(Did you mean ${meant}?)`),
    });
  });

  it("is not confused with an option's value, or with a command that comes too late", async () => {
    const machine = machineOf(await world.newMember());

    expect(await machine.json('sessions', '-n', '5', '--group', 'shwo', '--state=open')).toEqual({ data: [] });
    expect((await machine.run('handoff', '--json', 'show', 'x')).stderr).toContain("put 'show' before the options");
  });
});

it("takes a server's address with /v1 at its end", async () => {
  const member = await world.newMember();

  for (const url of [`${member.url}/v1`, `${member.url}/v1/`]) {
    expect(await new Machine().json('login', url, '--key', member.key)).toMatchObject({ url: member.url });
    expect(await new Machine({ CARRYOVER_URL: url, CARRYOVER_API_KEY: member.key }).json('sessions')).toEqual({
      data: [],
    });
  }
});

it('points to --shared for a memory that only the shared store has', async () => {
  const machine = machineOf(await world.newMember());
  writeFileSync(join(machine.folder, 'in.md'), 'text');
  await machine.json('memory', 'write', 'team.md', 'in.md', '--shared');
  const said = async (...args: string[]) => (await machine.run('memory', ...args)).stderr;
  const hint = 'The shared store has one at /team.md: add --shared.';

  expect(await said('read', 'team.md')).toContain(hint);
  await machine.json('memory', 'write', 'own.md', 'in.md');
  for (const command of ['read', 'history', 'delete']) expect(await said(command, 'team.md')).toContain(hint);
  expect(await said('read', 'other.md')).toBe('carryover: There is no memory at /other.md.\n');
});

it('names --allow-secrets when it refuses a secret, and saves with it', async () => {
  const machine = machineOf(await world.newMember());
  writeFileSync(join(machine.folder, 'in.md'), 'DB_PW=hunter22\n');
  const write = (...flags: string[]) => machine.run('memory', 'write', 'a', 'in.md', ...flags);

  expect(await write()).toMatchObject({ code: 1, stderr: expect.stringMatching(/line 1.*add --allow-secrets\.\n$/) });
  expect((await write('--allow-secrets')).code).toBe(0);
});

it("names what was typed in a refusal, and not the API's field", async () => {
  const member = await world.newMember();
  const machine = machineOf(member);
  const { id } = await member.post('/v1/handoffs', { summary: 'Refunds' });
  writeFileSync(join(machine.folder, 'in.md'), 'text');
  const long = 'x'.repeat(5000);

  for (const [args, names] of [
    [['handoff', 'create', 'Refunds', '--to', 'nobody@example.com'], ['--to']],
    [
      ['handoff', 'create', 'Refunds', '--next', 'One', '--next', long, '--question', long, '--file', long],
      ['--next (number 2)', '--question (number 1)', '--file (number 1)'],
    ],
    [['handoff', 'create', 'Refunds', '--from', long], ['--from']],
    [['handoff', 'pass', id, '--anyone', '--harness', 'No Such!'], ['--harness']],
    [['handoff', 'decline', id, '--reason', long], ['--reason']],
    [['handoff', 'show', long], ['<handoff>']],
    [['handoff', 'accept', id, '--session', long], ['--session']],
    [['sessions', '--group', long], ['--group']],
    [['memory', 'write', 'a', 'in.md', '--if-match', 'abc'], ['--if-match']],
    [['memory', 'list', 'a/../b', '--shared'], ['<folder>']],
    [['memory', 'read', 'a/../b', '--shared'], ['<memory>']],
    [
      ['search', long, '--limit', '5000'],
      ['<words>', '--limit'],
    ],
  ]) {
    const { stderr } = await machine.run(...args);
    expect([...stderr.matchAll(/(?:^carryover:|;) ([^:;]+):/g)].map(([, name]) => name)).toEqual(names);
  }
}, 60_000);

describe('a failure with --json', () => {
  it.each([
    ['handoff show nothing', 1, 'not_found', 'No handoff'],
    ['memory read a --shared', 1, 'not_found', 'no memory at /a'],
    ['sessions --project none', 1, 'not_found', 'no project'],
    ['handoff create Refunds --to nobody@example.com', 1, 'invalid_request', '--to: '],
    ['memory write a none.md', 1, 'failed', 'no file'],
    ['handoff shwo x', 2, 'usage', "unknown command 'shwo'"],
    ['sessions --limit many', 2, 'usage', 'whole number'],
  ])('of "%s" prints one error object', async (line, exit, code, cause) => {
    const result = await machineOf(await world.newMember()).run(...line.split(' '), '--json');

    expect(result).toMatchObject({ code: exit, stderr: expect.stringContaining(cause) });
    expect(JSON.parse(result.stdout)).toEqual({ error: { code, message: expect.stringContaining(cause) } });
  });

  it('tells a missing sign-in from a missing server, and prints no second object for admin', async () => {
    const { port, release } = await occupy();
    await release();
    const away = (await world.newMember()).via({ url: `http://127.0.0.1:${port}` });
    const errorOf = async (machine: Machine, ...args: string[]) =>
      JSON.parse((await machine.run(...args, '--json')).stdout).error;

    expect((await errorOf(new Machine(), 'sessions')).code).toBe('not_signed_in');
    expect((await errorOf(machineOf(away), 'sessions')).code).toBe('unreachable');
    expect((await errorOf(new Machine({ DATABASE_URL: 'nonsense' }), 'admin', 'tenant', 'list')).message).toContain(
      'DATABASE_URL',
    );
  });

  it('is not assumed when --json is only a value', async () => {
    for (const args of [
      ['search', '--', '--json'],
      ['handoff', 'create', 'Refunds', '--next', '--json'],
    ])
      expect(await new Machine().run(...args)).toMatchObject({ code: 1, stdout: '' });
  });
});

it('does not take the name of a file as the summary of a handoff', async () => {
  const member = await world.newMember();
  const machine = machineOf(member);
  for (const name of ['notes.md', 'my notes']) writeFileSync(join(machine.folder, name), 'Refunds work');
  mkdirSync(join(machine.folder, 'refunds'));

  for (const name of ['notes.md', 'my notes', 'docs/mistyped.txt'])
    expect(await machine.run('handoff', 'create', name)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('handoff create - < FILE'),
    });
  expect(await member.list('/v1/handoffs')).toEqual([]);
  for (const summary of ['refunds', 'See notes.md', 'x'.repeat(300)])
    expect(await machine.json('handoff', 'create', summary)).toMatchObject({ summary });
});
