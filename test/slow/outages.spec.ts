import { join } from 'node:path';
import { afterEach, describe, expect, it } from '@jest/globals';
import { withLock } from '#libs/cluster';
import { Agent, say } from '../support/agent.js';
import { Caller } from '../support/caller.js';
import { Machine } from '../support/machine.js';
import { freeze } from '../support/postgres-signals.js';
import { until } from '../support/until.js';
import { useWorld } from '../support/world.js';

afterEach(() => Machine.disposeAll());

const UNAVAILABLE = { status: 503, code: 'dependency_unavailable', retryAfter: '1' };

/** More than the pool has connections, so that some wait for one. */
async function answersOf(caller: Caller, path: string) {
  const answers = await Promise.all(Array.from({ length: 15 }, () => caller.request('GET', path)));
  return answers.map(({ status, code, headers }) => ({ status, code, retryAfter: headers.get('retry-after') }));
}

it('answers 503 while its private Postgres is paused or dead, and recovers from both by itself', async () => {
  const machine = new Machine();
  const server = machine.start('serve');
  const caller = new Caller(await server.url(), machine.signIn().key);
  const path = `/v1/handoffs/${(await caller.post('/v1/handoffs', { summary: 'Kept.' })).id}`;
  const recovered = () => until('it is served', () => caller.get(path).catch(() => undefined), 120_000);
  const { pid } = machine.postgres()!;

  const signal = freeze(pid);
  try {
    expect(await answersOf(caller, path)).toEqual(Array(15).fill(UNAVAILABLE));
    await server.untilPrinted(/requests are refused until it does/);
    // From here on, none waits for a connection.
    const { headers } = await caller.request('GET', path);
    await server.untilPrinted(new RegExp(`^(?=.*${headers.get('request-id')}).*Postgres does not answer`, 'm'));
    expect((await caller.request('GET', '/readyz')).status).toBe(503);
    expect((await caller.request('GET', '/healthz')).status).toBe(200);
  } finally {
    signal('SIGCONT');
  }
  expect(await recovered()).toMatchObject({ summary: 'Kept.' });

  // The lock holds up the restart.
  await withLock(join(machine.home, 'postgres/lock'), async () => {
    freeze(pid)('SIGKILL');
    expect(await answersOf(caller, path)).toEqual(Array(15).fill(UNAVAILABLE));
  });
  expect(await recovered()).toMatchObject({ summary: 'Kept.' });
  expect(machine.postgres()!.pid).not.toBe(pid);
  expect((await server.stop()).code).toBe(0);
});

describe('a process that is paused inside a transaction', () => {
  const world = useWorld({ worker: false });

  it('loses its locks to those who wait for them, and stores nothing when it wakes', async () => {
    const agent = await Agent.start(await world.newMember());
    const server = new Machine({ DATABASE_URL: world.database.url }).start('serve', '--no-worker');
    const sleeper = agent.member.via({ url: await server.url() });
    const gate = await world.holdRow('sessions', agent.id);
    const late = sleeper.request('POST', `${agent.path}/events`, { events: [say('Late.')] });
    await gate.untilBlocked(1);

    server.child.kill('SIGSTOP');
    await gate.release();
    await agent.send(say('Waited.'));
    server.child.kill('SIGCONT');

    expect((await late).status).toBe(503);
    expect(await sleeper.list(`${agent.path}/events`)).toMatchObject([say('Waited.')]);
  });
});
