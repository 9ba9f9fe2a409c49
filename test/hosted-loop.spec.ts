// What the loop sends to a model, and what it makes of the answers.
import { describe, expect, it } from '@jest/globals';
import { LIMITS } from '#libs/contract';
import { Agent, checkout } from './support/agent.js';
import { Caller } from './support/caller.js';
import { catalogOf, HandRunner, Hosted, hostedTeam, text } from './support/hosted.js';
import { heldStep } from './support/scripted-model.js';
import { publish } from './support/team.js';
import { until } from './support/until.js';
import { DAY, MINUTE, useWorld, World } from './support/world.js';

const world = useWorld({ env: { CARRYOVER_SECRET_KEY: 'a made-up master key' } });

const OPENAI = { protocol: 'openai' };
const bash = (command = 'true') => ({ use: 'bash', input: { command } });
const WEATHER = { type: 'custom', name: 'weather', description: 'Says the weather.', input_schema: { type: 'object' } };
const AT_ONCE = { 'retry-after-ms': '0' };
const agentWith = async (member, tools) =>
  (await member.post('/v1/agents', { name: 'a', model: 'claude-sonnet-4-6', tools })).id;
const resultsOf = async (session: Hosted) =>
  (await session.events()).filter(({ type }) => type.endsWith('tool_result'));

describe.each(['anthropic', 'openai'])('with the protocol %s', (protocol) => {
  it('a turn with parallel calls waits for every result, sends each with its call, and counts the tokens', async () => {
    const { admin, member, model } = await hostedTeam(
      world,
      [
        { think: 'Hm.', say: 'Looking.', calls: [bash('one'), bash('two')], cachedTokens: 7 },
        bash('three'),
        { say: 'Done.' },
      ],
      { model: { protocol, api_key: { secret: 'model' } } },
    );
    await admin.request('PUT', '/v1/secrets/model', { value: 'made-up-key\n' });
    const session = await Hosted.start(member, 'Count.');
    const runner = await HandRunner.take(member);

    const {
      event_ids: [one, two],
    } = await session.idle();
    await runner.result({ id: two }, 'second');
    expect([await session.idle(), model.requests.length]).toEqual([{ type: 'requires_action', event_ids: [one] }, 1]);
    await runner.result({ id: one }, 'first');
    await runner.result(await session.event('agent.tool_use', 3), 'third');
    await session.event('agent.message', 2);

    expect(await session.types()).toEqual([
      'user.message',
      'session.status_running',
      'agent.thinking',
      'agent.message',
      'agent.tool_use',
      'agent.tool_use',
      'session.status_idle',
      'user.tool_result',
      'session.status_idle',
      'user.tool_result',
      'session.status_running',
      'agent.tool_use',
      'session.status_idle',
      'user.tool_result',
      'session.status_running',
      'agent.message',
      'session.status_idle',
    ]);
    const { raw, headers, path } = model.calls[2];
    expect(raw).toMatch(/Count\..*Looking\..*one.*two.*first.*second.*three.*third/);
    const ids = raw.match(/"(?:toolu_\w+|call_\d|c\d{8})"/g);
    expect([ids.slice(0, 2), ids[4], new Set(ids).size]).toEqual([ids.slice(2, 4), ids[5], 3]);
    expect([path, headers['x-api-key'] ?? headers.authorization]).toEqual(
      protocol === 'openai' ? ['/v1/chat/completions', 'Bearer made-up-key'] : ['/v1/messages', 'made-up-key'],
    );
    const usage = { input_tokens: 300, output_tokens: 30, cache_read_input_tokens: 7, cache_creation_input_tokens: 0 };
    expect((await session.get()).usage).toEqual(usage);
    expect(await member.list('/v1/workspaces/default/usage')).toMatchObject([{ ...usage, model_calls: 3 }]);
    expect((await member.request('GET', '/v1/workspaces/default/usage/shares')).status).toBe(403);
  });

  it('a call that is cut off or overloaded is made again, and leaves nothing of itself', async () => {
    const script = [
      { status: 529, times: 1, headers: AT_ONCE },
      { say: 'Half', cut: true as const },
      { say: 'Whole.' },
    ];
    const { member } = await hostedTeam(world, script, { model: { protocol } });
    const session = await Hosted.start(member);

    await session.event('session.status_rescheduled', 2);
    world.clock.advance(2000);

    expect(await session.idle()).toEqual({ type: 'end_turn' });
    expect(await session.events('types[]=agent.message&types[]=session.error')).toMatchObject([
      { content: text('Whole.') },
    ]);
    expect(await session.events('types[]=session.status_rescheduled')).toMatchObject([
      { cause: { code: 'model_overloaded', message: "The model's provider is overloaded." } },
      { cause: { code: 'model_unreachable' } },
    ]);
  });

  it('a refusal, or a reply that runs into its limit, ends the turn as such', async () => {
    const { member } = await hostedTeam(world, [{ refuse: true }, { say: 'Hal', atLimit: true }], {
      model: { protocol },
    });
    const session = await Hosted.start(member);

    expect(await session.idle()).toEqual({ type: 'refusal' });
    expect(await session.turn('Again.')).toEqual({ type: 'end_turn', cut_short: 'output_limit' });
  });

  it('a call with broken JSON, or of a tool that there is not, is answered by the server', async () => {
    const calls = [
      { use: 'bash', input: '{"command": "rm' },
      { use: 'teleport', input: {} },
      { use: 'ask_user', input: {} },
    ];
    const { member, model } = await hostedTeam(world, [{ calls }], { model: { protocol } });
    const session = await Hosted.start(member);

    expect(await session.idle()).toEqual({ type: 'end_turn' });
    expect(model.requests[1]).toMatch(/not a whole JSON object.*no tool named.*teleport.*needs a question/);
    expect(await session.events('types[]=agent.tool_use')).toMatchObject([
      { evaluated_permission: 'deny' },
      { evaluated_permission: 'deny' },
    ]);
  });
});

describe('a request', () => {
  it('is marked for caching, and starts with the very text of the one before', async () => {
    const { member, model } = await hostedTeam(
      world,
      [{ think: 'Hm.', use: 'set_context', input: { key: 'k', value: 'v' } }],
      { thinking: 'low' },
    );
    await (await Hosted.start(member)).idle();

    const [first, second] = model.calls.map(({ body }) => body);
    const marked = (body) =>
      [body.system, ...body.messages.map(({ content }) => content)].map((blocks) => 'cache_control' in blocks.at(-1));
    expect([marked(first), marked(second)]).toEqual([
      [true, true],
      [true, true, false, true],
    ]);
    expect([second.tools, second.system, second.messages[0]]).toEqual([first.tools, first.system, first.messages[0]]);
    expect(second.messages[1].content[0]).toEqual({ type: 'thinking', thinking: 'Hm.', signature: 'signed' });
  });

  it.each([
    [{}, 'medium', { thinking: { type: 'enabled', budget_tokens: 8192 }, max_tokens: 32_000 }],
    [{ id: 'claude-opus-5-5' }, 'minimal', { thinking: { type: 'adaptive' }, output_config: { effort: 'low' } }],
    [{ ...OPENAI, max_output_tokens: 500 }, 'high', { reasoning_effort: 'high', max_tokens: 500 }],
  ])('of the model %j asks for the thinking level %s in its own way', async (fields, thinking, expected) => {
    const id = fields.id ?? 'claude-sonnet-4-6';
    const { member, model } = await hostedTeam(world, [], {
      model: fields,
      default_model: { provider: 'scripted', id },
    });
    const session = await Hosted.start(member, 'Go.', { thinking });
    await session.idle();

    await member.post(session.path, { thinking: null });
    await session.turn('Again.');

    expect(model.calls[0].body).toMatchObject(expected);
    expect(model.calls[1].raw).not.toMatch(/"thinking"|reasoning_effort/);
  });

  it('has only flat tool schemas, and tells the model of each store that is mounted', async () => {
    const { member, model } = await hostedTeam(world);
    const stores = await Promise.all(
      ['../a/b', '-A-b'].map((name) => member.post('/v1/memory_stores', { name, description: 'About walruses.' })),
    );
    const resources = stores.map(({ id }) => ({
      type: 'memory_store',
      memory_store_id: id,
      access: 'read_only',
      instructions: 'Read first.',
    }));
    const session = await Hosted.start(member, 'Go.', { resources });
    await session.idle();

    const { tools, system } = model.calls[0].body;
    expect(JSON.stringify(tools)).not.toMatch(/anyOf|oneOf|"null"|session_id"/);
    expect(system[0].text).toContain('- memory/-a-b in the working directory (read-only): About walruses. Read first.');
    expect((await member.list(`${session.path}/resources`)).map(({ name }) => name)).toEqual([
      '-a-b',
      `-A-b-${stores[1].id.slice(-6)}`,
    ]);
    expect(await member.list(`/v1/sessions?memory_store_id=${stores[0].id}`)).toHaveLength(1);
  });

  it("has a message's images as they are and its secrets masked, while a runner is given the model's very words", async () => {
    const [token, data] = [`ghp_${'a1B2c3'.repeat(6)}`, 'QUJD'.repeat(50_000)];
    const command = 'echo \u001b[0m; export PASSWORD=hunter2hunter2';
    const { member, model } = await hostedTeam(world, [bash(command)]);
    const session = await Hosted.create(member);
    await session.send({
      type: 'user.message',
      content: [...text(`Use ${token}`), { type: 'image', source: { type: 'base64', media_type: 'image/png', data } }],
    });

    const call = await session.event('agent.tool_use');
    await (await HandRunner.take(member)).result(call, `It says ${token}`);
    await session.event('agent.message');

    expect(call.input).toEqual({ command });
    expect(model.requests[1]).toContain(data);
    expect(model.requests[1] + (await world.dump())).not.toContain(token);
    expect(JSON.stringify(await member.list('/v1/handoffs'))).not.toContain('hunter2');
  });
});

describe('a provider that refuses', () => {
  it.each([
    [401, 1, 'model_key_refused'],
    [400, 1, 'model_request_refused'],
    [307, 1, 'model_request_refused'],
    [429, 5, 'model_rate_limited'],
    [500, 5, 'model_unreachable'],
  ])('with %i is asked %i times, and none of its words are passed on', async (status, tries, code) => {
    const { member, model } = await hostedTeam(world, [
      { status, message: 'narwhal', headers: { ...AT_ONCE, location: '/v1/messages' } },
    ]);
    const session = await Hosted.start(member);

    expect(await session.idle()).toEqual({ type: 'retries_exhausted' });
    expect([model.calls.length, (await session.event('session.error')).error.code]).toEqual([tries, code]);
    expect(JSON.stringify(await session.events()) + world.logs.join('')).not.toContain('narwhal');
  });

  it('is waited for as long as it asks, with the session rescheduling', async () => {
    const { member, model } = await hostedTeam(world, [{ status: 429, times: 1, headers: { 'retry-after': '50' } }]);
    const session = await Hosted.start(member);
    await session.event('session.status_rescheduled');

    await world.pass(20_000, member);
    expect([(await member.list('/v1/sessions?statuses[]=rescheduling')).length, model.calls.length]).toEqual([1, 1]);
    world.clock.advance(MINUTE);

    expect(await session.idle()).toEqual({ type: 'end_turn' });
  });
});

it('checks the revision again before each call, and neither uses nor repeats a value that would run a command', async () => {
  const { member, model } = await hostedTeam(world);
  const session = await Hosted.create(member);
  await world.sql(
    `UPDATE workspace_revisions SET descriptor = jsonb_set(descriptor::jsonb, '{embedding}', '{"id": "!cat walrus"}') WHERE tenant_id = $1`,
    member.about.tenantId,
  );

  await session.turn('Go.');

  expect([(await session.event('session.error')).error.code, model.calls]).toEqual(['model_unavailable', []]);
  expect(JSON.stringify(await session.events()) + world.logs.join('')).not.toContain('cat walrus');
});

it.each([
  ['text', { say: 'x'.repeat(LIMITS.replyText + 1) }],
  ['calls', { calls: Array.from({ length: LIMITS.replyCalls + 1 }, () => bash()) }],
])('stores nothing of a reply that is over the limit on %s, and does not ask again', async (_, reply) => {
  const { member, model } = await hostedTeam(world, [reply]);
  const session = await Hosted.start(member);

  expect([(await session.event('session.error')).error.code, model.calls.length]).toEqual(['model_reply_too_long', 1]);
  expect((await session.types()).filter((type) => type.startsWith('agent.'))).toEqual([]);
});

it('asks again at once, and only once, when the provider hangs up before it answers', async () => {
  const hangUp = { hangUp: true as const };
  const { member, model } = await hostedTeam(world, [hangUp, { say: 'One.' }, hangUp, hangUp, heldStep().step]);
  const session = await Hosted.start(member);
  await session.idle();
  await session.say('Again.');

  const { seq } = await session.event('session.status_rescheduled');

  expect(seq).toBeGreaterThan((await session.event('user.message', 2)).seq);
  expect(model.calls.length).toBeGreaterThanOrEqual(4);
  await session.post('close');
});

describe('during a model call', () => {
  it('an interrupt hangs up, and a reply that comes all the same is dropped', async () => {
    const held = heldStep();
    const { member, model } = await hostedTeam(world, [held.step, { say: 'Next.' }]);
    const session = await Hosted.start(member);
    await held.reached;
    expect(await member.list('/v1/sessions?statuses[]=running')).toHaveLength(1);

    await session.send({ type: 'user.interrupt' });
    await until('the worker has hung up', () => model.calls[0].left);
    held.answer();
    await session.turn('Something else.');

    expect(await session.events('types[]=agent.message')).toMatchObject([{ content: text('Next.') }]);
  });

  it('a message is answered by the next step, once however often it is sent with one key', async () => {
    const held = heldStep();
    const { member, model } = await hostedTeam(world, [held.step]);
    const session = await Hosted.start(member);
    await held.reached;

    const message = { type: 'user.message', content: 'Also this.', key: 'k' };
    expect(await session.send(message)).toEqual(await session.send(message));
    held.answer({ say: 'First.' });
    await session.idle();

    expect(model.requests[1]).toMatch(/Go\..*First\..*Also this\./);
    expect(await session.types()).toEqual([
      'user.message',
      'session.status_running',
      'user.message',
      'agent.message',
      'agent.message',
      'session.status_idle',
    ]);
  });
});

describe('the tools', () => {
  const MIXED = [
    { use: 'read', input: { file_path: 'a' } },
    bash(),
    { use: 'weather', input: {} },
    { use: 'write_memory', input: { path: '/a.md', content: 'a' } },
    { use: 'list_memories', input: {} },
    { use: 'update_plan', input: { plan: [] } },
  ];

  it.each([
    ['allow-all', 'always_allow', 'allow allow allow allow allow allow'],
    ['allow-all', 'auto', 'allow ask allow allow allow allow'],
    ['read-only', 'always_allow', 'allow deny deny deny allow allow'],
    ['read-only', 'always_ask', 'ask deny deny deny allow allow'],
    ['always-ask', 'always_allow', 'ask ask ask ask ask allow'],
    ['deny-all', 'always_allow', 'deny deny deny deny deny allow'],
  ])('under %s and the policy %s are judged by the server: %s', async (approval_mode, type, expected) => {
    const { member } = await hostedTeam(world, [{ calls: MIXED }], { approval_mode });
    const agent = await agentWith(member, [
      { type: 'agent_toolset_20260401', default_config: { permission_policy: { type } } },
      WEATHER,
    ]);
    const session = await Hosted.start(member, 'Go.', { agent });
    await session.idle();

    const judged = (await session.events()).flatMap((event) => event.evaluated_permission ?? []);
    expect(judged.join(' ')).toBe(expected);
    expect((await resultsOf(session)).filter(({ is_error }) => is_error)).toHaveLength(
      judged.filter((one) => one === 'deny').length,
    );
    expect(await world.sql('SELECT FROM memories WHERE tenant_id = $1', member.about.tenantId)).toHaveLength(
      judged[3] === 'allow' ? 1 : 0,
    );
  });

  it('take no result before a confirmation, which no runner can give', async () => {
    const { member } = await hostedTeam(world, [{ calls: [bash(), MIXED[3]] }]);
    const session = await Hosted.start(member, 'Go.', { approval_mode: 'always-ask' });
    const runner = await HandRunner.take(member);
    const {
      event_ids: [id, writeId],
    } = await session.idle();
    const confirm = (tool_use_id) => ({ type: 'user.tool_confirmation', tool_use_id, result: 'allow' });

    expect((await runner.result({ id })).status).toBe(400);
    for (const event of [confirm(id), { type: 'user.message', content: 'Yes.' }]) {
      expect((await runner.request('POST', `${session.path}/events`, { events: [event] })).status).toBe(403);
    }
    expect((await runner.request('POST', session.path, { approval_mode: 'allow-all' })).status).toBe(403);
    await session.send(confirm(id), confirm(writeId));

    expect((await session.event('agent.mcp_tool_result')).is_error).toBe(false);
    expect((await session.get()).waiting_for).toEqual([{ event_id: id, needs: 'result' }]);
    expect((await runner.result({ id: writeId })).status).toBe(400);
    expect((await runner.result({ id })).status).toBe(200);
  });

  it("include an agent's own, whose result is stored once however often it is sent", async () => {
    const { member, model } = await hostedTeam(world, [{ use: 'weather', input: { city: 'Oslo' } }]);
    const session = await Hosted.start(member, 'Go.', { agent: await agentWith(member, [WEATHER]) });
    const call = await session.event('agent.custom_tool_use');
    const result = (words) => ({ type: 'user.custom_tool_result', custom_tool_use_id: call.id, content: text(words) });

    expect(await session.send(result('Sleet.'))).toEqual(await session.send(result('Sun.')));

    await session.event('agent.message');
    expect(model.requests[1]).toContain('Sleet.');
    expect(model.calls[0].body.tools.map(({ name }) => name)).not.toContain('bash');
    expect((await session.try('events', { events: [{ ...result(''), custom_tool_use_id: 'sevt_x' }] })).status).toBe(
      400,
    );
  });

  it('let the agent ask the person and wait for days, and a message will do for an answer', async () => {
    const { member, model } = await hostedTeam(world, [{ use: 'ask_user', input: { question: 'Which colour?' } }]);
    const session = await Hosted.start(member);
    const runner = await HandRunner.take(member);
    await session.idle();

    await world.pass(2 * DAY, member);
    expect(await session.get()).toMatchObject({ state: 'open', waiting_for: [{ needs: 'answer' }] });
    expect((await member.list('/v1/handoffs'))[0].open_questions).toEqual(['Which colour?']);
    expect((await runner.beat()).lease_extended).toBe(false);
    await session.turn('Blue.');

    expect(model.requests[1]).toMatch(/Which colour\?.*replied with a message.*Blue\./);
  });

  it('of the server act as the session, and do no more than the key that spoke to it and its read-only stores allow', async () => {
    const write = (path) => ({ use: 'write_memory', input: { path, content: 'a', shared: true } });
    const { member } = await hostedTeam(world, [
      write('/a.md'),
      { say: 'One.' },
      write('/b.md'),
      { say: 'Two.' },
      write('/c.md'),
    ]);
    const session = await Hosted.start(member);
    await session.idle();
    const store = (await member.list('/v1/memory_stores')).find(({ kind }) => kind === 'workspace').id;
    const narrow = new Caller(world.url, (await member.post('/v1/keys', { scopes: ['session.use'] })).key);

    await narrow.post(`${session.path}/events`, { events: [{ type: 'user.message', content: 'Again.' }] });
    await session.idle();
    await (
      await Hosted.start(member, 'Go.', {
        resources: [{ type: 'memory_store', memory_store_id: store, access: 'read_only' }],
      })
    ).idle();

    expect((await resultsOf(session))[1].content[0].text).toContain('[auth_forbidden]');
    expect(await member.list(`/v1/memory_stores/${store}/memory_versions`)).toMatchObject([
      { path: '/a.md', created_by: { session_id: session.id } },
    ]);
  });
});

describe('the first step', () => {
  it('is briefed with the handoff and a search for the question, and the session leaves a baton for a harness', async () => {
    const plan = [
      { step: 'Fix the total', status: 'completed' },
      { step: 'Add a test', status: 'pending' },
    ];
    const script = [
      {
        calls: [
          { use: 'update_plan', input: { plan } },
          { use: 'write', input: { file_path: 'cart.ts', content: '' } },
        ],
      },
      { say: 'Half done.' },
    ];
    const { member, model } = await hostedTeam(world, script);
    const place = checkout();
    const handoff = await member.post('/v1/handoffs', { summary: 'Finish the cart.', ...place });
    const store = await member.post('/v1/memory_stores', { name: 'elsewhere' });
    await member.post(`/v1/memory_stores/${store.id}/memories`, {
      path: '/rounding.md',
      content: 'Totals are rounded half to even.',
    });

    const session = await Hosted.start(member, 'Why is the total rounded wrongly?', place);
    await (await HandRunner.take(member)).result(await session.event('agent.tool_use'));
    await session.event('agent.message');
    await session.post('close');

    expect(model.requests[0]).toMatch(/Finish the cart\..*half to even.*Why is the total/);
    expect(await member.get(`/v1/handoffs/${handoff.id}`)).toMatchObject({
      state: 'accepted',
      accepted_by_session_id: session.id,
    });
    expect((await Agent.start(member, place)).attachment.handoff).toMatchObject({
      from_session_id: session.id,
      from_harness: 'carryover',
      summary: expect.stringContaining('Half done.'),
      next_steps: expect.arrayContaining([expect.stringContaining('Add a test')]),
      files_touched: ['cart.ts'],
    });
    expect(await member.list(`${session.path}/documents`)).toMatchObject([
      { type: 'question', content: 'Why is the total rounded wrongly?' },
      { type: 'plan', content: '- [x] Fix the total\n- [ ] Add a test' },
      { type: 'outputs', content: 'Half done.\n\nFiles changed:\n- cart.ts' },
      { type: 'handoff', content: expect.stringContaining('Half done.') },
    ]);
  });

  it('gives back a handoff that the model never saw', async () => {
    const { member } = await hostedTeam(world, [{ status: 400 }]);
    const place = checkout();
    const { id } = await member.post('/v1/handoffs', { summary: 'Finish the cart.', ...place });

    const session = await Hosted.start(member, 'Go.', place);
    await session.idle();

    expect((await session.event('carryover.briefed')).handoff_id).toBe(id);
    expect((await member.get(`/v1/handoffs/${id}`)).state).toBe('open');
  });

  it('after a handoff has been accepted for the session tells the model of it', async () => {
    const { member, model } = await hostedTeam(world);
    const session = await Hosted.start(member);
    await session.idle();
    const { id } = await member.post('/v1/handoffs', { summary: 'Feed the walrus.' });

    await member.post(`/v1/handoffs/${id}/accept`, { session_id: session.id });
    await session.turn('What now?');

    expect(model.requests[1]).toContain('Feed the walrus.');
  });
});

it('leaves a baton in which no call that the server has closed counts as having failed', async () => {
  const write = (file_path) => ({ use: 'write', input: { file_path, content: '' } });
  const ask = { use: 'ask_user', input: { question: 'Which colour?' } };
  const calls = [bash('npm test'), write('begun.ts'), bash('make lint'), bash('make docs'), write('unasked.ts'), ask];
  const { member } = await hostedTeam(world, [{ calls }, { status: 400 }], { approval_mode: 'always-ask' });
  const session = await Hosted.start(member, 'Fix the cart.', checkout());
  const [test, begun, lint] = (await session.idle()).event_ids;
  const confirm = (tool_use_id, result) => ({ type: 'user.tool_confirmation', tool_use_id, result });
  await session.send(confirm(test, 'allow'), confirm(begun, 'allow'), confirm(lint, 'deny'));

  await session.post('close');

  const [baton] = await member.list('/v1/handoffs');
  expect(await session.idle()).toEqual({ type: 'end_turn', cut_short: 'closed' });
  expect(baton).toMatchObject({ files_touched: ['begun.ts'], open_questions: ['Which colour?'] });
  expect(baton.summary).toContain('`npm test` was started, and its outcome is unknown');
  expect(baton.summary).not.toMatch(/Failing|make/);
  await session.turn('Now the receipt.');
  expect((await member.list('/v1/handoffs'))[0].summary).toMatch(/without a reply[^`]*$/);
});

describe('a long conversation', () => {
  it('is summarised before it outgrows the model, and keeps its latest turn and its context as they were', async () => {
    const script = [
      { use: 'set_context', input: { key: 'ticket', value: 'T-7' } },
      { say: `old ${'word '.repeat(9000)}`, inputTokens: 33_000 },
    ];
    const { member, model } = await hostedTeam(world, script, { model: { context_window: 48_000 } });
    const session = await Hosted.start(member, 'The first request.');
    await session.idle();

    await member.post(session.path, { context: { owner: 'Support' } });
    await session.turn('The second request.');
    await session.turn('The third request.');

    const [summarising, next, last] = model.calls.slice(2);
    expect([summarising.body.tools, summarising.raw]).toEqual([
      undefined,
      expect.stringMatching(/The first request\..*old word/),
    ]);
    expect(next.raw).toMatch(/replaced by this summary.*ok.*T-7.*The second request\./);
    expect(last.raw).toMatch(/Support.*The second request\..*The third request\./);
    expect(last.raw).not.toMatch(/The first request|old word/);
    expect((await session.events('types[]=agent.message'))[0].content[0].text).toContain('old word');
  });

  it('is summarised when the provider says that it is too long, and fails only if that does not help', async () => {
    const tooLong = { status: 400, message: 'prompt is too long: 201000 tokens' };
    const { member, model } = await hostedTeam(world, [
      { say: 'One.' },
      { ...tooLong, times: 1 },
      { say: 'Two.' },
      tooLong,
    ]);
    const session = await Hosted.start(member);
    await session.idle();

    expect(await session.turn('More.')).toEqual({ type: 'end_turn' });
    expect(model.requests[2]).toMatch(/summary.*More\./);
    expect(await session.turn('Still more.')).toEqual({ type: 'retries_exhausted' });
    expect((await session.event('session.error')).error.code).toBe('conversation_too_long');
  });

  it('is not replaced by what a model says as it refuses to summarise', async () => {
    const tooLong = { status: 400, message: 'prompt is too long', times: 1 };
    const { member, model } = await hostedTeam(world, [{ say: 'One.' }, tooLong]);
    model.sideScript.push({ say: 'I cannot.', refuse: true });
    const session = await Hosted.start(member);
    await session.idle();

    await session.turn('More.');

    expect(await session.types()).not.toContain('agent.thread_context_compacted');
    expect((await session.event('session.error')).error.code).toBe('model_request_refused');
  });
});

describe('a loop that would never end', () => {
  const forEver = Array.from({ length: 20 }, () => ({ use: 'list_projects', input: {} }));

  it.each([
    [{ steps_per_turn: 3 }, 6, 'budget of 3 model calls'],
    [{ tokens_per_session: 300 }, 3, 'session has used its budget'],
    [{ tokens_per_day: 300 }, 3, 'workspace has used its budget'],
  ])('is stopped by the budget %j', async (budget, afterTwoTurns, words) => {
    const { member, model } = await hostedTeam(world, forEver, { budget });
    const session = await Hosted.start(member);

    expect(await session.idle()).toEqual({ type: 'budget_reached', message: expect.stringContaining(words) });
    expect(model.calls).toHaveLength(3);
    await session.turn('Go on.');
    expect(model.calls).toHaveLength(afterTwoTurns);
  });

  it("is stopped by a day's budget that is published while it runs, and may go on the next day", async () => {
    const held = heldStep();
    const { admin, member, model } = await hostedTeam(world, [held.step]);
    const session = await Hosted.start(member);
    await held.reached;

    await publish(admin, { ...catalogOf(model), budget: { tokens_per_day: 1 } });
    held.answer(forEver[0]);

    expect((await session.idle()).type).toBe('budget_reached');
    await world.pass(DAY, member);
    expect((await session.get()).state).toBe('closed');
    expect(await session.turn('Good morning.')).toEqual({ type: 'end_turn' });
  });
});

it('does not call a model at an address that the operator has not allowed', async () => {
  const guarded = await new World({ env: { CARRYOVER_PUBLIC_URL: 'https://carryover.example' } }).start();
  try {
    const { member, model } = await hostedTeam(guarded);
    const session = await Hosted.start(member);

    expect([(await session.event('session.error')).error.code, model.calls]).toEqual(['model_address_refused', []]);
  } finally {
    await guarded.stop();
  }
});
