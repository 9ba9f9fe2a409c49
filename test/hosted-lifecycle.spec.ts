// The life of a hosted session, across two API processes and two worker processes.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { readMessages } from '../libs/client/src/sse.js';
import { Caller } from './support/caller.js';
import { catalogOf, HandRunner, Hosted, hostedTeam, text } from './support/hosted.js';
import { heldStep, type Script } from './support/scripted-model.js';
import { publish } from './support/team.js';
import { until } from './support/until.js';
import { useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });
let [one, two, workers] = [undefined, undefined, []];

beforeAll(async () => {
  workers = [world.startWorkerProcess(), world.startWorkerProcess()];
  [one, two] = await Promise.all([world.startProcess(), world.startProcess()]);
});
afterAll(() => Promise.all([one, two, ...workers].map((process) => process?.close())));

const BASH = { use: 'bash', input: { command: 'true' } };

/** Its member calls the first API process. */
async function team(script: Script = [], fields = {}) {
  const made = await hostedTeam(world, script, fields);
  return { ...made, member: made.member.via(one) };
}

/** A session that has had one turn. */
async function used(member: Member, fields = {}) {
  const session = await Hosted.start(member, 'Go.', fields);
  await session.idle();
  return session;
}

const gateOf = (session: Hosted) => world.holdLock(session.member, 'session', session.id);
const statesOf = (...sessions: Hosted[]) => Promise.all(sessions.map(async (session) => (await session.get()).state));
const runtimesOf = async (session: Hosted) =>
  (await session.events('types[]=carryover.session_opened&types[]=carryover.session_ended')).map(({ type }) =>
    type.slice(18),
  );
const currentWork = (session: Hosted) =>
  world.sql('SELECT FROM work_items WHERE session_id = $1 AND is_current', session.id);

/** The types that a stream on the second process gives, until one of them is `last`. */
async function follow(session: Hosted, last: string) {
  const response = await fetch(`${two.url}${session.path}/events/stream`, {
    headers: { 'x-api-key': session.member.key },
  });
  const read = async () => {
    const seen = [];
    for await (const { data } of readMessages(response.body.pipeThrough(new TextDecoderStream()))) {
      if (seen.push(JSON.parse(data)) && seen.at(-1).type === last) break;
    }
    return seen;
  };
  return { events: read() };
}

/** Makes a statement fail for as long as `work` runs. */
async function withConstraint<Result>(table: string, check: string, work: () => Promise<Result>) {
  await world.sql(`ALTER TABLE ${table} ADD CONSTRAINT broken CHECK (${check}) NOT VALID`);
  return work().finally(() => world.sql(`ALTER TABLE ${table} DROP CONSTRAINT broken`));
}

async function probe() {
  const service = { status: 200, calls: 0 };
  const server = createServer((_, response) => response.writeHead(++service.calls && service.status).end()).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const breakDown = async () => {
    Object.assign(service, { status: 500, calls: 0 });
    await world.sql('DELETE FROM probe_results');
  };
  return {
    service,
    breakDown,
    requires: [{ name: 'shop', type: 'http', url: `http://127.0.0.1:${server.address().port}` }],
  };
}

describe('starting', () => {
  it('a session that cannot be stored is a 503, and nothing runs', async () => {
    const { member, model } = await team();
    const body = { initial_events: [{ type: 'user.message', content: 'Go.' }] };

    const reply = await withConstraint('sessions', `tenant_id <> '${member.about.tenantId}'`, () =>
      member.request('POST', '/v1/sessions', body),
    );

    expect([reply.status, reply.text.includes('broken')]).toEqual([503, false]);
    expect(
      await world.sql(
        `SELECT FROM work_items WHERE tenant_id = $1 UNION ALL SELECT FROM outbox WHERE tenant_id = $1 AND kind LIKE 'session.%'`,
        member.about.tenantId,
      ),
    ).toEqual([]);
    expect(model.calls).toEqual([]);
  });

  it("answers before retrieval has finished, and the model is called only after it, on the session's own revision", async () => {
    const { admin, member, model } = await team();
    const store = await member.post('/v1/memory_stores', { name: 'notes' });
    await member.post(`/v1/memory_stores/${store.id}/memories`, { path: '/a.md', content: 'Walruses eat clams.' });
    const gate = await world.hold('LOCK TABLE search_postings');

    const session = await Hosted.start(member, 'What do walruses eat?');
    const stream = await follow(session, 'session.status_idle');
    await gate.untilBlocked(1);
    await publish(admin, catalogOf({ url: 'http://127.0.0.1:1' }));
    expect(model.calls).toEqual([]);
    await gate.release();

    expect((await stream.events).map(({ type }) => type)).toContain('agent.message');
    expect(model.requests[0]).toContain('eat clams');
  });

  it('that fails marks the session failed once, with one fixed message that says to resume it', async () => {
    const { member, model } = await team();
    const session = await Hosted.create(member);
    const stream = await follow(session, 'session.status_idle');

    await withConstraint('session_events', `type <> 'carryover.briefed'`, () => session.turn('Go.'));

    expect((await stream.events).filter(({ error }) => error).map(({ error }) => error.message)).toEqual([
      'The session could not be started. To try again, resume the session.',
    ]);
    expect([await statesOf(session), await runtimesOf(session), model.calls]).toEqual([['failed'], ['ended'], []]);
    expect(await session.via(two).post('resume')).toMatchObject({ already_active: false });
    expect(await session.idle()).toEqual({ type: 'end_turn' });
  });
});

describe('a limit on runtimes', () => {
  it("stops the member's oldest, by create and by resume, and nobody else's", async () => {
    const { admin, member } = await team([], { max_live_runtimes: 2 });
    const others = await Hosted.create(admin);
    const [a, b, c] = [await Hosted.create(member), await Hosted.create(member.via(two)), await Hosted.create(member)];
    expect(await statesOf(a, b, c)).toEqual(['closed', 'open', 'open']);

    await a.via(two).post('resume');
    await c.post('resume');

    expect(await statesOf(a, b, c, others)).toEqual(['open', 'closed', 'open', 'open']);
  });

  it('of one holds when two processes start sessions at once', async () => {
    const { member } = await team([], { max_live_runtimes: 1 });
    const gate = await world.holdLock(member, 'liveRuntimes', member.about.id);

    const sessions = await gate.race(
      () => Hosted.create(member),
      () => Hosted.create(member.via(two)),
    );

    expect(await statesOf(...sessions)).toEqual(['closed', 'open']);
  });
});

describe('resuming', () => {
  it('leaves alone a runtime that runs or waits for an answer, and replaces an idle one', async () => {
    const held = heldStep();
    const { member } = await team([held.step]);
    const session = await Hosted.start(member);
    const runner = await HandRunner.take(member);
    const resume = async () => (await session.via(two).post('resume')).already_active;
    await held.reached;

    const whileRunning = await resume();
    held.answer({ use: 'ask_user', input: { question: 'Well?' } });
    await session.idle();
    expect([whileRunning, await resume(), (await runner.beat()).state]).toEqual([true, true, 'active']);
    await session.turn('Yes.');

    expect([await resume(), (await runner.beat()).state]).toEqual([false, 'stopping']);
  });

  it.each(['finalize', 'archive'])(
    'is refused after %s, before the revision or readiness is looked at',
    async (action) => {
      const { service, breakDown, requires } = await probe();
      const session = await Hosted.create((await team([], { requires })).member);
      await session.post(action);
      await breakDown();
      await world.sql(`UPDATE sessions SET revision_id = 'wsrev_pruned' WHERE id = $1`, session.id);

      expect([(await session.via(two).try('resume')).code, service.calls]).toEqual(['session_read_only', 0]);
      expect((await session.try('events', { events: [{ type: 'user.message', content: 'Hi.' }] })).code).toBe(
        'session_read_only',
      );
    },
  );

  it('that fails leaves the session, its runtime, its subscribers and the other runtimes as they were', async () => {
    const { breakDown, requires } = await probe();
    const { member } = await team([], { requires, max_live_runtimes: 1 });
    const [closed, session] = [await used(member), await used(member)];
    const runner = await HandRunner.take(member);
    const [before, stream] = [[await closed.get(), await session.get()], await follow(session, 'agent.message')];

    const unstored = await withConstraint('session_events', `type <> 'carryover.session_opened'`, () =>
      closed.via(two).try('resume'),
    );
    await breakDown();
    const unready = await session.via(two).try('resume');

    expect([unstored.status, unready.code]).toEqual([503, 'dependency_unreachable']);
    expect([await closed.get(), await session.get()]).toEqual(before);
    expect((await runner.beat()).lease_extended).toBe(true);
    await session.say('Still there?');
    expect((await stream.events).at(-1).content).toEqual(text('ok'));
  });
});

describe('changes that race', () => {
  /**
   * A resume takes the session's lock twice: to look, and after its probes to change. This holds it between the two,
   * and then lets it and `other` through the lock in the order asked for.
   */
  async function raceResume(session: Hosted, other: () => Promise<unknown>, resumeIs: 'first' | 'second') {
    const admission = await world.holdLock(session.member, 'revisions', session.member.about.workspaceId);
    const resuming = session.try('resume');
    await admission.untilBlocked(1);
    const gate = await gateOf(session);
    const racers = [() => admission.release().then(() => resuming), other];
    const outcomes = await gate.race(...(resumeIs === 'first' ? racers : racers.toReversed()));
    return resumeIs === 'first' ? outcomes : outcomes.toReversed();
  }

  async function closedSession() {
    const session = await used((await team()).member);
    await session.post('close');
    return session;
  }

  it('take up a failed turn once for two resumes, and authorize each caller', async () => {
    const held = heldStep();
    const { admin, member, model } = await team([{ status: 400, times: 1 }, held.step]);
    const session = await used(member);
    const gate = await world.holdLock(member, 'revisions', member.about.workspaceId);

    const answers = await gate.race(
      () => session.post('resume'),
      () => session.via(two).post('resume'),
    );

    expect(answers.filter(({ already_active }) => !already_active)).toHaveLength(1);
    expect((await admin.via(two).request('POST', `${session.path}/resume`)).status).toBe(404);
    held.answer();
    await session.idle();
    expect([await runtimesOf(session), model.calls.length, (await currentWork(session)).length]).toEqual([
      ['ended', 'opened'],
      2,
      1,
    ]);
  });

  it('make one runtime of two resumes of a session that was closed', async () => {
    const session = await closedSession();
    const gate = await world.holdLock(session.member, 'revisions', session.member.about.workspaceId);

    const answers = await gate.race(
      () => session.post('resume'),
      () => session.via(two).post('resume'),
    );

    expect(answers.filter(({ already_active }) => !already_active)).toHaveLength(1);
    expect(await runtimesOf(session)).toEqual(['ended', 'opened']);
  });

  it.each(['first', 'second'] as const)(
    'leave no runtime after a resume and then a close, with the resume stored %s',
    async (order) => {
      const session = await closedSession();

      const [resumed] = await raceResume(session, () => session.via(two).post('close'), order);

      expect([resumed.status, await statesOf(session), await currentWork(session)]).toEqual([200, ['closed'], []]);
    },
  );

  it('start a fresh runtime after a close and then a resume', async () => {
    const session = await used((await team()).member);

    await (
      await gateOf(session)
    ).race(
      () => session.via(two).post('close'),
      () => session.post('resume'),
    );

    expect([await runtimesOf(session), await session.turn('Again.')]).toEqual([
      ['ended', 'opened'],
      { type: 'end_turn' },
    ]);
  });

  it.each([
    ['first', 200],
    ['second', 404],
  ] as const)('leave nothing of a deleted session when its resume is %s', async (order, status) => {
    const session = await closedSession();

    const [resumed] = await raceResume(session, () => session.member.via(two).delete(session.path), order);

    expect([resumed.status, (await session.try('resume')).status, await currentWork(session)]).toEqual([
      status,
      404,
      [],
    ]);
  });

  it('make a resume wait for a failure that is being recorded', async () => {
    const held = heldStep();
    const session = await Hosted.start((await team([held.step])).member);
    await held.reached;

    const [, resumed] = await (
      await gateOf(session)
    ).race(
      async () => held.answer({ status: 400, times: 1 }),
      () => session.via(two).post('resume'),
    );

    expect([resumed.already_active, await runtimesOf(session), await session.idle()]).toEqual([
      false,
      ['ended', 'opened'],
      { type: 'end_turn' },
    ]);
  });

  it.each(['message', 'reply'])('lose no message that meets the end of a step, with the %s first', async (first) => {
    const held = heldStep();
    const { member, model } = await team([held.step]);
    const session = await Hosted.start(member);
    await held.reached;
    const racers = [() => session.via(two).say('One more.'), async () => held.answer({ say: 'First.' })];

    await (await gateOf(session)).race(...(first === 'message' ? racers : racers.toReversed()));

    await session.event('agent.message', 2);
    expect(model.requests[1]).toMatch(/First\..*One more\./);
  });

  it('keep a reply that comes just before a close', async () => {
    const held = heldStep();
    const session = await Hosted.start((await team([held.step])).member);
    await held.reached;

    await (
      await gateOf(session)
    ).race(
      async () => held.answer(BASH),
      () => session.via(two).post('close'),
    );

    expect((await session.types()).slice(2)).toEqual([
      'agent.tool_use',
      'session.status_idle',
      'agent.tool_result',
      'session.status_idle',
    ]);
  });
});

describe('a runtime that has been', () => {
  const ENDS = {
    closed: (session: Hosted) => session.post('close'),
    deleted: (session: Hosted) => session.member.delete(session.path),
  };
  const ANSWERS = { well: { say: 'Too late.' }, badly: { status: 400, times: 1 } };

  it.each(Object.keys(ENDS).flatMap((end) => Object.keys(ANSWERS).map((answer) => [end, answer])))(
    '%s can neither publish nor fail the session when its call ends %s',
    async (end, answer) => {
      const held = heldStep();
      const { member } = await team([held.step]);
      const session = await Hosted.start(member);
      await held.reached;
      const gate = await gateOf(session);

      await gate.race(
        () => ENDS[end](session.via(two)),
        async () => held.answer(ANSWERS[answer]),
      );
      await (await gateOf(session)).release();

      const rows = await world.sql('SELECT type FROM session_events WHERE session_id = $1', session.id);
      expect(rows.filter(({ type }) => /^agent|error/.test(type))).toEqual([]);
      expect(await world.sql('SELECT state FROM sessions WHERE id = $1', session.id)).toEqual(
        end === 'closed' ? [{ state: 'closed' }] : [],
      );
    },
  );

  it.each(Object.keys(ANSWERS))("replaced cannot touch its successor's step when its call ends %s", async (answer) => {
    const held = heldStep();
    const session = await Hosted.start((await team([held.step])).member);
    await held.reached;
    const gate = await gateOf(session);

    held.answer(ANSWERS[answer]);
    await gate.untilBlocked(1);
    // As if its worker had been paused here, for as long as another runtime took to begin a step.
    await world.sql(`UPDATE sessions SET run = jsonb_set(run, '{epoch}', '99') WHERE id = $1`, session.id);
    await gate.release();
    await (await gateOf(session)).release();

    expect([await session.types(), (await session.get()).status]).toEqual([
      ['user.message', 'session.status_running'],
      'running',
    ]);
    await session.post('close');
  });

  it('closed during its start-up claims no handoff and calls no model', async () => {
    const { member, model } = await team();
    const session = await Hosted.create(member, { cwd: '/srv/shop' });
    const { id } = await member.post('/v1/handoffs', { summary: 'Waiting.', cwd: '/srv/shop' });
    const retrieval = await world.hold('LOCK TABLE memory_stores');
    await session.say('Go.');
    await retrieval.untilBlocked(1);

    await (
      await gateOf(session)
    ).race(
      () => session.via(two).post('close'),
      () => retrieval.release(),
    );
    await (await gateOf(session)).release();

    expect([
      (await member.get(`/v1/handoffs/${id}`)).state,
      await session.events('types[]=carryover.briefed'),
      model.calls,
    ]).toEqual(['open', [], []]);
  });

  it("replaced has a runner that sees none of its successor's calls, and whose end changes nothing", async () => {
    const { member } = await team([{ say: 'One.' }, BASH]);
    const session = await used(member);
    const old = await HandRunner.take(member);
    const stream = await fetch(`${two.url}${session.path}/events/stream`, { headers: { 'x-api-key': old.key } });

    await session.post('resume');
    await session.turn('Again.');
    const call = await session.event('agent.tool_use');

    expect((await old.result(call)).code).toBe('lease_lost');
    expect(await stream.text().catch(() => '')).not.toContain(call.id);
    await old.stop({ force: true, failure: 'memory_unavailable' });
    expect(await session.get()).toMatchObject({ state: 'open', waiting_for: [{ event_id: call.id }] });
  });
});

describe('ending', () => {
  it('by finalize during a turn takes effect when the turn ends, and releases the runtime', async () => {
    const { member } = await team([BASH, { say: 'Done.' }]);
    const session = await used(member);
    const runner = await HandRunner.take(member);
    const stream = await follow(session, 'nothing');

    expect((await session.via(two).post('finalize')).state).toBe('open');
    await runner.result(await session.event('agent.tool_use'));

    expect((await stream.events).slice(-2).map(({ type }) => type)).toEqual([
      'session.status_idle',
      'session.status_terminated',
    ]);
    expect([
      (await session.event('agent.message')).content,
      await statesOf(session),
      (await runner.beat()).state,
    ]).toEqual([text('Done.'), ['finalized'], 'stopping']);
  });

  it('by delete stops the model call, the runner and the streams', async () => {
    const held = heldStep();
    const { member, model } = await team([held.step]);
    const session = await Hosted.start(member);
    const [runner, stream] = [await HandRunner.take(member), await follow(session, 'nothing')];
    await held.reached;

    await member.via(two).delete(session.path);

    await until('the worker has hung up', () => model.calls[0].left);
    expect([(await stream.events).at(-1).type, (await runner.beat()).state]).toEqual(['session.deleted', 'stopping']);
  });
});

describe('an answer that is not pending', () => {
  it.each([
    [
      'a question',
      { use: 'ask_user', input: { question: 'Well?' } },
      (id, words) => ({ type: 'user.custom_tool_result', custom_tool_use_id: id, content: words }),
    ],
    [
      'a confirmation',
      BASH,
      (id, words) => ({ type: 'user.tool_confirmation', tool_use_id: id, result: 'deny', deny_message: words }),
    ],
  ])('is a 409 and is not forwarded, after a double click on %s', async (_, step, answer) => {
    const { member, model } = await team([step]);
    const session = await Hosted.start(member, 'Go.', { approval_mode: 'always-ask' });
    const [id] = (await session.idle()).event_ids;
    const click = (via: Hosted, words: string) => () => via.try('events', { events: [answer(id, words)] });

    const replies = await (await gateOf(session)).race(click(session, 'walrus'), click(session.via(two), 'narwhal'));
    await session.event('agent.message');

    expect(replies.map(({ status, code }) => code ?? status)).toEqual([200, 'answer_not_pending']);
    expect(model.requests[1]).toContain('walrus');
    expect(JSON.stringify([model.requests, await session.events()])).not.toContain('narwhal');
  });
});

describe("one member's tools", () => {
  const poll = (caller: Caller, environment: string, query = '') =>
    caller.request('GET', `/v1/environments/${environment}/work/poll?${query}`);
  const startIn = (member: Caller, environment_id: string) =>
    member.request('POST', '/v1/sessions', { environment_id });

  it("go neither to another's default environment nor to an admin, and a named runner's to no other", async () => {
    const { admin, member } = await team();
    const [session, chat] = [await used(member), await used(member, { runner_id: 'chat' })];
    const { environment_id: own } = await session.get();

    expect([
      (await poll(admin, 'default')).body,
      (await poll(admin, own)).status,
      (await startIn(admin, own)).status,
    ]).toEqual([null, 403, 403]);
    expect((await admin.request('POST', `/v1/environments/${own}/keys`)).status).toBe(403);
    expect((await admin.request('POST', `/v1/environments/${own}`, { scope: 'organization' })).status).toBe(400);
    const taken = [];
    for (const query of ['runner_id=other', 'runner_id=chat', 'runner_id=chat', '', ''])
      taken.push((await poll(member.via(two), own, query)).body?.data.id);
    expect(taken).toEqual([undefined, chat.id, undefined, session.id, undefined]);
  });

  it("run in a colleague's environment only while an admin has shared it", async () => {
    const { admin, member } = await team([BASH]);
    const host = (await world.newMember({ beside: admin })).via(two);
    const { id } = await host.post('/v1/environments', { name: 'build box' });
    const key = new Caller(two.url, (await host.post(`/v1/environments/${id}/keys`)).key);
    const share = (caller, scope) => caller.request('POST', `/v1/environments/${id}`, { scope });
    expect([(await startIn(member, id)).status, (await share(host, 'organization')).status]).toEqual([404, 403]);

    await share(admin, 'organization');
    const session = await used(member, { environment_id: id });
    const runner = await HandRunner.take(key, id);
    expect([(await runner.get(session.path)).id, (await poll(member, id)).status]).toEqual([session.id, 403]);
    await share(admin, 'account');

    expect([(await runner.request('GET', session.path)).code, (await runner.beat()).state]).toEqual([
      'lease_lost',
      'stopping',
    ]);
    await runner.stop();
    expect([(await session.event('session.error')).error.code, (await poll(key, id)).body]).toEqual([
      'environment_unavailable',
      null,
    ]);
    expect(await admin.list('/v1/audit?action=environment')).toHaveLength(2);
  });
});

describe('when the workers are killed in the middle of a call', () => {
  let [clean, retried, spent, runner, model] = [];

  async function afterOneTool(member: Member) {
    const session = await Hosted.start(member);
    await (await HandRunner.take(member)).result(await session.event('agent.tool_use'));
    return session;
  }

  beforeAll(async () => {
    const [held, lastTry] = [heldStep(), heldStep()];
    const { member } = await team([BASH, { say: 'Done.' }, BASH, held.step, { say: 'Done.' }]);
    const unlucky = await team([{ status: 500, times: 4, headers: { 'retry-after-ms': '0' } }, lastTry.step]);
    clean = await afterOneTool(member);
    await clean.event('agent.message');
    [retried, spent, model] = [await afterOneTool(member), await Hosted.start(unlucky.member), unlucky.model];
    runner = await HandRunner.take(unlucky.member);
    await Promise.all([held.reached, lastTry.reached]);

    await Promise.all(workers.map((worker) => worker.close()));
    // Their leases are cut short, since the clock of a process cannot be moved.
    await world.sql('UPDATE sessions SET step_due_at = now() WHERE id = ANY ($1)', [retried.id, spent.id]);
    await world.sql('UPDATE outbox SET due_at = now() WHERE subject_id = ANY ($1)', [retried.id, spent.id]);
    await world.sql('DELETE FROM bullmq.job');
    workers = [world.startWorkerProcess(), world.startWorkerProcess()];
  });

  it('another takes the step over, and the log is that of a clean run but for the retry', async () => {
    await retried.event('agent.message');

    expect(await retried.types()).toEqual(
      (await clean.types()).toSpliced(-2, 0, 'session.status_rescheduled', 'session.status_running'),
    );
    expect((await retried.event('session.status_rescheduled')).cause.code).toBe('worker_lost');
  });

  it("on a step's last try, the session fails with an error and an idle event, once, and nothing after", async () => {
    await spent.idle();
    await runner.post(`${spent.path}/events`, { events: [{ type: 'carryover.git_state' }] });
    await runner.stop({ force: true, failure: 'memory_unavailable' });

    const events = await spent.events('include_extensions=true');
    expect(events.slice(events.findIndex(({ type }) => type === 'session.error'))).toMatchObject([
      { error: { code: 'worker_lost', retry_status: { type: 'exhausted' } } },
      { type: 'session.status_idle', stop_reason: { type: 'retries_exhausted' } },
    ]);
    expect([await statesOf(spent), model.calls.length]).toEqual([['failed'], 5]);
  });
});
