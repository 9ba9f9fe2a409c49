// What a session is told of memory, and the record of it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { afterEach, describe, expect, it } from '@jest/globals';
import { MemoryReceipt } from '#libs/contract';
import { Agent, checkout } from './support/agent.js';
import { Hosted, hostedTeam } from './support/hosted.js';
import { Laptop } from './support/laptop.js';
import { Machine } from './support/machine.js';
import { connectMcp, mcpOverHttp } from './support/mcp.js';
import { Store } from './support/memory.js';
import { DAY, useWorld, type Member } from './support/world.js';

const world = useWorld();
afterEach(() => Machine.disposeAll());

const storeOf = async (member: Member) =>
  new Store(member, (await member.post('/v1/projects', checkout())).memory_store_id);
const note = (fields: string, body = 'text') => `---\n${fields}\n---\n${body}`;
const pathsIn = (briefing: string) => [...briefing.matchAll(/^<memory .*?path="(.*?)"/gm)].map(([, path]) => path);
const preview = (member: Member) => member.post('/v1/briefings/preview', { ...checkout(), harness: 'claude-code' });
const order = async (member: Member) => pathsIn((await preview(member)).briefing);

async function use(agent: Agent, name: string, input: object) {
  const { call, client } = await mcpOverHttp(agent.member);
  return call(name, { ...input, session_id: agent.id }).finally(() => client.close());
}

describe('the record of what a session was given', () => {
  const told = async (member: Member, id: string) =>
    (await member.list(`/v1/sessions/${id}/receipts?limit=2`))
      .map((receipt) => MemoryReceipt.parse(receipt))
      .map(({ via, path, current }) => `${via} ${path}${current ? '' : ' old'}`)
      .sort();

  it('has each version once for each way, and nothing that was only named or never shown', async () => {
    const member = await world.newMember();
    const store = await storeOf(member);
    const first = await store.write('/a.md', '# Walrus');
    await store.write('/long.md', 'seal '.repeat(3000));
    const agent = await Agent.start(member);
    const replayed = await Agent.start(member, { claim: false, brief: false });
    await agent.attach({ claim: false });
    const second = await store.write('/a.md', '# Walrus, again');
    await use(agent, 'diff_memory', { version_id: second.memory_version_id });
    await use(agent, 'search_memory', { query: 'seal' });
    await use(agent, 'read_memory', { path: '/a.md' });
    await use(agent, 'read_memory', { version_id: first.memory_version_id });
    await use(agent, 'list_memories', {});
    await use(agent, 'read_conflict', { id: (await store.tryCreate('/a.md', 'b')).body.error.details.conflict_id });

    expect(await told(member, agent.id)).toEqual([
      'briefing /a.md old',
      'diff_memory /a.md',
      'diff_memory /a.md old',
      'list_memories /a.md',
      'read_conflict /a.md',
      'read_memory /a.md',
      'read_memory /a.md old',
      'search_memory /long.md',
    ]);
    expect([replayed.attachment.briefing, await told(member, replayed.id)]).toEqual(['', []]);
    const ofFirst = await member.list(`/v1/memories/${first.id}/receipts?version_id=${first.memory_version_id}`);
    expect(ofFirst.map(({ via }) => via).sort()).toEqual(['briefing', 'diff_memory', 'read_memory']);
  });

  it("covers a hosted session's start and its tools, which show what a note is about", async () => {
    const { member, model } = await hostedTeam(world, [
      { calls: [{ use: 'search_memory', input: { query: 'walrus' } }] },
    ]);
    await (await storeOf(member)).write('/a.md', note('files: src/a.ts\ncommit: abc1234', 'Feed the walrus.'));
    const session = await Hosted.start(member, 'What about the walrus?', checkout());
    await session.idle();

    expect(await told(member, session.id)).toEqual(['briefing /a.md', 'opening_search /a.md', 'search_memory /a.md']);
    expect((await session.event('carryover.briefed')).text).toContain('files="src/a.ts" commit="abc1234"');
    expect(model.requests[1]).toContain('about src/a.ts as of commit abc1234');
  });

  it("hides a colleague's private session, and shows it to an admin only on request and on record", async () => {
    const owner = await world.newMember();
    const colleague = await world.newMember({ beside: owner });
    const admin = await world.newMember({ role: 'admin', beside: owner });
    const memory = await (await storeOf(owner)).write('/a.md', 'text');
    const route = `/v1/memories/${memory.id}/receipts`;
    const own = await Agent.start(colleague);
    const before = await colleague.get(`${route}?limit=1`);
    const secret = await Agent.start(owner);
    const sessionsFor = async (member: Member, query = '') =>
      (await member.list(`${route}?${query}`)).map(({ session }) => session.id).sort();
    const audited = async () =>
      (await admin.list('/v1/audit?action=session')).map(({ action, subject_id }) => [action, subject_id]);

    expect(await colleague.get(`${route}?limit=1`)).toEqual(before);
    expect((await colleague.request('GET', `${route}?scope=all`)).status).toBe(403);
    expect((await colleague.request('GET', `${secret.path}/receipts`)).status).toBe(404);
    expect([await sessionsFor(admin), await audited()]).toEqual([[], []]);
    expect(await sessionsFor(admin, 'scope=all')).toEqual([own.id, secret.id].sort());
    expect(await told(admin, secret.id)).toEqual(['briefing /a.md']);
    expect((await audited()).sort()).toEqual([
      ['session.list', memory.id],
      ['session.read', secret.id],
    ]);

    await owner.post(`${secret.path}/share`, { with_user: colleague.about.id });
    expect(await sessionsFor(colleague)).toEqual([own.id, secret.id].sort());
    await owner.request('DELETE', secret.path);
    expect(await sessionsFor(colleague)).toEqual([own.id]);
  });
});

describe('the order of a briefing', () => {
  it("rises with the reader's own reads, for a while, and not with what was only shown or with a colleague's", async () => {
    const member = await world.newMember();
    const colleague = await world.newMember({ beside: member });
    const store = await storeOf(member);
    await store.write('/fact.md', 'walrus');
    await store.write('/how.md', note('tier: procedural'));
    const usual = ['/how.md', '/fact.md'];

    const agent = await Agent.start(member);
    await use(agent, 'search_memory', { query: 'walrus' });
    expect(await order(member)).toEqual(usual);
    await use(agent, 'read_memory', { path: '/fact.md' });
    expect([await order(member), await order(colleague)]).toEqual([usual.toReversed(), usual]);
    world.clock.advance(60 * DAY);
    expect(await order(member)).toEqual(usual);
  });

  it('leaves out what is superseded, though it is pinned and was read, and does not count it', async () => {
    const member = await world.newMember();
    const store = await storeOf(member);
    await store.write('/npm.md', note('pinned: true', 'Use npm.'));
    await store.write('/yarn.md', note('expires: 2020-01-01'));
    await use(await Agent.start(member), 'read_memory', { path: '/npm.md' });
    await store.write('/pnpm.md', note('supersedes: npm.md, yarn.md', 'Use pnpm.'));

    const { briefing } = await preview(member);
    expect(pathsIn(briefing)).toEqual(['/pnpm.md']);
    expect(briefing).not.toContain('More memory');
  });
});

it('previews a briefing, with its handoff, and stores nothing', async () => {
  const member = await world.newMember();
  await (await storeOf(member)).write('/a.md', 'text');
  const baton = await (await Agent.finished(member)).baton();
  const mine = async () =>
    (await world.dump({ except: ['credentials', 'rate_windows', 'outbox'] }))
      .split('\n')
      .filter((row) => row.includes(member.about.tenantId));
  const before = await mine();

  expect(await preview(member)).toMatchObject({ handoff_id: baton.id, briefing: expect.stringContaining('/a.md') });
  await member.post('/v1/briefings/preview', { cwd: '/somewhere/new', harness: 'codex' });
  expect(before.length).toBeGreaterThan(5);
  expect(await mine()).toEqual(before);
});

it('marks stale notes alike in `brief`, the hook, `search` and `mcp`, and lists who was told', async () => {
  const member = await world.newMember();
  const laptop = await Laptop.of(member);
  const inRepository = (...args: string[]) => laptop.launch([...laptop.command, ...args]).ended;
  const store = await storeOf(member);
  const shared = new Store(member, (await member.list('/v1/workspaces'))[0].memory_store_id);
  const commit = laptop.git('rev-parse', 'HEAD').trim();
  const stale = await store.write(
    '/stale.md',
    note(`pinned: true\nfiles: README.md, gone.ts\ncommit: ${commit}`, 'walrus'),
  );
  await shared.write('/other.md', note('pinned: true\nfiles: main.go\ncommit: abc1234', 'walrus'));
  for (let n = 0; n < 12; n++)
    await store.write(`/${n}.md`, note(`files: ${'deep/'.repeat(40)}${n}.ts`, 'x'.repeat(500)));
  await member.post('/v1/handoffs', { summary: 'Feed the seal.', ...checkout() });
  writeFileSync(join(laptop.repository, 'README.md'), '# Changed\n');
  const mark = 'Possibly stale. Changed: README.md. Missing: gone.ts.';

  const shown = await inRepository('brief');
  const actor = laptop.actor();
  const briefing = (await actor.start()).hookSpecificOutput.additionalContext;
  const session = await laptop.session(actor);
  expect(shown.stdout.replace(/sesn_\w+/, session.id)).toBe(`${briefing}\n`);
  expect(briefing).toContain("It is now this session's");
  expect(briefing).toContain(`<memory id="${stale.id}" warning="${mark}"`);
  expect(briefing).toMatch(/<memory id="\w+" path="\/other.md"/);
  expect(briefing).toContain('## More memory');
  expect(Buffer.byteLength(briefing)).toBeLessThanOrEqual(10_000);

  const [command, ...args] = [...laptop.command, 'mcp'];
  const env = { ...laptop.env, CLAUDE_CODE_SESSION_ID: actor.id };
  const { call, client } = await connectMcp(new StdioClientTransport({ command, args, env, cwd: laptop.repository }));
  const answers = await Promise.all([
    call('search_memory', { query: 'walrus' }),
    call('read_memory', { id: stale.id }),
  ]).finally(() => client.close());
  for (const answer of answers)
    expect(answer.split('\n').slice(0, 3)).toEqual([
      'In this checkout:',
      `- ${stale.id}: ${mark}`,
      expect.not.stringMatching(/^- /),
    ]);

  const [found, told, recipients] = await Promise.all([
    inRepository('search', 'walrus'),
    inRepository('sessions', 'told', actor.id),
    inRepository('memory', 'recipients', 'stale.md', '--limit', '2'),
  ]);
  expect(found.stdout.match(/^ {2}! .*/gm)).toEqual([`  ! ${mark}`]);
  expect(told.stdout).toMatch(/read_memory +\/stale.md/);
  expect(recipients.stdout).toContain(member.about.email);
  expect(recipients.stderr).toContain('There are more');
});
