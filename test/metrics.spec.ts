import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { describe, expect, it } from '@jest/globals';
import { Log } from '#libs/platform';
import { startWorker } from '../apps/worker/src/index.js';
import { Agent } from './support/agent.js';
import { Caller } from './support/caller.js';
import { HandRunner, Hosted, hostedTeam } from './support/hosted.js';
import { freePort, isListening } from './support/machine.js';
import { scrape, seriesOf } from './support/metrics.js';
import { heldStep } from './support/scripted-model.js';
import { until } from './support/until.js';
import { HOUR, MINUTE, useWorld } from './support/world.js';

const TOKEN = 'a-made-up-metrics-token';
const read = (path: string) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');
const statusOf = (url: string, headers = {}) =>
  new Promise((resolve) => get(url, { headers, agent: false }, (response) => resolve(response.resume().statusCode)));

describe('a server with its worker', () => {
  const world = useWorld();

  it('counts requests by route and status, and names nothing of a tenant', async () => {
    const member = await world.newMember();
    const agent = await Agent.working(member);
    await member.request('GET', '/v1/sessions/a-private-name');
    await member.request('GET', '/another-private-name');
    await new Caller(world.url).request('GET', agent.path);
    await agent.read();
    await agent.read();

    const { text, series } = await scrape(world);

    const route = 'method="GET",route="/v1/sessions/:id"';
    expect(series).toMatchObject({
      [`carryover_http_requests_total{${route},status="200"}`]: 2,
      [`carryover_http_requests_total{${route},status="401"}`]: 1,
      [`carryover_http_requests_total{${route},status="404"}`]: 1,
      [`carryover_http_request_duration_seconds_count{${route}}`]: 4,
      'carryover_http_requests_total{method="GET",route="unmatched",status="404"}': 1,
      carryover_pool_max_connections: 10,
      carryover_database_up: 1,
      carryover_queue_up: 1,
    });
    for (const secret of [...Object.values(member.about), agent.id, 'private-name']) expect(text).not.toContain(secret);
  });

  it('counts a stream while it is open, and leaves it out of the durations', async () => {
    const agent = await Agent.start(await world.newMember());
    const hangUp = new AbortController();
    const headers = { authorization: `Bearer ${agent.member.key}` };
    const stream = await fetch(`${world.url}${agent.path}/events/stream`, { headers, signal: hangUp.signal });

    expect(await seriesOf(world)).toMatchObject({ carryover_streams_open: 1, carryover_http_requests_in_flight: 1 });
    await stream.body!.cancel();
    hangUp.abort();

    await until('it is closed', async () => (await seriesOf(world)).carryover_streams_open === 0);
    expect((await scrape(world)).text).not.toMatch(/duration.*stream"/);
  });

  it('shows a busy connection, and a caller who left before the answer', async () => {
    const agent = await Agent.start(await world.newMember());
    const gate = await world.holdLock(agent.member, 'session', agent.id);
    const hangUp = new AbortController();
    const headers = { authorization: `Bearer ${agent.member.key}`, 'content-type': 'application/json' };
    const closing = fetch(`${world.url}${agent.path}/close`, {
      method: 'POST',
      headers,
      body: '{}',
      signal: hangUp.signal,
    });
    await gate.untilBlocked(1);

    expect((await seriesOf(world)).carryover_pool_busy_connections).toBeGreaterThan(0);
    hangUp.abort();
    await closing.catch(() => undefined);

    const left = 'carryover_http_requests_total{method="POST",route="/v1/sessions/:id/close",status="499"}';
    await until('it is counted', async () => (await seriesOf(world))[left] === 1).finally(() => gate.release());
  });

  it('shows the leases of a step and a work item', async () => {
    const held = heldStep();
    const { member } = await hostedTeam(world, [held.step]);
    const session = await Hosted.start(member);
    await held.reached;
    expect(await seriesOf(world)).toMatchObject({
      'carryover_leases_held{kind="step"}': 1,
      'carryover_leases_overdue{kind="step"}': 0,
    });

    held.answer({ use: 'bash', input: {} });
    await session.idle();
    await HandRunner.take(member);

    expect(await seriesOf(world)).toMatchObject({
      'carryover_leases_held{kind="step"}': 0,
      'carryover_leases_held{kind="work_item"}': 1,
    });
  });

  it('shows the barrier', async () => {
    await world.admin.maintenance.set(true);
    const whileUp = await seriesOf(world);
    await world.admin.maintenance.set(false);

    expect([whileUp, await seriesOf(world)].map((series) => series.carryover_maintenance_active)).toEqual([1, 0]);
  });

  it('shows a failing job as ever later although it is offered again, until it succeeds', async () => {
    const agent = await Agent.start(await world.newMember());
    const kind = 'kind="session.check_quiet"';
    const failed = `carryover_job_runs_total{${kind},outcome="failed"}`;
    await world.sql(`ALTER TABLE sessions ADD CONSTRAINT stuck CHECK (id <> '${agent.id}' OR state = 'open')`);
    world.clock.advance(3 * HOUR);
    await until('it fails', async () => (await seriesOf(world))[failed] >= 1);
    world.clock.advance(HOUR);
    await until('it fails again', async () => (await seriesOf(world))[failed] >= 2);

    const series = await seriesOf(world);
    expect(series[`carryover_outbox_failing_jobs{${kind}}`]).toBe(1);
    expect(series[`carryover_outbox_lag_seconds{${kind}}`]).toBeGreaterThan(3600);
    expect(series[`carryover_job_duration_seconds_count{${kind}}`]).toBeGreaterThan(1);

    await world.sql('ALTER TABLE sessions DROP CONSTRAINT stuck');
    world.clock.advance(10 * MINUTE);
    await until('none is late', async () => (await seriesOf(world))[`carryover_outbox_lag_seconds{${kind}}`] === 0);
  });

  it('has every metric that the alerts and the docs name, and none of its own that the docs lack', async () => {
    const { text } = await scrape(world);
    const served = [...text.matchAll(/^# TYPE (\w+)/gm)].map(([, name]) => name!);
    const namedIn = (path: string) =>
      read(path)
        .match(/\b(carryover|nodejs|process)_\w+/g)!
        .map((name) => name.replace(/_(bucket|count|sum)$/, ''));
    const documented = namedIn('docs/monitoring.md');

    expect([...namedIn('docs/alerts.yml'), ...documented].filter((name) => !served.includes(name))).toEqual([]);
    expect(served.filter((name) => name.startsWith('carryover_') && !documented.includes(name))).toEqual([]);
  });
});

describe('a server with no worker', () => {
  const world = useWorld({ worker: false });

  it('shows what is overdue in every tenant', async () => {
    const [one, other] = [await world.newMember({ role: 'admin' }), await world.newMember({ role: 'admin' })];
    const links = [];
    for (const member of [one, other, other]) {
      const store = await member.post('/v1/memory_stores', { name: `Linked ${links.length}` });
      const link = { kind: 'web', documents: [] };
      links.push(await member.post(`/v1/memory_stores/${store.id}/links`, link));
    }
    const now = world.clock.now();
    await world.sql(`UPDATE memory_links SET failure = 'unreachable' WHERE id = $1`, links[0].id);
    await world.sql('UPDATE memory_links SET lease_expires_at = $2 WHERE id = $1', links[1].id, now);
    await world.sql(`UPDATE memory_links SET paused = true, next_run_at = '2001-01-01' WHERE id = $1`, links[2].id);
    await world.sql(
      `INSERT INTO admission_leases (tenant_id, id, holds, expires_at) VALUES ($1, 'lease', 'revision', $2)`,
      one.about.tenantId,
      now,
    );
    world.clock.advance(HOUR);

    const series = await seriesOf(world);

    expect(series).toMatchObject({
      'carryover_links{state="idle"}': 1,
      'carryover_links{state="failing"}': 1,
      'carryover_links{state="paused"}': 1,
      'carryover_leases_overdue{kind="link"}': 1,
      'carryover_leases_overdue{kind="admission"}': 1,
      'carryover_outbox_due_jobs{kind="link.sync"}': 3,
    });
    const anHour = ['link_lag_seconds', 'link_failing_seconds', 'outbox_lag_seconds{kind="link.sync"}'];
    expect(anHour.map((name) => Math.floor(series[`carryover_${name}`] / 3600))).toEqual([1, 1, 1]);
    expect(series).not.toHaveProperty('carryover_queue_up');
    await world.sql('DELETE FROM memory_links');
  });

  it('is scraped with no credential only from its own machine, and only while it is private', async () => {
    const isPublic = await world.startServer({
      env: { CARRYOVER_PUBLIC_URL: 'https://agents.example', CARRYOVER_HOST: '127.0.0.1' },
    });
    const { key } = await world.newMember({ role: 'admin' });

    expect(await statusOf(`${world.url}/metrics`)).toBe(200);
    expect(await statusOf(`${world.url}/metrics`, { 'x-forwarded-for': '203.0.113.9' })).toBe(403);
    expect(await statusOf(`${world.url}/metrics`, { host: 'agents.example' })).toBe(403);
    expect(await statusOf(`${isPublic.url}/metrics`)).toBe(403);
    expect(await statusOf(`${isPublic.url}/metrics`, { authorization: `Bearer ${key}` })).toBe(403);
  });

  it('asks for the token on both ports once one is set, but not of a health check', async () => {
    const port = await freePort();
    const { url } = await world.startServer({
      env: {
        CARRYOVER_PUBLIC_URL: 'https://agents.example',
        CARRYOVER_HOST: '127.0.0.1',
        CARRYOVER_METRICS_PORT: String(port),
        CARRYOVER_METRICS_TOKEN: TOKEN,
      },
    });

    for (const origin of [url, `http://127.0.0.1:${port}`]) {
      expect(await statusOf(`${origin}/metrics`)).toBe(401);
      expect(await statusOf(`${origin}/metrics`, { authorization: `Bearer ${TOKEN}x` })).toBe(401);
      expect(await statusOf(`${origin}/metrics`, { authorization: `Bearer ${TOKEN}` })).toBe(200);
      expect(await statusOf(`${origin}/readyz`)).toBe(200);
    }
  });

  it("serves a worker's metrics and health on a port, and says so when the database is away", async () => {
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    const config = world.config({ CARRYOVER_METRICS_PORT: String(port) });
    const worker = await startWorker(config, { clock: world.clock, log: new Log('silent') });
    const statuses = () => Promise.all(['healthz', 'readyz', 'v1/sessions'].map((path) => statusOf(`${url}/${path}`)));
    const login = new URL(world.database.url).username;
    try {
      expect(await seriesOf({ url })).toMatchObject({ carryover_database_up: 1, carryover_queue_up: 1 });
      expect(await statuses()).toEqual([200, 200, 404]);

      await world.sql(`DO $$ BEGIN EXECUTE format('ALTER DATABASE %I CONNECTION LIMIT 0', current_database()); END $$`);
      await world.sql(
        'SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND usename = $1',
        login,
      );

      for (const server of [{ url }, world]) {
        const { text, series } = await scrape(server);
        expect(series).toMatchObject({ carryover_database_up: 0, carryover_pool_max_connections: 10 });
        expect(text).not.toContain('carryover_outbox');
      }
      expect(await statuses()).toEqual([200, 503, 404]);
    } finally {
      await world.sql(
        `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I CONNECTION LIMIT -1', current_database()); END $$`,
      );
      await until('it is back', async () => (await seriesOf({ url })).carryover_database_up === 1);
      await worker.close();
    }
    expect(await isListening(port)).toBe(false);
  });
});
