// The official SDK and its worker, unmodified, with only a base URL and a key changed.
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Anthropic from '@anthropic-ai/sdk';
import { afterEach, describe, expect, it } from '@jest/globals';
import { Hosted, hostedTeam, text } from './support/hosted.js';
import type { Script } from './support/scripted-model.js';
import { until } from './support/until.js';
import { MINUTE, useWorld } from './support/world.js';

const world = useWorld();
const TOOLSET = { type: 'agent_toolset_20260401' };
const sdkFor = (apiKey: string) => new Anthropic({ baseURL: world.url, apiKey, authToken: null, logLevel: 'off' });

const cleanUps = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

/** A session with one store, made through the SDK, and the official worker for it. */
async function serve(script: Script, { tools = [TOOLSET] as object[], maxIdleMs = 60_000 } = {}) {
  const { member, model } = await hostedTeam(world, script);
  const sdk = sdkFor(member.key);
  const store = await sdk.beta.memoryStores.create({ name: 'notes' });
  await sdk.beta.memoryStores.memories.create(store.id, { path: '/old.md', content: 'from before' });
  const agent = await sdk.beta.agents.create({ name: 'helper', model: 'claude-sonnet-4-6', tools });
  const environment = await sdk.beta.environments.create({ name: 'laptop', config: { type: 'self_hosted' } });
  const { key } = await member.post(`/v1/environments/${environment.id}/keys`);
  const resources = [{ type: 'memory_store', memory_store_id: store.id }];
  const { id } = await sdk.beta.sessions.create({ agent: agent.id, environment_id: environment.id, resources });
  await sdk.beta.sessions.events.send(id, { events: [{ type: 'user.message', content: text('Go.') }] });
  // The worker learns that it must stop at a heartbeat, which comes after half of this.
  if (script[0] === STUCK) await world.sql('UPDATE work_items SET ttl_seconds = 5 WHERE session_id = $1', id);

  const workdir = mkdtempSync(join(tmpdir(), 'carryover-worker-'));
  const stopping = new AbortController();
  const options = { environmentId: environment.id, environmentKey: key, workdir, maxIdleMs, signal: stopping.signal };
  const running = sdkFor('made-up').beta.environments.work.worker(options).run();
  cleanUps.push(async () => {
    stopping.abort();
    await running.catch(() => undefined);
    rmSync(workdir, { recursive: true, force: true });
  });

  const items = async () => (await member.list(`/v1/environments/${environment.id}/work`)).toReversed();
  return {
    sdk,
    model,
    workdir,
    items,
    session: new Hosted(member, id),
    firstStopped: () =>
      until('the item has stopped', async () => (await items()).find(({ state }) => state === 'stopped')),
    memories: async () =>
      Object.fromEntries(
        (await member.list(`/v1/memory_stores/${store.id}/memories?view=full`)).map(({ path, content }) => [
          path,
          content,
        ]),
      ),
    versions: () => member.list(`/v1/memory_stores/${store.id}/memory_versions`),
  };
}

/** A tool that notes that it has begun, changes a memory, and then never ends by itself. */
const STUCK = {
  use: 'bash',
  input: { command: 'echo unsaved > memory/notes/late.md; echo run >> began; exec tail -f /dev/null' },
};
const hasBegun = (workdir: string) => until('the tool has begun', () => existsSync(join(workdir, 'began')));

describe('the official worker', () => {
  it('runs tools, syncs memory as the session, and ends cleanly once the session has been idle', async () => {
    const { session, model, workdir, firstStopped, memories, versions } = await serve(
      [
        {
          calls: [
            { use: 'read', input: { file_path: 'memory/notes/old.md' } },
            { use: 'write', input: { file_path: 'memory/notes/new.md', content: 'learnt' } },
          ],
        },
        { use: 'bash', input: { command: 'rm memory/notes/old.md' } },
        { say: 'Done.' },
      ],
      { maxIdleMs: 200 },
    );

    expect(await firstStopped()).toMatchObject({
      failure: null,
      stop_requested_at: null,
      started_at: expect.any(String),
    });

    expect(model.requests[1]).toContain('from before');
    expect(await session.idle()).toEqual({ type: 'end_turn' });
    // Only the final sync of a clean end sends a deletion this soon.
    expect(await memories()).toEqual({ '/new.md': 'learnt' });
    expect((await versions())[0].created_by).toMatchObject({ type: 'session_actor', session_id: session.id });
    expect(existsSync(join(workdir, 'memory/notes'))).toBe(false);
  });

  it('stops when its lease says so, uploads what has changed, and does not run the tool again', async () => {
    const { sdk, session, workdir, items, firstStopped, memories } = await serve([STUCK, { say: 'Noted.' }]);
    await hasBegun(workdir);

    const [{ id, environment_id }] = await items();
    expect((await sdk.beta.environments.work.stop(id, { environment_id })).state).toBe('stopping');

    expect(await firstStopped()).toMatchObject({ id, failure: null });
    expect(await memories()).toMatchObject({ '/late.md': 'unsaved\n' });
    await session.event('agent.message');
    expect((await session.events()).filter(({ tool_use_id }) => tool_use_id)).toMatchObject([{ is_error: true }]);
    expect(readFileSync(join(workdir, 'began'), 'utf8')).toBe('run\n');
  });

  it('that has lost its lease still uploads its files, and its call is answered as unknown and not run again', async () => {
    const { session, model, workdir, items, memories } = await serve([
      STUCK,
      { use: 'read', input: { file_path: 'began' } },
    ]);
    await hasBegun(workdir);

    // A heartbeat may get in before the check, so the time is moved until one has not.
    while ((await items())[0].failure !== 'lease_lost') await world.pass(MINUTE, session.member);

    await session.event('agent.message');
    expect(model.requests[1]).toContain('outcome unknown');
    expect((await session.event('user.tool_result')).content).toEqual(text('run\n'));
    expect(await memories()).toMatchObject({ '/late.md': 'unsaved\n' });
  });

  it('waits for a confirmation, runs what is allowed, and leaves what is denied to the server', async () => {
    const touch = (name: string) => ({ use: 'bash', input: { command: `touch ${name}` } });
    const tools = [{ ...TOOLSET, default_config: { permission_policy: { type: 'always_ask' } } }];
    const { sdk, session, model, workdir, items } = await serve([{ calls: [touch('yes'), touch('no')] }], { tools });
    const {
      event_ids: [yes, no],
    } = await session.idle();
    await until('the worker holds the session', async () => (await items())[0].state === 'active');
    expect(existsSync(join(workdir, 'yes'))).toBe(false);

    await sdk.beta.sessions.events.send(session.id, {
      events: [
        { type: 'user.tool_confirmation', tool_use_id: no, result: 'deny', deny_message: 'Not that one.' },
        { type: 'user.tool_confirmation', tool_use_id: yes, result: 'allow' },
      ],
    });

    await session.event('agent.message');
    expect(['yes', 'no'].map((name) => existsSync(join(workdir, name)))).toEqual([true, false]);
    expect(model.requests[1]).toContain('Not that one.');
  });
});

describe('the official SDK', () => {
  it('keeps versions of an agent, and a session keeps the one that it began with', async () => {
    const { member, model } = await hostedTeam(world);
    const { agents, sessions, environments } = sdkFor(member.key).beta;
    const first = await agents.create({
      name: 'a',
      model: 'claude-sonnet-4-6',
      system: 'Be the first.',
      tools: [TOOLSET],
      metadata: { a: '1' },
    });
    const { id: environment_id } = await environments.create({ name: 'e' });
    const older = await sessions.create({ agent: first.id, environment_id });

    const second = await agents.update(first.id, {
      version: 1,
      system: 'Be the second.',
      metadata: { a: null, b: '2' },
    });

    expect(first.tools).toEqual([
      { ...TOOLSET, configs: [], default_config: { enabled: true, permission_policy: { type: 'always_allow' } } },
    ]);
    expect(second).toMatchObject({ version: 2, name: 'a', tools: first.tools, model: { id: 'claude-sonnet-4-6' } });
    expect(second.metadata).toEqual({ b: '2' });
    expect((await agents.update(first.id, { name: 'a' })).version).toBe(2);
    await expect(agents.update(first.id, { version: 1, name: 'b' })).rejects.toMatchObject({ status: 409 });
    expect(await agents.retrieve(first.id, { version: 1 })).toEqual(first);
    const versions = [];
    for await (const { version } of agents.versions.list(first.id, { limit: 1 })) versions.push(version);
    expect(versions).toEqual([2, 1]);
    await new Hosted(member, older.id).turn('Hi.');
    expect(model.requests[0]).toContain('Be the first.');

    const own = await sessions.create({
      agent: { type: 'agent_with_overrides', id: first.id, tools: [] },
      environment_id,
    });
    expect(own.agent).toMatchObject({ version: 2, system: 'Be the second.', tools: [] });
    expect((await sessions.list({ agent_id: first.id, agent_version: 1 })).data.map(({ id }) => id)).toEqual([
      older.id,
    ]);
    await agents.archive(first.id);
    expect([(await agents.list()).data, (await agents.list({ include_archived: true })).data.length]).toEqual([[], 1]);
    await expect(sessions.create({ agent: first.id, environment_id })).rejects.toMatchObject({ status: 400 });
  });

  it('manages environments, and reads their queues', async () => {
    const { member } = await hostedTeam(world);
    const { environments, sessions } = sdkFor(member.key).beta;
    const { id } = await environments.create({ name: 'e', metadata: { a: '1' } });
    const session = await Hosted.start(member, 'Go.', { environment_id: id });
    await session.idle();

    expect(await environments.update(id, { name: 'f', description: 'mine' })).toMatchObject({
      name: 'f',
      metadata: { a: '1' },
      scope: 'account',
    });
    expect(await environments.work.stats(id)).toMatchObject({ depth: 1, pending: 0, workers_polling: 0 });
    const item = await environments.work.poll(id, { 'Anthropic-Worker-ID': 'w1' });
    expect(await environments.work.poll(id)).toBeNull();
    expect(await environments.work.stats(id)).toMatchObject({ depth: 0, pending: 1, workers_polling: 1 });
    expect(await environments.work.update(item.id, { environment_id: id, metadata: { k: 'v' } })).toMatchObject({
      metadata: { k: 'v' },
      secret: null,
    });

    await environments.archive(id);
    await expect(sessions.create({ environment_id: id })).rejects.toBeInstanceOf(Anthropic.BadRequestError);
    expect((await environments.list()).data).toEqual([]);
    expect(await environments.delete(id)).toEqual({ id, environment_id: id, type: 'environment_deleted' });
  });

  it("streams a reply's pieces as they come, under the id that its event then has", async () => {
    let goOn;
    const { member } = await hostedTeam(world, [
      { think: 'Hm.', say: ['Hel', new Promise((resolve) => (goOn = resolve)), 'lo.'] },
    ]);
    const session = await Hosted.create(member);
    const stream = await sdkFor(member.key).beta.sessions.events.stream(session.id, {
      event_deltas: ['agent.message'],
    });
    await session.say('Hi.');

    const seen = [];
    for await (const event of stream) {
      if (event.type === 'event_delta') goOn();
      if (/^(event_|agent.message)/.test(event.type)) seen.push(event);
      if (event.type === 'session.status_idle') break;
    }

    const { id, seq } = await session.event('agent.message');
    expect(seen).toMatchObject([
      { type: 'event_start', event: { id, type: 'agent.message' } },
      { event_id: id, delta: { content: { text: 'Hel' } } },
      { event_id: id, delta: { content: { text: 'lo.' } } },
      { id, content: text('Hello.') },
    ]);
    expect((await session.events(`after=${id}`))[0].seq).toBe(seq + 1);
    expect(await world.sql('SELECT FROM session_previews WHERE session_id = $1', session.id)).toEqual([]);
  });

  it.each([
    ['agents', { name: 'a', model: 'm', skills: [{ type: 'anthropic', skill_id: 'pdf' }] }, 'skills'],
    ['agents', { name: 'a', model: 'm', tools: [{ type: 'mcp_toolset', mcp_server_name: 'x' }] }, 'mcp_toolset'],
    ['agents', { name: 'a', model: 'm', tools: [{ ...TOOLSET, configs: [{ name: 'web_search' }] }] }, 'web_search'],
    ['environments', { name: 'e', config: { type: 'cloud' } }, 'cloud'],
    ['sessions', { vault_ids: ['vlt_1'] }, 'vaults'],
    ['sessions', { resources: [{ type: 'file', file_id: 'f' }] }, 'file or repository'],
    ['sessions', { async_tools: { type: 'enabled' } }, 'async_tools'],
    ['sessions/sesn_x/resources', { type: 'file', file_id: 'f' }, 'adding a resource'],
  ])('is told by name what is not served of %s: %j', async (path, body, name) => {
    const { status, message } = await (await world.newMember()).request('POST', `/v1/${path}`, body);

    expect([status, message]).toEqual([400, expect.stringMatching(new RegExp(`does not support.*${name}`))]);
  });
});
