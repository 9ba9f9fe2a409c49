import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import type { Actor } from '../apps/cli/src/demo/actor.js';
import { Agent } from './support/agent.js';
import { Laptop } from './support/laptop.js';
import { Machine } from './support/machine.js';
import { connectMcp } from './support/mcp.js';
import { useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });
let admin: Member;
let laptop: Laptop;
let payments: { id: string; memory_store_id: string };

beforeEach(async () => {
  admin = await world.newMember({ role: 'admin' });
  laptop = await Laptop.of(admin);
  payments = await admin.post('/v1/workspaces', { name: 'payments' });
});
afterEach(() => Machine.disposeAll());

const machineOf = ({ url, key }: Member, env = {}) =>
  new Machine({ CARRYOVER_URL: url, CARRYOVER_API_KEY: key, ...env });

async function listIn(workspace: string, path: string) {
  return (await admin.request('GET', path, undefined, { 'carryover-workspace': workspace })).body.data;
}

const sessionsIn = async (workspace: string) =>
  (await listIn(workspace, '/v1/sessions?order=asc')).map(({ title }) => title);

async function work(prompt: string, actor: Actor = laptop.actor()) {
  const { systemMessage } = await actor.start();
  await actor.prompt(prompt);
  await actor.end();
  await laptop.settled();
  return { actor, systemMessage };
}

describe('the chosen workspace', () => {
  it('comes from the flag, then the variable, then `workspace use`', async () => {
    const search = await admin.post('/v1/workspaces', { name: 'search' });
    const current = async (env: object, ...flags: string[]) =>
      JSON.parse((await laptop.spawn([...laptop.command, 'whoami', '--json', ...flags], { ...env }).ended).stdout)
        .workspace_id;

    expect(await current({})).toBe(admin.about.workspaceId);
    await laptop.json('workspace', 'use', 'payments');
    expect(await current({})).toBe(payments.id);
    expect(await current({ CARRYOVER_WORKSPACE: 'search' })).toBe(search.id);
    expect(await current({ CARRYOVER_WORKSPACE: 'search' }, '--workspace', 'default')).toBe(admin.about.workspaceId);
    expect((await laptop.run('workspace')).stdout).toMatch(/^payments +wrkspc_\w+ +work here$/m);
    // The choice belongs to the saved sign-in.
    const stranger = await world.newMember();
    expect(await current({ CARRYOVER_API_KEY: stranger.key })).toBe(stranger.about.workspaceId);

    await laptop.json('workspace', 'unset');
    expect(await current({})).toBe(admin.about.workspaceId);
  });

  it('holds for the shared store, search, handoffs and the demo', async () => {
    const flag = ['--workspace', 'payments'];
    await laptop.pipe('walrus', 'memory', 'write', 'a.md', '--shared', ...flag);
    await laptop.json('handoff', 'create', 'Refunds', ...flag);
    await laptop.json('demo', '--keep', ...flag);

    expect(await admin.list(`/v1/memory_stores/${payments.memory_store_id}/memories`)).toHaveLength(1);
    for (const command of [['search', 'walrus'], ['handoff'], ['sessions']]) {
      expect((await laptop.json(...command, ...flag)).data).not.toEqual([]);
      expect((await laptop.json(...command)).data).toEqual([]);
    }
  });

  it('is named when it is not yours, and does not stand in the way of mending that', async () => {
    for (const name of ['paymnets', 'zahlungen\n€']) {
      const machine = machineOf(admin, { CARRYOVER_WORKSPACE: name });
      expect(await machine.run('memory', 'list')).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(`You are in no workspace "${name}"`),
      });
      expect((await machine.json('workspace', 'list')).data).toHaveLength(2);
    }
    expect((await laptop.run('workspace', 'use', 'paymnets')).stderr).toContain('Yours: default, payments.');
    expect((await laptop.run('sessions', '--workspace', '')).code).toBe(2);
    expect((await machineOf(admin).run('workspace', 'use', 'payments')).stderr).toContain('set CARRYOVER_WORKSPACE');
  });

  it('is where hooks record', async () => {
    await laptop.json('workspace', 'use', 'payments');
    await work('saved');
    await work('variable', laptop.actor({ env: { CARRYOVER_WORKSPACE: 'default' } }));

    expect([await sessionsIn('payments'), await sessionsIn('default')]).toEqual([['saved'], ['variable']]);
  });

  it('does not move what waits in the spool, even a session that is resumed or adopted', async () => {
    const isOffline = ({ path }) => (path === '/v1/me' ? 'pass' : 'cut');
    laptop.network.fate = isOffline;
    const { actor: resumed } = await work('with no choice');
    await laptop.json('workspace', 'use', 'payments');
    await work('in payments');
    await laptop.run('flush', '--adopt');

    // Only the hook's request gets through, so it is the one that creates the session.
    laptop.network.fate = ({ path, body }) => (/"claim":true|capture_rules/.test(path + body) ? 'pass' : 'cut');
    await resumed.start('resume');
    await resumed.prompt('more');
    await laptop.settled();
    await laptop.network.up();
    await laptop.json('workspace', 'use', 'default');
    await laptop.json('flush');

    expect([await sessionsIn('default'), await sessionsIn('payments')]).toEqual([['with no choice'], ['in payments']]);
  });

  it('holds a session for a mistyped workspace, and no other, until it is sent elsewhere', async () => {
    const { systemMessage } = await work('mistyped', laptop.actor({ env: { CARRYOVER_WORKSPACE: 'paymnets' } }));
    await work('fine');

    expect(systemMessage).toContain('no workspace "paymnets"');
    expect((await laptop.run('flush', '--adopt')).stderr).toContain('flush --adopt --workspace NAME');
    await laptop.json('flush', '--adopt', '--workspace', 'payments');
    expect([await sessionsIn('payments'), await sessionsIn('default')]).toEqual([['mistyped'], ['fine']]);
  });

  it('is where the MCP bridge writes, until a session that began there has ended', async () => {
    await laptop.json('workspace', 'use', 'payments');
    const [command, ...args] = [...laptop.command, 'mcp'];
    const mcp = await connectMcp(new StdioClientTransport({ command, args, cwd: laptop.repository, env: laptop.env }));

    const write = (path: string) => mcp.call('write_memory', { path, content: 'walrus' });
    const pathsIn = async (workspace: string) =>
      (await listIn(workspace, '/v1/search?q=walrus')).map(({ path }) => path).toSorted();
    // The server does not learn of the session, so it is the bridge that must know its workspace.
    laptop.network.fate = ({ path }) => (path.endsWith('/attach') ? 'cut' : 'pass');
    const actor = laptop.actor();

    try {
      await write('/before.md');
      await actor.start();
      await laptop.json('workspace', 'use', 'default');
      await write('/during.md');
      await actor.end();
      await write('/later.md');
    } finally {
      await mcp.client.close();
    }

    expect([await pathsIn('payments'), await pathsIn('default')]).toEqual([
      ['/before.md', '/during.md'],
      ['/later.md'],
    ]);
  });
});

it('creates a workspace, and adds and removes its members', async () => {
  const colleague = await world.newMember({ beside: admin });
  const { email } = colleague.about;
  const theirs = machineOf(colleague);

  expect((await laptop.run('workspace', 'create', 'Search')).stderr).toContain('<name>: must be');
  await laptop.json('workspace', 'create', 'search');
  expect((await theirs.run('workspace', 'members', 'search')).stderr).toContain('not found. See `carryover workspace');
  expect((await laptop.run('workspace', 'add-member', 'search', email)).stdout).toContain('default, search');
  expect((await theirs.run('workspace', 'members', 'search')).stdout).toContain(admin.about.email);
  await laptop.json('workspace', 'remove-member', 'search', email);
  await laptop.json('workspace', 'remove-member', 'search', admin.about.email);

  expect((await theirs.json('workspace')).data).toMatchObject([{ name: 'default', is_current: true }]);
  expect((await laptop.json('workspace', 'list', '--all')).data).toContainEqual(
    expect.objectContaining({ name: 'search', is_member: false }),
  );
});

describe('a shared session', () => {
  it('is listed and read with its owner, stays theirs to change, and can be taken back', async () => {
    const owner = await world.newMember({ beside: admin });
    const agent = await Agent.working(owner, 'Fix the cart', { git: null });
    await Agent.working(admin, 'My own');
    const theirs = machineOf(owner);
    const titles = async (...flags: string[]) => (await laptop.json('sessions', ...flags)).data.map((s) => s.title);

    expect((await theirs.run('sessions', 'share', agent.id)).code).toBe(2);
    expect((await theirs.run('sessions', 'share', agent.id, '--with', 'x@y')).stderr).toContain('--with: is not a');
    await theirs.json('sessions', 'share', agent.id, '--with', admin.about.email);
    await theirs.json('sessions', 'share', agent.id, '--everyone');

    expect((await theirs.run('sessions', 'shares', agent.id)).stdout).toBe(
      `Shared with everyone in its workspace, ${admin.about.email}.\n`,
    );
    expect((await laptop.run('sessions')).stdout).toMatch(
      new RegExp(`OWNER.*\n.* you .*My own\n.* ${owner.about.email} .*Fix the cart`),
    );
    expect([await titles('--scope', 'owned'), await titles('--scope', 'shared')]).toEqual([
      ['My own'],
      ['Fix the cart'],
    ]);
    expect((await laptop.run('sessions', 'show', agent.id)).stdout).toContain(
      `Owned by ${owner.about.email}\n\nuser:  Fix the cart`,
    );
    expect((await laptop.run('sessions', 'rename', agent.id, 'Mine')).stderr).toContain('No session of yours');

    await theirs.json('sessions', 'unshare', agent.id, '--everyone');
    expect((await theirs.run('sessions', 'unshare', agent.id, '--with', admin.about.id)).stdout).toBe('Not shared.\n');
    expect(await titles()).toEqual(['My own']);
  });

  it("is not taken for one's own of the same id, and an admin lists everyone's only when that is needed", async () => {
    const colleague = await world.newMember({ beside: admin });
    const own = await Agent.working(admin, 'Own', { external_id: 'twin' });
    const twin = await Agent.working(colleague, 'Twin', { external_id: 'twin' });
    const other = await Agent.working(colleague, 'Private', { external_id: 'private' });
    await colleague.post(`${twin.path}/share`, { with_user: null });
    const { id: handoff } = await admin.post('/v1/handoffs', { summary: 'Refunds' });
    const listings = async () => (await admin.list('/v1/audit?action=session.list')).length;

    expect(await laptop.json('handoff', 'accept', handoff, '--session', 'twin')).toMatchObject({ claimed: true });
    expect(await laptop.json('handoff', 'create', 'More', '--from', 'twin')).toMatchObject({ from_session_id: own.id });
    expect(await laptop.json('sessions', 'close', 'twin')).toMatchObject({ id: own.id });
    expect(await laptop.json('sessions', 'close', twin.id)).toMatchObject({ state: 'closed' });
    expect((await laptop.run('sessions', 'show', other.id)).code).toBe(1);
    expect((await laptop.run('sessions', 'show', other.id, '--all')).stdout).toContain('user:  Private');
    expect(await listings()).toBe(0);

    expect(await laptop.json('sessions', 'close', 'priv')).toMatchObject({ id: other.id, state: 'closed' });
    expect((await laptop.json('sessions', '--all')).data).toHaveLength(3);
    expect(await listings()).toBe(2);
  });
});
