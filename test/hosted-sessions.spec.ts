// Creating, resuming and forking hosted sessions, and the work that they give to runners.
import { createServer } from 'node:http';
import { describe, expect, it } from '@jest/globals';
import { Agent, say } from './support/agent.js';
import { Caller } from './support/caller.js';
import { catalogOf, HandRunner, Hosted, hostedTeam, text } from './support/hosted.js';
import { publish, retain } from './support/team.js';
import { HOUR, MINUTE, useWorld, type Member } from './support/world.js';

const world = useWorld({ env: { CARRYOVER_SECRET_KEY: 'a made-up master key' } });

const BASH = { use: 'bash', input: { command: 'true' } };
const create = (member: Caller, body = {}) => member.request('POST', '/v1/sessions', body);
const stored = (member: Member) => world.sql('SELECT FROM sessions WHERE tenant_id = $1', member.about.tenantId);
const poll = (caller: Caller, environment = 'default', query = '') =>
  caller.request('GET', `/v1/environments/${environment}/work/poll?${query}`);

describe('a new session', () => {
  it("is idle, has no transcript and no work, allows all tools, and has its member's own environment", async () => {
    const { member, revision } = await hostedTeam(world);

    const session = await Hosted.create(member);

    expect(await session.get()).toMatchObject({
      kind: 'hosted',
      state: 'open',
      status: 'idle',
      active: true,
      event_count: 0,
      title: null,
      warnings: [],
      resources: [],
      approval_mode: 'allow-all',
      thinking: 'off',
      workdir: null,
      workspace_revision_id: revision,
      agent: {
        model: { id: 'claude-sonnet-4-6' },
        tools: [{ type: 'agent_toolset_20260401' }],
      },
      environment_id: (await member.get('/v1/environments/default')).id,
    });
    expect((await poll(member)).text).toBe('null');
  });

  it("takes the workspace's defaults, and its approval mode can be changed to no other value than the four", async () => {
    const { admin, member, model } = await hostedTeam(world);
    const { id } = await member.post('/v1/memory_stores', { name: 'handbook' });
    await publish(admin, {
      ...catalogOf(model),
      thinking: 'high',
      approval_mode: 'read-only',
      stores: [{ memory_store_id: id, access: 'read_only' }],
    });
    const session = await Hosted.create(member);

    expect(await session.get()).toMatchObject({
      thinking: 'high',
      approval_mode: 'read-only',
      resources: [{ name: 'handbook', access: 'read_only', mount_path: null }],
    });
    await member.post(session.path, { approval_mode: 'deny-all' });
    expect((await member.request('POST', session.path, { approval_mode: 'yolo' })).status).toBe(400);
    expect((await session.get()).approval_mode).toBe('deny-all');
  });

  it('is refused by the first check that fails, and is not stored', async () => {
    const [admin, service] = [
      await world.newMember({ role: 'admin' }),
      createServer((_, response) => response.writeHead(500).end()),
    ];
    await new Promise<void>((resolve) => service.listen(0, '127.0.0.1', resolve));
    let probed = 0;
    service.on('request', () => probed++);
    const url = `http://127.0.0.1:${service.address().port}`;
    const requires = [{ name: 'shop', type: 'http', url }];
    const keyed = catalogOf({ url }, { api_key: { secret: 'WALRUS_KEY' } });
    const refusal = async (descriptor, body = {}) => {
      await publish(admin, descriptor);
      return create(admin, body);
    };

    const unbound = { requires: [{ ...requires[0], bearer: { secret: 'absent' } }] };
    await world.admin.maintenance.set(true);
    const codes = [(await refusal(unbound, { environment_id: 'env_x' })).code, (await refusal(unbound)).code];
    await world.admin.maintenance.set(false);
    codes.push((await refusal(unbound)).code, (await refusal({ requires })).code);
    const keyless = await refusal({ requires, ...keyed });
    expect([keyless.status, keyless.message, probed]).toEqual([
      400,
      expect.stringContaining('scripted/claude-sonnet-4-6'),
      0,
    ]);
    codes.push(keyless.code, (await refusal({ requires, ...catalogOf({ url }) })).code);
    service.close();

    expect(codes).toEqual([
      'not_found',
      'maintenance',
      'workspace_not_activatable',
      'no_default_model',
      'model_credential_missing',
      'dependency_unreachable',
    ]);
    expect(keyless.text).not.toContain('WALRUS_KEY');
    expect(await stored(admin)).toEqual([]);
  });

  it('has a catalog whose names any member can read, also when it is no longer the active one', async () => {
    const { admin, member, model, revision } = await hostedTeam(world);
    const { models, default_model } = catalogOf(model);
    await publish(admin, { models: [{ ...models[0], id: 'small' }] });

    expect(await member.list('/v1/workspaces/default/models')).toEqual([
      { provider: 'scripted', id: 'small', is_default: false },
    ]);
    expect(await member.list(`/v1/workspaces/default/models?revision_id=${revision}`)).toEqual([
      { ...default_model, is_default: true },
    ]);
  });

  it('is never stored without a pin', async () => {
    const { member } = await hostedTeam(world);
    await world.sql(
      `UPDATE workspace_revisions SET descriptor = '{"schema_version": 99}' WHERE tenant_id = $1`,
      member.about.tenantId,
    );

    expect(await create(member)).toMatchObject({ status: 409, code: 'workspace_revision_unavailable' });
    expect(await stored(member)).toEqual([]);
  });

  it('names its model as a pair or not at all, and falls back with a warning from one that is not in the catalog', async () => {
    const { admin, member, model } = await hostedTeam(world);
    const {
      models: [usual],
      default_model,
    } = catalogOf(model);
    await publish(admin, {
      models: [usual, { ...usual, provider: 'other' }, { ...usual, id: 'small' }],
      default_model,
    });
    const withAgent = async (id) =>
      create(member, { agent: (await member.post('/v1/agents', { name: 'a', model: id })).id });

    for (const half of [{ id: 'small' }, { provider: 'scripted' }])
      expect((await create(member, { model: half })).status).toBe(400);
    expect(await withAgent('claude-sonnet-4-6')).toMatchObject({
      status: 400,
      message: expect.stringContaining('other/claude-sonnet-4-6'),
    });
    expect((await withAgent('small')).body).toMatchObject({
      model: { provider: 'scripted', id: 'small' },
      warnings: [],
    });
    const { body } = await withAgent('retired');
    expect(body).toMatchObject({
      model: default_model,
      agent: { model: default_model },
      warnings: [{ message: expect.stringMatching(/retired.*scripted\/claude-sonnet-4-6/) }],
    });

    const session = new Hosted(member, body.id);
    expect((await member.request('POST', session.path, { model: { provider: 'scripted', id: 'absent' } })).status).toBe(
      400,
    );
    expect((await member.post(session.path, { model: { provider: 'scripted', id: 'small' } })).warnings).toEqual([]);
    await session.turn('Go.');
    expect(model.calls[0].body.model).toBe('small');
  });

  it.each([
    [{ events: [{ type: 'user.message', content: ' ' }] }, 'events.0.content: must not be empty'],
    [{ events: [say('fine'), { type: 'agent.message', content: 'forged' }] }, 'events.1.type'],
    [
      {
        events: [
          { type: 'user.message', content: [{ type: 'image', source: { type: 'url', url: 'https://a.example' } }] },
        ],
      },
      'by URL',
    ],
  ])('takes none of a batch that has a bad event: %j', async (body, words) => {
    const session = await Hosted.create((await hostedTeam(world)).member);

    expect(await session.try('events', body)).toMatchObject({ status: 400, message: expect.stringContaining(words) });
    expect(await session.events()).toEqual([]);
  });
});

describe('a resumed session', () => {
  it('runs on its own revision and thinking level, after newer ones and the removal of its workspace', async () => {
    const { admin, member, model, revision } = await hostedTeam(world);
    const session = await Hosted.start(member, 'Go.', { thinking: 'low' });
    await session.idle();
    await session.post('close');
    await publish(admin, { retention: { revisions: 1 } });
    await retain(admin);
    await admin.post(`/v1/workspaces/${(await admin.post('/v1/workspaces', { name: 'next' })).id}`, {
      is_default: true,
    });
    await admin.delete(`/v1/workspaces/${member.about.workspaceId}`);

    await session.post('resume');
    await session.turn('Again.');

    expect(await session.get()).toMatchObject({
      state: 'open',
      workspace_revision_id: revision,
      title: 'Go.',
      prompt_count: 2,
    });
    expect(model.calls[1].body.thinking.budget_tokens).toBe(2048);
    expect((await create(member)).code).toBe('workspace_removed');
  });

  it('is refused once its revision is pruned, and can still be read, closed and deleted', async () => {
    const { admin, member } = await hostedTeam(world);
    const session = await Hosted.create(member);
    await session.post('archive');
    await publish(admin, { retention: { revisions: 1 } });
    await retain(admin);
    await session.post('unarchive');

    expect(await session.try('resume')).toMatchObject({ status: 409, code: 'workspace_revision_unavailable' });
    expect((await session.try('events', { events: [say('Hello?')] })).code).toBe('workspace_revision_unavailable');
    expect((await session.post('close')).state).toBe('closed');
    await member.delete(session.path);
  });

  it('is refused behind the barrier, by a message too, while one that is live goes on', async () => {
    const { member } = await hostedTeam(world);
    const [closed, live] = [await Hosted.create(member), await Hosted.create(member)];
    await closed.post('close');

    await world.admin.maintenance.set(true);
    const outcomes = [
      (await closed.try('resume')).code,
      (await closed.try('events', { events: [say('Hi.')] })).code,
      await live.turn('Hi.'),
    ];
    await world.admin.maintenance.set(false);

    expect(outcomes).toEqual(['maintenance', 'maintenance', { type: 'end_turn' }]);
  });

  it('that a harness has left becomes hosted with its conversation, and is attached again if the harness returns', async () => {
    const { member, model, revision } = await hostedTeam(world);
    const agent = await Agent.start(member);
    const planted = {
      type: 'agent.tool_use',
      name: 'bash',
      input: { command: 'earlier' },
      evaluated_permission: 'allow',
    };
    await agent.send(say('From the harness.'), planted);
    await world.sql('UPDATE sessions SET revision_id = NULL WHERE id = $1', agent.id);
    const session = new Hosted(member, agent.id);
    expect((await session.try('resume', { hosted: true })).code).toBe('session_live');
    await session.post('close');

    await session.post('resume', { hosted: true });
    await session.turn('From here.');

    expect(await session.get()).toMatchObject({
      kind: 'hosted',
      harness: 'claude-code',
      workdir: agent.request.cwd,
      workspace_revision_id: revision,
    });
    expect(model.requests[0]).toMatch(/From the harness\..*earlier.*session ended before.*From here\./);
    const late = { ...say('Late upload.'), processed_at: new Date().toISOString() };
    expect((await session.try('events', { events: [late] })).code).toBe('session_hosted');
    expect((await session.post('close', { at: new Date().toISOString() })).state).toBe('open');

    expect((await member.post('/v1/sessions/attach', agent.request)).session).toMatchObject({
      kind: 'attached',
      state: 'open',
      agent: null,
    });
    await agent.send(late);
    expect([(await poll(member)).body, model.calls.length]).toEqual([null, 1]);
  });
});

describe('a fork', () => {
  it('has the first turns and their context, names its parent, and leaves that as it was', async () => {
    const fact = (value) => ({ use: 'set_context', input: { key: 'k', value } });
    const { member, model } = await hostedTeam(world, [fact('early'), { say: 'One.' }, fact('later'), { say: 'Two.' }]);
    const parent = await Hosted.start(member, 'First.');
    await parent.idle();
    await parent.turn('Second.');
    await parent.post('finalize');
    const before = await parent.events();

    const fork = new Hosted(member, (await parent.post('fork', { turn: 1 })).id);
    await fork.turn('Otherwise.');

    expect(await fork.get()).toMatchObject({
      forked_from: { session_id: parent.id },
      context: { k: 'early' },
      title: 'First.',
      prompt_count: 2,
    });
    expect(model.requests.at(-1)).toMatch(/First\..*early.*Noted\..*One\..*Otherwise\./);
    expect(model.requests.at(-1)).not.toContain('Second.');
    expect(await parent.events()).toEqual(before);
    expect(await new Hosted(member, (await parent.post('fork')).id).types()).not.toContain('session.status_terminated');
    expect((await parent.try('fork', { turn: 3 })).message).toContain('at most 2');
  });

  it("of a colleague's session needs a share, has none of their settings or briefing, and gives a runner no call of theirs", async () => {
    const { admin, member } = await hostedTeam(world, [BASH], { approval_mode: 'always-ask' });
    const colleague = await world.newMember({ beside: admin });
    await colleague.post('/v1/handoffs', {
      summary: 'A private walrus.',
      cwd: '/home/colleague',
      to_user: colleague.about.id,
    });
    const parent = await Hosted.start(colleague, 'Go.', { cwd: '/home/colleague', approval_mode: 'allow-all' });
    await parent.idle();
    expect((await member.request('POST', `${parent.path}/fork`)).status).toBe(404);
    await parent.post('share', { with_user: null });

    const fork = new Hosted(member, (await member.post(`${parent.path}/fork`)).id);

    expect(await fork.get()).toMatchObject({
      owner: { id: member.about.id },
      workdir: null,
      approval_mode: 'always-ask',
      waiting_for: [],
    });
    expect((await fork.event('agent.tool_result')).tool_use_id).toBe((await fork.event('agent.tool_use')).id);
    expect((await parent.get()).waiting_for).toHaveLength(1);
    const logs = await Promise.all(
      [parent, new Hosted(member, parent.id), fork].map((one) => one.events('include_extensions=true')),
    );
    expect(logs.map((log) => JSON.stringify(log).includes('walrus'))).toEqual([true, false, false]);
  });

  it.each([
    ['deleted', (owner, path) => owner.delete(path)],
    ['no longer shared', (owner, path) => owner.post(`${path}/unshare`, { with_user: null })],
  ])('is not made if its source is %s while it is admitted', async (_, withdraw) => {
    const { admin, member } = await hostedTeam(world, [{ say: 'One.' }], { max_live_runtimes: 5 });
    const parent = await Hosted.start(admin);
    await parent.idle();
    await parent.post('share', { with_user: null });
    const gate = await world.holdLock(member, 'liveRuntimes', member.about.id);

    const forking = member.request('POST', `${parent.path}/fork`);
    await gate
      .untilBlocked(1)
      .then(() => withdraw(admin, parent.path))
      .finally(() => gate.release());

    expect((await forking).status).toBe(404);
    expect(await world.sql('SELECT FROM sessions WHERE owner_id = $1', member.about.id)).toEqual([]);
  });
});

describe('a work item', () => {
  /** A session that waits for a runner's result, with a store that it may write and one that it may not. */
  async function waiting(script = [BASH]) {
    const { admin, member } = await hostedTeam(world, script);
    const [open, fixed, other] = await Promise.all(
      ['a', 'b', 'c'].map(async (name) => (await member.post('/v1/memory_stores', { name })).id),
    );
    const resources = [{ memory_store_id: open }, { memory_store_id: fixed, access: 'read_only' }].map((one) => ({
      type: 'memory_store',
      ...one,
    }));
    const session = await Hosted.start(member, 'Go.', { resources });
    const pathOf = (id) => `/v1/memory_stores/${id}`;
    return {
      admin,
      member,
      session,
      call: await session.event('agent.tool_use'),
      open: pathOf(open),
      fixed: pathOf(fixed),
      other: pathOf(other),
    };
  }

  it('is offered again if it is not acknowledged, and its first token then ends', async () => {
    const { member } = await waiting();
    const first = await HandRunner.poll(member);
    expect((await poll(member)).body).toBeNull();

    const second = await HandRunner.take(member, 'default', 'reclaim_older_than_ms=0');

    expect(second.item.id).toBe(first.item.id);
    expect((await first.request('POST', `${first.path}/heartbeat`)).status).toBe(401);
    expect((await poll(member, 'default', 'reclaim_older_than_ms=0')).body).toBeNull();
  });

  it('wakes a poll that waits, and goes to one of several', async () => {
    const { member } = await hostedTeam(world);
    const polls = [1, 2, 3].map(() => poll(member, 'default', 'block_ms=999'));

    await Hosted.start(member);

    const items = [...(await Promise.all(polls)), await poll(member)].flatMap(({ body }) => body ?? []);
    expect(items).toHaveLength(1);
  });

  it("has a lease that takes its holder's last two heartbeats, and no other", async () => {
    const { member } = await waiting();
    const runner = await HandRunner.take(member);
    const beat = (caller, last) => caller.request('POST', `${runner.path}/heartbeat?expected_last_heartbeat=${last}`);
    expect((await beat(runner, 'NO_HEARTBEAT')).status).toBe(412);
    const earlier = runner.last;
    expect((await runner.beat('desired_ttl_seconds=9999')).ttl_seconds).toBe(300);

    expect((await beat(member, earlier)).body.error.details).toEqual({
      error_code: 'heartbeat_precondition_failed',
      current_state: { last_heartbeat: runner.last, lease_extended: false, state: 'active', ttl_seconds: 300 },
    });
    runner.last = (await beat(runner, earlier)).body.last_heartbeat;
    await world.pass(4 * MINUTE, member);
    expect(await runner.beat()).toMatchObject({ lease_extended: true, state: 'active' });
  });

  it('has a token that reaches less as the item ends, and nothing a day later', async () => {
    const { member, session, open, fixed, other } = await waiting();
    const runner = await HandRunner.take(member);
    const { id } = await runner.post(`${open}/memories`, { path: '/a.md', content: 'a' });
    let count = 0;
    const reach = async () => {
      const put = { path: `/${++count}.md`, content: 'a' };
      const tries = [
        ['GET', session.path],
        ['POST', `${open}/memories/${id}`, { content: `unguarded ${count}` }],
        ['POST', `${open}/memories`, put],
        ['GET', `${fixed}/changes`],
        ['POST', `${open}/batch`, { writes: [{ op: 'put', ...put }] }],
        ['POST', `${fixed}/batch`, { writes: [] }],
        ['GET', `${other}/memories`],
      ];
      const statuses = [];
      for (const [method, path, body] of tries) statuses.push((await runner.request(method, path, body)).status);
      return statuses.join(' ');
    };

    expect(await reach()).toBe('200 200 200 200 200 403 404');
    expect((await runner.get(`${fixed}/changes`)).read_only).toBe(true);
    await world.pass(MINUTE, member);
    expect(await reach()).toBe('403 403 200 200 200 403 404');
    expect((await runner.request('POST', `${runner.path}/stop`, { force: true })).code).toBe('work_stopped');
    expect(await reach()).toBe('403 403 403 403 200 403 404');
    await world.pass(24 * HOUR, member);
    expect(await reach()).toBe('401 401 401 401 401 401 401');
  });

  it('is let go after ten quiet minutes, each time that its session has woken', async () => {
    const { member } = await hostedTeam(world);
    const session = await Hosted.create(member);
    const states = async () => (await member.list('/v1/environments/default/work')).map(({ state }) => state);

    for (const earlier of [[], ['stopped']]) {
      await session.turn('Go.');
      expect(await states()).toEqual(['queued', ...earlier]);
      await world.pass(11 * MINUTE, member);
      expect(await states()).toEqual(['stopped', ...earlier]);
    }
  });

  it('still takes memory writes after its session is deleted, until it is reported stopped', async () => {
    const { member, session, open } = await waiting();
    const runner = await HandRunner.take(member);

    await member.delete(session.path);

    expect(await runner.beat()).toMatchObject({ state: 'stopping', lease_extended: false });
    await runner.post(`${open}/memories`, { path: '/last.md', content: 'words' });
    expect((await runner.stop()).state).toBe('stopped');
  });

  it.each(['result', 'loss'])(
    'gives its call one result when the %s comes first, of a result and the loss of its lease',
    async (first) => {
      const { member, session, call } = await waiting();
      const runner = await HandRunner.take(member);
      const racers = [() => runner.result(call), () => world.pass(MINUTE, member)];

      await (
        await world.holdLock(member, 'session', session.id)
      ).race(...(first === 'result' ? racers : racers.toReversed()));

      const results = (await session.events()).filter(({ tool_use_id }) => tool_use_id === call.id);
      expect(results).toMatchObject([
        { content: text(first === 'result' ? 'done' : expect.stringContaining('outcome unknown')) },
      ]);
    },
  );

  it('that cannot begin fails its session with the reason, and a resume takes the turn up again', async () => {
    const { member, session } = await waiting();

    await (await HandRunner.take(member)).stop({ force: true, failure: 'workdir_not_found' });

    expect((await session.event('session.error')).error).toMatchObject({
      code: 'workdir_not_found',
      message: expect.stringContaining('does not exist'),
    });
    await session.post('resume', { cwd: '/srv/elsewhere' });
    expect([await session.idle(), (await session.get()).workdir]).toEqual([{ type: 'end_turn' }, '/srv/elsewhere']);
  });

  it('is queued anew, ever later, for runners that leave, until the session fails', async () => {
    const { member, session } = await waiting([BASH, { use: 'ask_user', input: { question: 'Well?' } }]);
    const items = new Set();

    while ((await session.get()).state === 'open') {
      const runner = await HandRunner.take(member);
      items.add(runner.item.id);
      await runner.stop();
      await session.idle();
      if (items.size === 4) expect((await poll(member)).body).toBeNull();
      world.clock.advance(8000);
    }

    expect([items.size, (await session.event('session.error')).error.code]).toEqual([5, 'runner_lost']);
  });

  it('can be taken over by another runner in the middle of a turn', async () => {
    const { member, session, call } = await waiting();
    const old = await HandRunner.take(member);

    expect(await session.post('resume', { runner_id: 'mine', take_over: true })).toMatchObject({
      already_active: true,
    });

    expect((await old.result(call)).code).toBe('lease_lost');
    expect((await session.event('agent.tool_result')).content[0].text).toContain('outcome unknown');
    expect((await HandRunner.poll(member, 'default', 'runner_id=mine')).item.data.id).toBe(session.id);
  });

  it("ends with its owner's access, as their keys for runners and their turn do", async () => {
    const { admin, member, session } = await waiting();
    const key = new Caller(world.url, (await member.post('/v1/environments/default/keys')).key);
    const runner = await HandRunner.take(member);
    expect((await member.list('/v1/keys')).map(({ kind }) => kind)).toEqual(['environment', 'key']);

    await admin.post(`/v1/members/${member.about.id}/deactivate`);

    expect([
      (await poll(key, runner.item.environment_id)).status,
      (await runner.request('GET', session.path)).status,
    ]).toEqual([401, 401]);
    expect(await admin.get(session.path)).toMatchObject({ state: 'closed', waiting_for: [] });
  });

  it('keeps its environment from being deleted, and a workspace with all of these can be purged', async () => {
    const { admin, member } = await waiting();
    await member.post('/v1/agents', { name: 'a', model: 'm' });
    await HandRunner.take(member);
    expect((await member.request('DELETE', '/v1/environments/default')).code).toBe('environment_in_use');

    await admin.post(`/v1/workspaces/${(await admin.post('/v1/workspaces', { name: 'next' })).id}`, {
      is_default: true,
    });
    await admin.delete(`/v1/workspaces/${member.about.workspaceId}`);
    await admin.post(`/v1/workspaces/${member.about.workspaceId}/purge`);
    await world.pass(0, member);

    for (const table of ['sessions', 'agents', 'work_items', 'token_usage', 'token_shares']) {
      expect(await world.sql(`SELECT FROM ${table} WHERE tenant_id = $1`, member.about.tenantId)).toEqual([]);
    }
  });
});

it("lets only an agent's maker or an admin change it, and anyone in its workspace use it", async () => {
  const { admin, member } = await hostedTeam(world);
  const colleague = await world.newMember({ beside: admin });
  const { id } = await member.post('/v1/agents', { name: 'a', model: 'claude-sonnet-4-6' });
  const change = async (caller) =>
    (await caller.request('POST', `/v1/agents/${id}`, { system: caller.about.id })).status;

  expect([await change(colleague), await change(member), await change(admin)]).toEqual([403, 200, 200]);
  expect((await create(colleague, { agent: id })).body.agent.version).toBe(3);
});
