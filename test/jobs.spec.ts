import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { Redis } from 'ioredis';
import { Log } from '#libs/platform';
import { startWorker } from '../apps/worker/src/index.js';
import { Agent } from './support/agent.js';
import { HandRunner, Hosted, hostedTeam } from './support/hosted.js';
import { freePort } from './support/machine.js';
import { seriesOf } from './support/metrics.js';
import { describeWith } from './support/programs.js';
import { heldStep } from './support/scripted-model.js';
import { until } from './support/until.js';
import { HOUR, MINUTE, useWorld } from './support/world.js';

/** The same promises hold on both of BullMQ's backends. */
function queueSuite(
  env: NodeJS.ProcessEnv,
  queued: (world) => Promise<number>,
  emptyQueue: (world) => Promise<unknown>,
) {
  const world = useWorld({ worker: false, env });
  const workers = [];
  const addWorker = async () =>
    workers.push(await startWorker(world.config(), { clock: world.clock, log: new Log('silent') }));
  const stopWorkers = () => Promise.all(workers.splice(0).map((worker) => worker.close()));
  const endings = (agent: Agent) => agent.events('types[]=carryover.session_ended');
  const owed = (agent: Agent) => world.sql('SELECT * FROM outbox WHERE subject_id = $1', agent.id);
  afterEach(stopWorkers);

  it('does work that fell due while no worker ran, for every tenant', async () => {
    const agents = [await Agent.start(await world.newMember()), await Agent.start(await world.newMember())];
    world.clock.advance(3 * HOUR);

    await addWorker();

    for (const agent of agents) {
      await world.pass(0, agent.member);
      expect(await endings(agent)).toMatchObject([{ reason: 'quiet' }]);
      expect(await owed(agent)).toEqual([]);
    }
  });

  it('keeps a job that fails, with its error, and runs it again later', async () => {
    const agent = await Agent.start(await world.newMember());
    await world.sql(`ALTER TABLE sessions ADD CONSTRAINT stuck CHECK (id <> '${agent.id}' OR state = 'open')`);
    await addWorker();

    world.clock.advance(3 * HOUR);
    await until('the failure is recorded', async () => (await owed(agent))[0].last_error === 'internal');
    await world.sql('ALTER TABLE sessions DROP CONSTRAINT stuck');
    await world.pass(MINUTE, agent.member);

    expect(await endings(agent)).toHaveLength(1);
  });

  it('measures the queue while every slot is taken', async () => {
    const member = await world.newMember();
    await world.sql('DELETE FROM outbox');
    for (let count = 0; count < 6; count++) await Agent.start(member);
    const gate = await world.hold('SELECT FROM outbox FOR KEY SHARE');
    const server = await world.startServer({ worker: true });
    world.clock.advance(3 * HOUR);
    await gate.untilBlocked(4);

    const series = await seriesOf(server).finally(() => gate.release());
    await world.pass(0, member);
    await server.close();

    expect(series).toMatchObject({
      'carryover_queue_jobs{state="active"}': 4,
      'carryover_queue_jobs{state="waiting"}': 2,
    });
    expect(series.carryover_queue_age_seconds).toBeGreaterThan(0);
  });

  it('counts a job once when the queue is emptied under it and a second worker is given it too', async () => {
    const agent = await Agent.start(await world.newMember());
    const [job] = await owed(agent);
    await world.sql('DELETE FROM outbox WHERE id <> $1', job.id);
    // Lets the relay mark the row, but stops both workers from settling it.
    const gate = await world.hold('SELECT FROM outbox WHERE id = $1 FOR KEY SHARE', job.id);
    await addWorker();
    await addWorker();
    world.clock.advance(3 * HOUR);
    await gate.untilBlocked(1);
    expect(await queued(world)).toBe(1);

    await emptyQueue(world);
    world.clock.advance(MINUTE);
    await gate.untilBlocked(2).finally(() => gate.release());
    await stopWorkers();

    expect(await endings(agent)).toHaveLength(1);
    expect(await owed(agent)).toEqual([]);
  });

  it('gives a hosted session one coherent log when the queue is emptied under its step, which is then delivered twice', async () => {
    const write = { use: 'write_memory', input: { path: '/a.md', content: 'once', append: true } };
    const { member, model } = await hostedTeam(world, [{ calls: [{ use: 'bash', input: {} }, write] }]);
    const session = await Hosted.start(member);
    await world.sql('DELETE FROM outbox WHERE subject_id <> $1', session.id);
    const gate = await world.hold(`SELECT FROM outbox WHERE kind = 'session.step' FOR KEY SHARE`);
    await addWorker();
    await addWorker();
    await gate.untilBlocked(1);

    await emptyQueue(world);
    world.clock.advance(MINUTE);
    await gate.untilBlocked(2).finally(() => gate.release());
    await session.idle();
    await emptyQueue(world);
    await (await HandRunner.take(member)).result(await session.event('agent.tool_use'));
    await session.event('agent.message');

    expect(await session.types()).toEqual([
      'user.message',
      'session.status_running',
      'agent.tool_use',
      'agent.mcp_tool_use',
      'agent.mcp_tool_result',
      'session.status_idle',
      'user.tool_result',
      'session.status_running',
      'agent.message',
      'session.status_idle',
    ]);
    expect(model.calls).toHaveLength(2);
    expect(await world.sql('SELECT FROM memory_versions WHERE session_id = $1', session.id)).toHaveLength(1);
  });

  it('hands a step back when its worker shuts down, so that no lease is waited for and no try is spent', async () => {
    const held = heldStep();
    const session = await Hosted.start((await hostedTeam(world, [held.step])).member);
    await addWorker();
    await held.reached;

    await stopWorkers();
    await addWorker();
    await session.idle();

    expect(await session.types()).toEqual([
      'user.message',
      'session.status_running',
      'agent.message',
      'session.status_idle',
    ]);
  });

  it("does not run one of the server's own tools again when the worker that had it is lost", async () => {
    const { member, model } = await hostedTeam(world, [
      { use: 'write_memory', input: { path: '/a.md', content: 'once', append: true } },
    ]);
    const gate = await world.hold('LOCK TABLE memory_versions IN SHARE MODE');
    const session = await Hosted.start(member);
    await addWorker();
    await gate.untilBlocked(1);

    // A renewal may get in before the check, so the time is moved until one has not.
    while (model.calls.length < 2) await world.pass(MINUTE, member);
    await gate.release();
    await session.idle();
    await stopWorkers();

    expect(model.requests[1]).toContain('outcome unknown');
    expect(await session.events('types[]=agent.mcp_tool_result')).toHaveLength(1);
    expect(await world.sql('SELECT FROM memory_versions WHERE session_id = $1', session.id)).toHaveLength(1);
  });

  it('takes over from a worker whose connection dies in the middle of a job', async () => {
    const agent = await Agent.start(await world.newMember());
    const gate = await world.holdLock(agent.member, 'session', agent.id);
    await addWorker();
    world.clock.advance(3 * HOUR);
    await gate.untilBlocked(1);

    await world.sql(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
                      WHERE datname = current_database() AND wait_event = 'advisory'`);
    await gate.release();
    await world.pass(MINUTE, agent.member);

    expect(await endings(agent)).toHaveLength(1);
  });
}

describe('jobs on Postgres', () => {
  queueSuite(
    {},
    async (world) => (await world.sql('SELECT FROM bullmq.job')).length,
    (world) => world.sql('DELETE FROM bullmq.job'),
  );
});

describeWith('redis-server', 'jobs on Redis', (program) => {
  const env: NodeJS.ProcessEnv = {};
  let server;
  let redis: Redis;

  beforeAll(async () => {
    const port = await freePort();
    server = spawn(program, ['--port', String(port), '--bind', '127.0.0.1', '--save', ''], { stdio: 'ignore' });
    env.REDIS_URL = `redis://127.0.0.1:${port}`;
    redis = new Redis(env.REDIS_URL).on('error', () => undefined);
    await redis.ping();
  });
  afterAll(async () => {
    redis.disconnect();
    server.kill();
    await once(server, 'exit');
  });

  queueSuite(
    env,
    async () => (await redis.keys('*:jobs:job_*')).filter((key) => !key.endsWith(':lock')).length,
    () => redis.flushall(),
  );
});
