import { existsSync, statSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { browserCommand } from '../apps/cli/src/sign-in/browser.js';
import { Laptop } from './support/laptop.js';
import { Machine, whoAmI, type Running } from './support/machine.js';
import { Relay } from './support/relay.js';
import { until } from './support/until.js';
import { DAY, MINUTE, useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });
let member: Member;
/** For a machine that is no laptop, which has its own. */
let network: Relay;

beforeEach(async () => {
  member = await world.newMember({ role: 'admin' });
  network = await new Relay(world.url).up();
});
afterEach(async () => {
  network.down();
  await Machine.disposeAll();
});

const POLL = '/auth/device/token';

const codeOf = async (login: Running) => (await login.untilPrinted(/the code (\w{4}-\w{4})/))[1];

/** Does in a browser what a waiting `login` asks for. */
async function decide(login: Running, decision = 'approve', link?: string) {
  const { tenant, email: user } = member.about;
  link ??= (await world.admin.createLoginLink({ tenant, user }, world.url)).url;
  const [cookie] = (await fetch(link, { redirect: 'manual' })).headers.getSetCookie()[0].split(';');
  const answer = await fetch(`${world.url}/auth/device`, {
    method: 'POST',
    headers: { cookie, origin: world.url },
    body: new URLSearchParams({ code: await codeOf(login), decision }),
  });
  expect(answer.status).toBe(200);
}

/** Runs `login`. Its first poll, or the one after `pending` others, is held until `act` is done, and so learns of it. */
async function logIn(machine: Machine, args: string[], act: (login: Running) => unknown = decide, pending = 0) {
  const relay = machine instanceof Laptop ? machine.network : network;
  const { fate } = relay;
  let [polls, release] = [0, () => {}];
  const acted = new Promise<void>((resolve) => (release = resolve));
  relay.fate = async (request) => {
    if (request.path === POLL && ++polls > pending) await acted;
    return fate(request);
  };
  const login = machine.start('login', ...args);
  await codeOf(login);
  await until('it polls', () => polls > pending);
  await act(login);
  release();
  return login.ended;
}

async function signIn(machine: Machine, ...args: string[]) {
  const result = await logIn(machine, args);
  expect(result).toMatchObject({ code: 0 });
  return result;
}

describe('login', () => {
  it('signs in by a short code, keeps the token private, and says what comes next', async () => {
    const machine = new Machine();
    const { code, stdout, stderr } = await logIn(machine, [network.url, '--tenant', member.about.tenant], decide, 1);

    expect(code).toBe(0);
    expect(stderr).toContain(`${world.url}/auth/device?tenant=${member.about.tenant}&code=`);
    expect(stdout).toMatch(/^Signed in to .* \(admin of .*\), until .*\nNext.*carryover connect\n$/);
    expect(stdout + stderr).not.toContain(machine.signIn().key);
    expect(statSync(join(machine.home, 'sign-in.json')).mode & 0o777).toBe(0o600);
    expect(await member.list('/v1/keys?kind=cli')).toMatchObject([{ name: hostname() }]);
    expect(await machine.json('whoami')).toMatchObject({ url: network.url, signed_in_by: 'cli' });
    expect((await machine.run('whoami')).stdout).toMatch(
      /Role: +admin\nWorkspaces: +default\nWorking in: +default\nSigned in: +through a browser.*\nExpires: +\d{4}-/,
    );
  });

  it('ends the token that it replaces, and keeps the server, the tenant and the workspace', async () => {
    const machine = new Machine();
    const { id } = await member.post('/v1/workspaces', { name: 'payments' });
    await signIn(machine, network.url);
    await machine.json('workspace', 'use', 'payments');
    const first = machine.signIn();

    const { stdout, stderr } = await signIn(machine, '--json');

    expect(stderr).toContain(`tenant=${member.about.tenant}`);
    expect(JSON.parse(stdout)).toMatchObject({ url: network.url, member: { id: member.about.id } });
    expect(await whoAmI(first)).toMatchObject({ status: 401 });
    expect(await machine.json('whoami')).toMatchObject({ workspace_id: id });

    await machine.json('login', '--key', (await world.newMember()).key);
    expect(machine.signIn()).not.toHaveProperty('workspace');
  });

  it.each([
    ['denied', 1, /denied in the browser/, (login: Running) => decide(login, 'deny')],
    ['expired', 1, /code expired.*`carryover login` again/, () => world.clock.advance(11 * MINUTE)],
    ['interrupted', 130, /Interrupted. Nothing was changed/, (login: Running) => login.stop('SIGINT')],
  ])('leaves the old sign-in as it was when it is %s', async (_, code, message, act) => {
    const machine = new Machine();
    await machine.json('login', network.url, '--key', member.key);

    const login = await logIn(machine, ['--json'], act);

    expect(login).toMatchObject({ code, stderr: expect.stringMatching(message) });
    expect(JSON.parse(login.stdout).error.message).toMatch(message);
    expect(machine.signIn().key).toBe(member.key);
  });

  it('can be interrupted between two polls', async () => {
    network.fate = ({ path }) => (path === POLL ? 502 : 'pass');
    const login = new Machine().start('login', network.url);
    await login.untilPrinted(/Still trying/);

    expect(await login.stop('SIGINT')).toMatchObject({ code: 130, stderr: expect.stringContaining('Interrupted.') });
  });

  it('rides out a busy and a failing server, also once it has the token', async () => {
    const laptop = await Laptop.of(member);
    const fates = { [POLL]: [429, 'cut'], '/v1/me': [502] };
    laptop.network.fate = ({ path }) => fates[path]?.shift() ?? 'pass';

    const { stderr } = await signIn(laptop);

    expect(Object.values(fates).flat()).toEqual([]);
    expect(stderr.match(/Still trying/g)).toHaveLength(2);
    expect(await laptop.json('whoami')).toMatchObject({ signed_in_by: 'cli' });
  });

  it('names the flag that the server refuses, and reads a key as PowerShell pipes it', async () => {
    const machine = new Machine();
    expect((await machine.run('login', world.url, '--tenant', 'No Such')).stderr).toMatch(/^carryover: --tenant: /);

    await machine.pipe(Buffer.from(`\ufeff${member.key}\r\n`, 'utf16le'), 'login', world.url, '--key', '-');
    expect(machine.signIn().key).toBe(member.key);
  });

  it('opens a browser only at a local terminal, and only on a web page', () => {
    const page = 'https://carryover.example.com/auth/device?code=BCDF-GHJK';
    const desk = { env: { DISPLAY: ':0' }, platform: 'linux', isTerminal: true } as const;

    expect(browserCommand(page, desk)).toEqual(['xdg-open', page]);
    expect(browserCommand(page, { ...desk, env: {}, platform: 'darwin' })).toEqual(['open', page]);
    for (const change of [{ isTerminal: false }, { env: {} }, { env: { DISPLAY: ':10', SSH_CONNECTION: 'a 1 b 22' } }])
      expect(browserCommand(page, { ...desk, ...change })).toBeUndefined();
    for (const other of ['file:///notes.txt', '--help']) expect(browserCommand(other, desk)).toBeUndefined();
  });

  it('is approved with the link of `admin login-link`, by someone new', async () => {
    const operator = new Machine({ DATABASE_URL: world.database.url, CARRYOVER_PUBLIC_URL: world.url });
    const args = ['admin', 'login-link', '--tenant', member.about.tenant, '--user'];
    const refused = await operator.run(...args, 'nonsense', '--json');
    expect(JSON.parse(refused.stdout).error).toEqual({
      code: 'invalid_request',
      message: '--user: must be an email address',
    });
    expect((await operator.run(...args, 'new@team.example')).stderr).toContain('Give one with --role');
    const { url } = await operator.json(...args, 'new@team.example', '--role', 'viewer');

    const { stdout } = await logIn(new Machine(), [network.url], (login) => decide(login, 'approve', url));

    expect(stdout).toContain('as new@team.example (viewer of');
    expect(stdout).not.toContain('connect');
  });
});

describe('a token that has expired', () => {
  it('is reported once, loses nothing, and the next login sends what was recorded', async () => {
    const laptop = await Laptop.of(member);
    await member.post('/v1/tenant', { sign_in_lifetime_seconds: 86_400 });
    await signIn(laptop);
    world.clock.advance(DAY + MINUTE);
    const advice = `expired or was ended. Run \`carryover login ${laptop.network.url} --tenant ${member.about.tenant}\``;

    const actor = laptop.actor();
    const outputs = [await actor.start(), await actor.prompt('one'), await actor.reply('Done')];
    await laptop.settled();
    outputs.push(await actor.prompt('two'), await actor.end());
    await laptop.settled();

    expect(outputs).toEqual([{ systemMessage: expect.stringContaining(advice) }, {}, {}, {}, {}]);
    expect(await laptop.run('whoami')).toMatchObject({ code: 1, stderr: expect.stringContaining(advice) });
    expect((await laptop.run('doctor')).stdout).toMatch(/FAIL +sign-in .*carryover login/);
    expect((await signIn(laptop)).stdout).toMatch(/Sent \d+ events from the spool/);
    expect(await laptop.conversation(actor)).toEqual(['one', 'Done', 'two']);
    expect(await laptop.session(actor)).toMatchObject({ state: 'closed' });
  });
});

describe('logout', () => {
  it('sends what waits, ends the token and removes it', async () => {
    const laptop = await Laptop.of(member);
    await signIn(laptop);
    const { key } = laptop.signIn();
    const actor = laptop.actor();
    laptop.network.down();
    await actor.prompt('last words');
    await laptop.settled();
    await laptop.network.up();

    expect(await laptop.run('logout')).toEqual({ code: 0, stdout: expect.stringMatching(/^Signed out/), stderr: '' });

    expect(await laptop.conversation(actor)).toEqual(['last words']);
    expect(await whoAmI({ url: world.url, key })).toMatchObject({ status: 401 });
    expect(laptop.onDisk()).not.toContain(key);
    expect((await laptop.run('whoami')).stderr).toContain('Not signed in. Run `carryover login URL`');
    expect(await laptop.run('logout')).toMatchObject({ code: 0, stdout: 'This machine was not signed in.\n' });
  });

  it('removes the token while the server is away, and says what is left', async () => {
    const laptop = await Laptop.of(member);
    await signIn(laptop);
    laptop.network.down();
    await laptop.actor().prompt('unsent');
    await until('it is in the outbox', () => existsSync(laptop.spool.path('outbox')));

    const { code, stdout, stderr } = await laptop.run('logout', '--json');

    expect([code, JSON.parse(stdout).token_ended]).toEqual([0, false]);
    expect(stderr).toMatch(/server was not told.*Cannot reach.*\nStill to be sent/);
    expect(existsSync(join(laptop.home, 'sign-in.json'))).toBe(false);
  });

  it('only forgets an API key, warns of one in the environment, and removes a damaged sign-in', async () => {
    const machine = new Machine({ CARRYOVER_API_KEY: member.key });
    await machine.json('login', world.url, '--key', member.key);

    expect(await machine.run('logout')).toMatchObject({
      stdout: expect.stringContaining('not revoked'),
      stderr: expect.stringContaining('CARRYOVER_API_KEY is still set'),
    });
    expect(await whoAmI(member)).toMatchObject({ status: 200 });

    writeFileSync(join(machine.home, 'sign-in.json'), '{"key": ');
    await machine.json('logout');
    expect(existsSync(join(machine.home, 'sign-in.json'))).toBe(false);
  });
});
