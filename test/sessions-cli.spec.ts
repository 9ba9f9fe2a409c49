import { execFileSync } from 'node:child_process';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { afterEach, describe, expect, it } from '@jest/globals';
import { Agent, checkout, reply, say, tool } from './support/agent.js';
import { Machine, occupy } from './support/machine.js';
import { connectMcp } from './support/mcp.js';
import { describeOnTerminal, KEYS, Terminal } from './support/terminal.js';
import { useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });
afterEach(() => Machine.disposeAll());

const short = ({ id }: { id: string }) => id.slice(5, 13);

/** A machine that is signed in, and whose folder is a clone of the shop. */
function machineOf(member: Member) {
  const machine = new Machine({ CARRYOVER_URL: member.url, CARRYOVER_API_KEY: member.key });
  const options = { cwd: machine.folder, env: machine.env };
  execFileSync('git', ['init', '--quiet', '--initial-branch=main'], options);
  execFileSync('git', ['remote', 'add', 'origin', checkout().git.remote], options);
  return machine;
}

describe('carryover sessions', () => {
  it('lists and shows a session, by the start of either id', async () => {
    const agent = await Agent.start(await world.newMember(), { external_id: 'native-1234' });
    await agent.send(say('Fix the cart'), tool('Bash', { command: 'npm test' }, '1 failed', true), reply('It fails.'));
    const machine = machineOf(agent.member);

    expect((await machine.run('sessions')).stdout).toMatch(
      new RegExp(`^${short(agent)} +active +just now +claude-code +shop +main +Fix the cart$`, 'm'),
    );
    expect((await machine.run('sessions', 'show', 'native-12')).stdout).toMatch(
      /you: {3}Fix the cart\n +> Bash npm test\n +! 1 failed\nagent: It fails.\n$/,
    );
    expect(await machine.json('sessions', 'show', short(agent))).toEqual({
      session: await agent.read(),
      events: await agent.events(),
    });
    expect(await machine.json('sessions', '--state', 'closed')).toEqual({ data: [] });
  });

  it('renames, archives and deletes, but deletes nothing unasked', async () => {
    const agent = await Agent.working(await world.newMember());
    const machine = machineOf(agent.member);

    expect(await machine.json('sessions', 'rename', agent.id, 'Discounts')).toMatchObject({ title: 'Discounts' });
    expect(await machine.json('sessions', 'archive', agent.id)).toMatchObject({ status: 'terminated' });
    expect(await machine.run('sessions', 'delete', agent.id)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--yes'),
    });
    expect((await machine.run('sessions', 'delete', agent.id, '--yes')).code).toBe(0);
    expect(await machine.run('sessions', 'show', agent.id)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('No session'),
    });
  });

  it('lists the choices when a prefix fits several, and exits 2 for a wrong flag', async () => {
    const member = await world.newMember();
    const twins = [
      await Agent.start(member, { external_id: 'twin-a' }),
      await Agent.start(member, { external_id: 'twin-b' }),
    ];
    const machine = machineOf(member);

    const { code, stderr } = await machine.run('sessions', 'close', 'twin');

    expect(code).toBe(1);
    for (const twin of twins) expect(stderr).toContain(twin.id);
    expect((await machine.run('sessions', '--limit', 'many')).code).toBe(2);
  });

  it('follows a session through a restart of the server, with nothing lost or repeated', async () => {
    const server = await world.startServer();
    const agent = await Agent.working(await world.newMember(), 'first');
    const following = machineOf(agent.member.via(server)).start('sessions', 'show', agent.id, '--follow', '--json');
    await following.untilPrinted(/Done/);

    await server.close();
    await following.untilPrinted(/Lost the server/);
    await agent.send(say('second'));
    await world.startServer({ env: { CARRYOVER_PORT: new URL(server.url).port } });
    await following.untilPrinted(/second/);
    await agent.member.post(`${agent.path}/finalize`);

    const { code, stdout } = await following.ended;
    expect([
      code,
      ...stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ]).toEqual([0, ...(await agent.events())]);
  });
});

describeOnTerminal('carryover sessions delete, at a terminal', () => {
  it('takes the end of the input for a no, and deletes on a yes', async () => {
    const agent = await Agent.working(await world.newMember());
    async function answer(keys: string) {
      const terminal = new Terminal(machineOf(agent.member), ['sessions', 'delete', agent.id]);
      await terminal.see(/Delete it for good\? \[y\/N\]/);
      terminal.press(keys);
      return terminal.ended;
    }

    expect(await answer(KEYS.ctrlD)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('Nothing was deleted.'),
    });
    expect(await answer(`y${KEYS.enter}`)).toMatchObject({ code: 0, stdout: expect.stringContaining('Deleted sesn_') });
  });
});

describe('carryover handoff', () => {
  it("leaves one for this clone's branch, which is declined, passed on and then delivered elsewhere", async () => {
    const member = await world.newMember();
    const colleague = await world.newMember({ beside: member });
    const [mine, theirs] = [machineOf(member), machineOf(colleague)];

    const handoff = await mine.json(
      'handoff',
      'create',
      'Refunds',
      '--next',
      'One',
      '--next',
      'Two',
      '--to',
      colleague.about.email,
    );
    expect((await theirs.run('handoff', '--inbox')).stdout).toMatch(
      new RegExp(`${short(handoff)} +open .* shop +main +Refunds`),
    );
    await theirs.json('handoff', 'decline', short(handoff), '--reason', 'No time');
    expect((await mine.run('handoff', 'show', short(handoff))).stdout).toMatch(
      /- One\n- Two\n\n\*\*Declined\*\* by .*: No time/,
    );
    expect((await mine.run('handoff', 'pass', short(handoff))).code).toBe(2);
    expect((await mine.run('handoff', 'pass', short(handoff), '--anyone')).stdout).toContain('open for anyone');

    expect((await Agent.start(colleague)).attachment.handoff.id).toBe(handoff.id);
    expect((await mine.run('handoff', 'cancel', short(handoff))).stderr).toContain('already accepted');
  });

  it('does not say that there are none when a filter hides them', async () => {
    const member = await world.newMember();
    await member.post('/v1/handoffs', { summary: 'Refunds' });

    expect((await machineOf(member).run('handoff', '--state', 'expired')).stdout).toBe('No handoffs match.\n');
  });

  it('exits 1 when another session has it, and says which', async () => {
    const member = await world.newMember();
    const handoff = await member.post('/v1/handoffs', { summary: 'Refunds' });
    const [winner, loser] = [await Agent.start(member), await Agent.start(member)];
    const accept = (agent: Agent) => machineOf(member).run('handoff', 'accept', handoff.id, '--session', short(agent));

    expect((await accept(winner)).code).toBe(0);
    expect(await accept(loser)).toMatchObject({ code: 1, stdout: expect.stringContaining(winner.id) });
  });
});

it('sends no control code to the terminal, whatever the server holds', async () => {
  const agent = await Agent.working(await world.newMember());
  const hostile = 'a\x1b]0;owned\x07\x9b2J\r\u202eb';
  const { id } = await agent.baton();
  await world.sql('UPDATE sessions SET title = $1, cwd = $1, branch = $1 WHERE id = $2', hostile, agent.id);
  await world.sql('UPDATE handoffs SET goal = $1, summary = $1 WHERE id = $2', hostile, id);
  const machine = machineOf(agent.member);

  for (const command of [
    ['sessions'],
    ['sessions', 'show', agent.id],
    ['handoff'],
    ['handoff', 'show', id],
    ['handoff', '--json'],
  ]) {
    const { stdout } = await machine.run(...command);
    expect(stdout).toContain('owned');
    expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  }
  expect((await machine.json('handoff', 'show', id)).summary).toBe(hostile);
});

describe('carryover mcp', () => {
  function bridge(machine: Machine, env = {}) {
    const [command, ...args] = [...machine.command, 'mcp'];
    return connectMcp(
      new StdioClientTransport({ command, args, cwd: machine.folder, env: { ...machine.env, ...env } }),
    );
  }

  it("writes to its folder's project, as the session that started it", async () => {
    const agent = await Agent.start(await world.newMember());
    const mcp = await bridge(machineOf(agent.member), { CLAUDE_CODE_SESSION_ID: agent.request.external_id });

    await mcp.call('write_memory', { path: '/a.md', content: 'walrus' }).finally(() => mcp.client.close());

    expect(
      await agent.member.list(`/v1/memory_stores/${agent.attachment.project.memory_store_id}/memory_versions`),
    ).toMatchObject([{ path: '/a.md', created_by: { session_id: agent.id } }]);
  });

  it('lists its tools while the server is away, and says why a call failed', async () => {
    const { port, release } = await occupy();
    await release();
    const mcp = await bridge(machineOf((await world.newMember()).via({ url: `http://127.0.0.1:${port}` })));

    const { tools } = await mcp.client.listTools();
    const answer = await mcp.attempt('search_memory', { query: 'x' }).finally(() => mcp.client.close());

    expect(tools.map(({ name }) => name)).toContain('search_memory');
    expect(answer).toMatchObject({ failed: true, text: expect.stringContaining('nothing is listening') });
  });
});
