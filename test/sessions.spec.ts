import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, it } from '@jest/globals';
import { ApiClient } from '#libs/client';
import { LIMITS } from '#libs/contract';
import { Agent, checkout, reply, say, tool } from './support/agent.js';
import { Caller } from './support/caller.js';
import { until } from './support/until.js';
import { HOUR, useWorld, type Member } from './support/world.js';

const world = useWorld();

const textsOf = (events) => events.map((event) => event.content[0].text);
const sdkOf = (member: Member) => new Anthropic({ baseURL: member.url, apiKey: member.key, authToken: null });
const ago = (seconds: number) => new Date(world.clock.now().getTime() - seconds * 1000).toISOString();
const newAgent = async (request = {}) => Agent.start(await world.newMember(), request);
const trySend = (agent: Agent, ...events) => agent.member.request('POST', `${agent.path}/events`, { events });

/** Collects a stream's events in the background. */
async function follow(agent: Agent, { url = world.url, headers = {}, query = {} } = {}) {
  const stop = new AbortController();
  const api = new ApiClient({ url, key: agent.member.key });
  const messages = await api.stream(`${agent.path}/events/stream`, query, { headers, signal: stop.signal });
  const frames = [];
  const ended = (async () => {
    for await (const { id, event, data } of messages)
      frames.push({ frameId: id, frameName: event, ...JSON.parse(data) });
    return frames;
  })();
  const take = async (count: number) => {
    await until(`${count} events have arrived`, () => frames.length >= count);
    stop.abort();
    return ended;
  };
  return { take, ended };
}

describe('attaching', () => {
  it('gives the same session for the same owner, harness and native id, and the first values stay', async () => {
    const agent = await newAgent({ at: ago(3600) });
    const { session, project } = agent.attachment;
    const colleague = await world.newMember({ beside: agent.member });

    expect(session).toMatchObject({
      kind: 'attached',
      state: 'open',
      status: 'idle',
      active: true,
      project_id: project.id,
    });
    expect((await agent.attach({ cwd: '/elsewhere', git: null, at: ago(0) })).session).toMatchObject({
      id: session.id,
      cwd: '/home/dev/shop',
      branch: 'main',
      created_at: agent.request.at,
    });
    expect((await Agent.start(agent.member, { ...agent.request, harness: 'codex' })).id).not.toBe(session.id);
    expect((await Agent.start(colleague, agent.request)).id).not.toBe(session.id);
  });

  it('makes one session of two requests that race before it exists', async () => {
    const member = await world.newMember();
    const gate = await world.holdRow('workspaces', member.about.workspaceId);

    const agents = await gate.race(...[1, 2].map(() => () => Agent.start(member, { external_id: 'twin' })));

    expect(agents[0].id).toBe(agents[1].id);
    expect(await member.list('/v1/sessions')).toHaveLength(1);
  });

  it('makes one project and one store of two first sessions that race', async () => {
    const member = await world.newMember();
    const gate = await world.holdRow('workspaces', member.about.workspaceId);

    const agents = await gate.race(...[1, 2].map(() => () => Agent.start(member)));

    expect(agents[0].attachment.project).toEqual(agents[1].attachment.project);
  });

  it("puts clones and worktrees in one project, without the remote's credentials", async () => {
    const member = await world.newMember();
    const projectOf = async (who: Member, cwd: string, git?) =>
      (await Agent.start(who, { cwd, git })).attachment.project.id;
    const colleague = await world.newMember({ beside: member });

    const cloned = await projectOf(member, '/a/shop', { remote: 'git@git.example:acme/shop.git' });
    expect(await projectOf(colleague, '/b/x', { remote: 'https://ci:Zq81xKp0vv3@git.example/acme/shop' })).toBe(cloned);
    const local = await projectOf(member, '/a/app', { root: '/a/app' });
    expect(await projectOf(member, '/a/fix-12', { root: '/a/fix-12', main_root: '/a/app' })).toBe(local);
    expect(await projectOf(colleague, '/a/app', { root: '/a/app' })).not.toBe(local);
    expect(await world.dump()).not.toContain('Zq81xKp0vv3');
  });

  it('names the field that is wrong', async () => {
    const member = await world.newMember();
    const refusal = async (changes) =>
      (
        await member.request('POST', '/v1/sessions/attach', {
          harness: 'codex',
          external_id: 'x',
          cwd: '/a',
          ...changes,
        })
      ).message;

    expect(await refusal({ harness: 'emacs' })).toMatch(/^harness: .*claude-code/);
    expect(await refusal({ cwd: '/a\0' })).toBe('cwd: must not contain NUL');
    expect(await refusal({ external_id: 'x'.repeat(256) })).toBe(
      'external_id: is longer than the limit of 255 characters',
    );
    expect(await refusal({ owner: 'user_other' })).toContain('"owner"');
  });
});

describe('the briefing', () => {
  const note = (agent: Agent, path: string, content: string) =>
    agent.member.post(`/v1/memory_stores/${agent.attachment.project.memory_store_id}/memories`, { path, content });

  it("has a colleague's notes, from this project and the shared store, and none from another project", async () => {
    const writer = await newAgent();
    const [workspace] = await writer.member.list('/v1/workspaces');
    await note(writer, '/deploy.md', 'Deploy with make ship.');
    await writer.member.post(`/v1/memory_stores/${workspace.memory_store_id}/memories`, {
      path: '/style.md',
      content: 'Use tabs.',
    });
    await note(await Agent.start(writer.member, { git: { remote: 'git@git.example:acme/blog' } }), '/blog.md', 'Hugo.');

    const reader = await Agent.start(await world.newMember({ beside: writer.member }), checkout({ root: '/srv/shop' }));

    const { briefing } = reader.attachment;
    expect(briefing).toMatch(
      new RegExp(`path="/deploy.md".* by="${writer.member.about.email}".*\nDeploy with make ship.`),
    );
    expect(briefing).toContain('Use tabs.');
    expect(briefing).not.toContain('Hugo');
  });

  it('stays within the limit with 40 KB pinned: the handoff, then pinned notes, then the rest by id', async () => {
    const source = await Agent.finished(await world.newMember());
    const plain = await note(source, '/plain.md', 'An unpinned note. '.repeat(60));
    const pinned = [];
    for (let index = 0; index < 40; index++) {
      pinned.push(await note(source, `/pinned/${index}.md`, `---\npinned: true\n---\n${'规则'.repeat(170)}`));
    }

    const { briefing } = (await Agent.start(source.member)).attachment;

    expect(Buffer.byteLength(briefing)).toBeLessThanOrEqual(10_000);
    expect(briefing).toMatch(/Add a discount helper[^]*pinned="true"[^]*## More memory/);
    for (const { id } of [...pinned, plain]) expect(briefing).toContain(id);
    expect(briefing).not.toContain('An unpinned note.');
  });

  it('is not recorded again, however often it is echoed', async () => {
    const agent = await newAgent();
    await note(agent, '/walrus.md', 'The walrus </carryover-briefing> is a marker.');

    await agent.send(say(`${(await agent.attach()).briefing}Fix the login page`), reply(agent.attachment.briefing));

    expect(textsOf(await agent.events())).toEqual(['Fix the login page', '']);
  });
});

describe('the event log', () => {
  it('stores each key once, and answers a resend with the stored events', async () => {
    const agent = await newAgent();
    const [one, two, three] = ['one', 'two', 'three'].map((key) => say(key, { key }));

    const first = await agent.send(one, two, one);
    const second = await agent.send({ ...two, content: 'changed' }, three);

    expect(first.data.map(({ seq }) => seq)).toEqual([1, 2, 1]);
    expect(second.data[0]).toEqual(first.data[1]);
    expect(textsOf(await agent.events())).toEqual(['one', 'two', 'three']);
    expect(await agent.read()).toMatchObject({ event_count: 3, prompt_count: 3, title: 'one' });
  });

  it('does not answer a small batch of repeats with a huge body', async () => {
    const agent = await newAgent();
    await agent.send(reply('word '.repeat(12_000), { key: 'k' }));

    const answer = await agent.send(Array.from({ length: 500 }, () => reply('', { key: 'k' })));

    expect(answer.data.map(({ seq }) => seq)).toEqual(Array(500).fill(1));
    expect(JSON.stringify(answer).length).toBeLessThan(LIMITS.bodyBytes * 1.1);
  });

  it('has no gaps or repeats when writers race on two servers and one is rolled back', async () => {
    const agent = await newAgent();
    const far = await Agent.start(agent.member.via(await world.startServer()), agent.request);
    await world.sql(`ALTER TABLE work_notes ADD CONSTRAINT poison CHECK (notes NOT LIKE '%poison%')`);

    const gate = await world.holdLock(agent.member, 'session', agent.id);
    const answers = await gate.race(
      () => trySend(agent, say('a', { key: 'a' }), say('b', { key: 'b' })),
      () => trySend(far, say('poison')),
      () => trySend(far, say('b', { key: 'b' }), say('c', { key: 'c' })),
    );

    expect(answers.map(({ status }) => status)).toEqual([200, 500, 200]);
    expect((await agent.events()).map(({ seq, key }) => `${seq}${key}`)).toEqual(['1a', '2b', '3c']);
  });

  it("keeps an event's own time, but never one in the future", async () => {
    const agent = await newAgent();
    const yesterday = ago(86_400);

    const { data } = await agent.send(
      say('old', { processed_at: yesterday }),
      say('early', { processed_at: ago(-999) }),
    );

    expect(data[0].processed_at).toBe(yesterday);
    expect(Date.parse(data[1].processed_at)).toBeLessThanOrEqual(Date.parse(data[1].received_at));
  });

  it("gives a result the id of its call's event, also from an earlier batch", async () => {
    const agent = await newAgent();
    const [call, result] = tool('Bash', { command: 'ls' });

    const sent = [await agent.send(call), await agent.send(result)];

    expect(sent[1].data[0].tool_use_id).toBe(sent[0].data[0].id);
  });

  it('cleans NUL, lone surrogates and terminal codes, and stores all ten events', async () => {
    const agent = await newAgent();
    const events = [
      ...tool('Bash', { 'a\0b': 1 }, 'a\0b'),
      reply('\ud83d and \x1b]0;x\x07\x1b[31mred', { key: 'k\0' }),
      ...Array.from({ length: 7 }, (_, index) => reply(`line ${index}`)),
    ];

    expect((await agent.send(events)).rejected).toEqual([]);

    const stored = await agent.events();
    expect(stored).toHaveLength(10);
    expect([stored[0].input, ...textsOf(stored.slice(1, 3))]).toEqual([{ ab: 1 }, 'ab', '\ufffd and red']);
  });

  it('stores the good events of a batch, and names what is wrong with each bad one', async () => {
    const agent = await newAgent();
    const nested = JSON.parse('{"a":'.repeat(40) + '1' + '}'.repeat(40));
    const wide = Object.fromEntries(Array.from({ length: 10 }, (_, index) => [index, 'word '.repeat(10_000)]));

    const { data, rejected } = await agent.send(
      say('before'),
      null,
      { type: 'session.status_terminated' },
      { type: 'agent.message', content: 7 },
      { type: 'agent.tool_use', name: 'x', input: nested },
      { type: 'agent.tool_use', name: 'x', input: wide },
      say('bad time', { processed_at: 'yesterday' }),
      say('long key', { key: 'k'.repeat(300) }),
      { type: 'agent.something_new', seq: 99, id: 'mine', detail: 1 },
      { type: 'agent.tool_use', name: 'x', input: { numbers: Array(11_000).fill(-1.2345678901234567e-100) } },
    );

    expect(data).toMatchObject([
      { seq: 1 },
      { seq: 2, id: expect.stringMatching(/^sevt_/), external_id: 'mine', detail: 1 },
    ]);
    expect(rejected.map(({ index, message }) => `${index} ${message}`)).toEqual([
      '1 must be an object',
      expect.stringMatching(/^2 type: is not a type that an attached session takes/),
      expect.stringMatching(/^3 content: /),
      '4 The event is over the limit of 32 levels of nesting.',
      '5 The event is over the limit of 262144 bytes.',
      expect.stringMatching(/^6 processed_at: must be an RFC 3339 time/),
      '7 key: is longer than the limit of 255 characters',
      '9 The event is over the limit of 262144 bytes.',
    ]);
    expect(await trySend(agent, 'text')).toMatchObject({ status: 400, message: 'events.0: must be an object' });
  });

  it('refuses a batch over the limit whole', async () => {
    const agent = await newAgent();

    const answer = await trySend(agent, ...Array.from({ length: LIMITS.eventsPerBatch + 1 }, () => say('x')));

    expect(answer).toMatchObject({ status: 400, message: 'events: has more than the limit of 500 items' });
    expect(await agent.events()).toEqual([]);
  });

  it('keeps the head and tail of 5 MB of output, marks the cut, and hands on the last line', async () => {
    const agent = await newAgent();
    const output = `${Array.from({ length: 450_000 }, (_, index) => `token${index}`).join('\n')}\nError: the last line`;

    const { data } = await agent.send(say('Build it'), tool('Bash', { command: 'make' }, output, true));

    expect(data[2].content[0].text).toMatch(/^token0\n[^]*characters cut[^]*Error: the last line$/);
    expect(data[2].content[0].text.length).toBeLessThanOrEqual(LIMITS.eventText);
    expect((await agent.baton()).summary).toContain('Error: the last line');
  });

  it('lets no secret reach the database or a log, through a prompt, a title, a tool or a subagent', async () => {
    const agent = await newAgent();
    const secret = `ghp_${'Zq81xKp0vv3T'.repeat(3)}`;

    await agent.send(
      say(`export PAY_TOKEN=${secret}`, { key: secret }),
      say('A second key that looks like one', { key: `${secret.slice(0, -1)}X` }),
      tool(
        'Bash',
        { command: `curl -H 'Authorization: Bearer ${secret}'`, env: { db_password: 'fake-pw-1' } },
        secret,
        true,
      ),
      reply(`Found ${secret}`, { subagent_id: 'a1' }),
    );
    await agent.member.post(agent.path, { title: `About ${secret}`, metadata: { note: secret } });

    expect(await agent.events()).toHaveLength(5);
    expect((await world.dump()) + world.logs.join('')).not.toMatch(/Zq81xKp0vv3T|fake-pw-1/);
  });

  it('lists by page, order, type and position, with our own events only on request', async () => {
    const agent = await newAgent();
    await agent.turn('first');
    await agent.turn('second');
    const seqs = async (query: string) => (await agent.events(query)).map(({ seq }) => seq);

    expect(await seqs('limit=1')).toEqual([1, 2, 4, 5]);
    expect(await seqs('limit=3&order=desc&include_extensions=true')).toEqual([6, 5, 4, 3, 2, 1]);
    expect(await seqs('types[]=agent.message&types[]=carryover.turn_ended&after=2')).toEqual([3, 5, 6]);
    expect((await agent.member.request('GET', `${agent.path}/events?page=junk`)).status).toBe(400);
  });

  it('cuts a page short where its events are large, and loses none', async () => {
    const agent = await newAgent();
    const big = {
      type: 'agent.thinking',
      content: Array.from({ length: 4 }, () => ({ type: 'text', text: 'word '.repeat(12_000) })),
    };
    for (let batch = 0; batch < 2; batch++) await agent.send(Array.from({ length: 20 }, () => big));

    expect((await agent.member.get(`${agent.path}/events?limit=1000`)).data.length).toBeLessThan(40);
    expect(await agent.events('limit=1000')).toHaveLength(40);
  });
});

describe('the stream', () => {
  it('carries, from now on, what another server stores, exactly as the list has it', async () => {
    const agent = await newAgent();
    await agent.send(say('before'));
    const stream = await follow(agent, await world.startServer());

    await agent.turn('after');
    await agent.send(say('last'));

    const listed = (await agent.events()).slice(1);
    expect(await stream.take(3)).toEqual(
      listed.map((event) => ({ ...event, frameId: event.id, frameName: event.type })),
    );
  });

  it('resumes from Last-Event-ID with no gap and no repeat, over many pages', async () => {
    const agent = await newAgent();
    const { data } = await agent.send(Array.from({ length: 450 }, (_, index) => reply(String(index))));

    const stream = await follow(agent, { headers: { 'last-event-id': data[9].id } });
    await agent.send(reply('450'));

    expect(textsOf(await stream.take(441))).toEqual(Array.from({ length: 441 }, (_, index) => String(index + 10)));
  });

  it("refuses a position that is not in this session's log", async () => {
    const agent = await newAgent();
    const other = (await (await Agent.working(agent.member)).events())[0];

    for (const id of [other.id, '7', 'junk']) {
      expect(
        (await agent.member.request('GET', `${agent.path}/events/stream`, undefined, { 'last-event-id': id })).status,
      ).toBe(400);
    }
  });

  it('catches up on what it missed while its connection for hints was cut', async () => {
    const agent = await newAgent();
    const stream = await follow(agent);
    await world.sql(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
                      WHERE datname = current_database() AND query ~ '^(LISTEN carryover|SELECT pg_notify)'`);

    await agent.send(say('unannounced'));

    expect(textsOf(await stream.take(1))).toEqual(['unannounced']);
  });

  it('ends, with nothing more sent, once its key is revoked', async () => {
    const agent = await newAgent();
    const { tenant, email, keyId } = agent.member.about;
    const stream = await follow(agent);
    const { key } = await world.admin.createKey({ tenant, user: email });

    await world.admin.revokeKey(tenant, keyId);
    await new Caller(world.url, key).post(`${agent.path}/events`, { events: [say('after')] });

    expect(await stream.ended).toEqual([]);
  });

  it('ends when the session is deleted, archived, or the server stops', async () => {
    const member = await world.newMember();
    const server = await world.startServer();
    const [deleted, archived, running] = [
      await Agent.start(member),
      await Agent.start(member),
      await Agent.start(member),
    ];
    const streams = [await follow(deleted), await follow(archived), await follow(running, server)];

    await member.delete(deleted.path);
    await member.post(`${archived.path}/archive`);
    await server.close();

    expect(await Promise.all(streams.map(({ ended }) => ended))).toMatchObject([[{ type: 'session.deleted' }], [], []]);
  });
});

describe('the lifecycle', () => {
  it('closes and resumes, saying whether the session was already active', async () => {
    const agent = await newAgent();
    const resume = () => agent.member.post(`${agent.path}/resume`);

    expect(await resume()).toEqual({ id: agent.id, already_active: true });
    expect(await agent.close()).toMatchObject({
      state: 'closed',
      status: 'idle',
      active: false,
      closed_at: expect.any(String),
    });
    expect((await agent.attach({ claim: false })).session.state).toBe('closed');
    expect((await resume()).already_active).toBe(false);
    expect(await agent.read()).toMatchObject({ state: 'open', active: true, closed_at: null });
  });

  it.each(['finalize', 'archive'])('is read-only after %s', async (action) => {
    const agent = await Agent.working(await world.newMember());

    expect((await agent.member.post(`${agent.path}/${action}`)).status).toBe('terminated');

    const refusals = [
      await trySend(agent, say('more')),
      await agent.member.request('POST', `${agent.path}/resume`),
      await agent.member.request('POST', '/v1/sessions/attach', { ...agent.request, claim: true }),
    ];
    for (const { status, code, headers } of refusals) {
      expect([status, code, headers.get('x-should-retry')]).toEqual([409, 'session_read_only', 'false']);
    }
    expect(await agent.events()).toHaveLength(2);
    const unarchived = await agent.member.post(`${agent.path}/unarchive`);
    expect(unarchived.status).toBe(action === 'archive' ? 'idle' : 'terminated');
  });

  it('ignores a replayed close from before the latest resume', async () => {
    const agent = await newAgent({ at: ago(60) });
    await agent.attach({ at: ago(10) });

    expect((await agent.close({ at: ago(30) })).state).toBe('open');
    expect((await agent.close({ at: ago(5) })).state).toBe('closed');
  });

  it('wakes a session that the worker took for quiet, and watches it again', async () => {
    const agent = await Agent.working(await world.newMember());
    await world.pass(3 * HOUR, agent.member);
    expect((await agent.read()).state).toBe('closed');

    await agent.send(reply('The build has finished at last.'));
    expect((await agent.read()).state).toBe('open');

    await world.pass(3 * HOUR, agent.member);
    expect((await agent.read()).state).toBe('closed');
  });

  it.each([
    [['close', 'resume'], 'open'],
    [['resume', 'close'], 'closed'],
    [['finalize', 'resume'], 'finalized'],
  ])('takes %j in turn when they race', async (actions, state) => {
    const agent = await newAgent();

    const gate = await world.holdLock(agent.member, 'session', agent.id);
    await gate.race(...actions.map((action) => () => agent.member.request('POST', `${agent.path}/${action}`)));

    expect((await agent.read()).state).toBe(state);
  });

  it('deletes every trace, and nothing that was waiting behind the delete brings it back', async () => {
    const agent = await Agent.working(await world.newMember(), 'The marker is xylophone', {
      external_id: 'native-xylophone',
    });
    const { member, path } = agent;
    const written = await member.post('/v1/handoffs', { summary: 'On purpose', from_session_id: agent.id });
    await agent.accept(await member.post('/v1/handoffs', { summary: 'Taken earlier' }));

    const gate = await world.holdLock(member, 'session', agent.id);
    const answers = await gate.race(
      () => member.request('DELETE', path),
      () => trySend(agent, say('A late xylophone')),
      () => member.request('POST', `${path}/resume`),
      () => member.request('POST', '/v1/sessions/attach', agent.request),
      () => member.request('DELETE', path),
    );

    expect(answers[0].body).toEqual({ id: agent.id, type: 'session_deleted' });
    expect(answers.slice(1).map(({ code }) => code)).toEqual([
      'not_found',
      'not_found',
      'session_deleted',
      'not_found',
    ]);
    expect(await world.dump()).not.toContain('xylophone');
    expect(await member.get(`/v1/handoffs/${written.id}`)).toMatchObject({ state: 'open', from_session_id: null });
  });
});

describe('lists', () => {
  it('are newest first by creation, whatever was active last, and say which are active', async () => {
    const member = await world.newMember();
    const old = await Agent.start(member, { at: ago(500) });
    const twins = [await Agent.start(member, { at: ago(100) })];
    twins.push(await Agent.start(member, { at: twins[0].request.at }));
    await Promise.all(twins.map((twin) => twin.close()));
    await old.turn('Most recently active');

    const listed = await member.list('/v1/sessions?limit=1');

    expect(listed.map(({ id }) => id)).toEqual([
      ...twins
        .map(({ id }) => id)
        .toSorted()
        .toReversed(),
      old.id,
    ]);
    expect(listed.map(({ active }) => active)).toEqual([false, false, true]);
    expect(await member.list('/v1/sessions?limit=2&order=asc')).toEqual(listed.toReversed());
  });

  it('take the title from the first prompt until it is renamed', async () => {
    const agent = await Agent.working(await world.newMember(), '\n# Fix the  login page\nIt hangs.');
    await agent.turn('Second prompt');
    const titleAfter = async (body) => (await agent.member.post(agent.path, body)).title;

    expect(await titleAfter({ group: 'auth' })).toBe('Fix the login page');
    expect(await titleAfter({ title: 'Login' })).toBe('Login');
    await agent.turn('Third prompt');
    expect(await agent.read()).toMatchObject({ title: 'Login', group: 'auth' });
    expect(await titleAfter({ title: null })).toBe('Fix the login page');
  });

  it('filter by group, harness, state, archive and the start of an id, taken literally', async () => {
    const member = await world.newMember();
    const [grouped, codex, archived] = [
      await Agent.start(member),
      await Agent.start(member, { harness: 'codex', external_id: 'native_7' }),
      await Agent.start(member),
    ];
    await member.post(grouped.path, { group: 'auth' });
    await codex.close();
    await member.post(`${archived.path}/archive`);
    const ids = async (query: string) => (await member.list(`/v1/sessions?${query}`)).map(({ id }) => id);

    expect(await ids('')).toEqual([codex.id, grouped.id]);
    expect(await ids('group=auth')).toEqual([grouped.id]);
    for (const query of ['harness=codex', 'state=closed', 'id_prefix=native_', `id_prefix=${codex.id.slice(5, 13)}`]) {
      expect(await ids(query)).toEqual([codex.id]);
    }
    expect(await ids('include_archived=true&statuses[]=terminated')).toEqual([archived.id]);
    expect([await ids('statuses[]=running'), await ids('id_prefix=%25')]).toEqual([[], []]);
  });
});

describe('the official SDK', () => {
  it('lists, reads, renames, sends, streams, archives and deletes an attached session', async () => {
    const agent = await newAgent();
    const { sessions } = sdkOf(agent.member).beta;

    const stream = await sessions.events.stream(agent.id);
    await sessions.events.send(agent.id, {
      events: [{ type: 'user.message', content: [{ type: 'text', text: 'Hello' }] }],
    });
    await sessions.update(agent.id, { metadata: { ticket: '12' } });
    expect((await sessions.list()).data).toMatchObject([{ id: agent.id, title: 'Hello', metadata: { ticket: '12' } }]);
    expect((await sessions.archive(agent.id)).status).toBe('terminated');

    const streamed = [];
    for await (const event of stream) streamed.push(event);
    expect(textsOf(streamed)).toEqual(['Hello']);
    expect((await sessions.events.list(agent.id, { types: ['user.message'] })).data).toEqual(streamed);
    await sessions.delete(agent.id);
    await expect(sessions.retrieve(agent.id)).rejects.toBeInstanceOf(Anthropic.NotFoundError);
  });

  it('is told by name what is not served', async () => {
    const { beta } = sdkOf(await world.newMember());

    await expect(beta.sessions.threads.list('sesn_x')).rejects.toThrow("does not support a session's threads");
    await expect(beta.vaults.retrieve('vlt_x')).rejects.toThrow('does not support vaults');
    expect((await new Caller(world.url).request('POST', '/v1/sessions', {})).status).toBe(401);
    await expect(beta.skills.list()).rejects.toThrow('does not support skills');
  });
});
