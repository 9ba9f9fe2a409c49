// From the built bundle, as an operator runs it.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterEach, describe, expect, it } from '@jest/globals';
import { Agent } from '../support/agent.js';
import { Hosted, hostedTeam } from '../support/hosted.js';
import { freePort, Machine, occupy } from '../support/machine.js';
import { seriesOf } from '../support/metrics.js';
import { until } from '../support/until.js';
import { HOUR, useWorld } from '../support/world.js';

const TRACE = '0af7651916cd43dd8448eb211c80319c';
const UNSAMPLED = '1af7651916cd43dd8448eb211c80319c';
const PARENT = 'b7ad6b7169203331';

afterEach(() => Machine.disposeAll());

const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

async function startCollector() {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push({ path: request.url, headers: request.headers, ...((await json(request)) as object) });
    response.end('{}');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    received,
    spans: () => received.flatMap(({ resourceSpans }) => resourceSpans[0].scopeSpans[0].spans),
  };
}

describe('a process', () => {
  const world = useWorld({ worker: false });
  const machineWith = (env: object) => new Machine({ DATABASE_URL: world.database.url, ...env });

  it('traces requests, transactions, jobs and model calls with no content, and sends them as it stops', async () => {
    const collector = await startCollector();
    const server = machineWith({
      OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
      OTEL_EXPORTER_OTLP_HEADERS: 'x-team=ops',
      OTEL_SERVICE_NAME: 'memory',
      OTEL_BSP_SCHEDULE_DELAY: String(HOUR),
    }).start('serve');
    const { member: direct } = await hostedTeam(world, [{ say: 'A confidential answer.' }]);
    const member = direct.via({ url: await server.url() });
    for (const traceparent of [`00-${TRACE}-${PARENT}-01`, `00-${UNSAMPLED}-${PARENT}-00`, 'nonsense'])
      await member.request('GET', '/v1/sessions/confidential?q=confidential', undefined, { traceparent });
    await member.get('/readyz');
    await (await Hosted.start(member, 'A confidential question.')).idle();

    const { code, stderr } = await server.stop();

    const spans = collector.spans();
    const request = spans.find(({ parentSpanId }) => parentSpanId === PARENT);
    const chat = spans.find(({ name }) => name === 'chat');
    expect(code).toBe(0);
    expect(request).toMatchObject({ name: 'GET /v1/sessions/:id', traceId: TRACE });
    expect(attributesOf(request)).toMatchObject({ 'http.response.status_code': 404 });
    expect(spans).toContainEqual(expect.objectContaining({ name: 'transaction', parentSpanId: request.spanId }));
    expect(spans.find(({ spanId }) => spanId === chat.parentSpanId).name).toBe('job session.step');
    expect(attributesOf(chat)['gen_ai.usage.output_tokens']).toBeGreaterThan(0);
    expect(spans.filter(({ name, parentSpanId }) => name === 'transaction' && !parentSpanId)).toEqual([]);
    expect(collector.received[0]).toMatchObject({ path: '/v1/traces', headers: { 'x-team': 'ops' } });
    expect(attributesOf(collector.received[0].resourceSpans[0].resource)['service.name']).toBe('memory');
    for (const absent of ['confidential', 'readyz', UNSAMPLED, member.key, member.about.tenantId, member.about.email])
      expect(JSON.stringify(collector.received)).not.toContain(absent);
    expect(stderr).toContain(`"trace_id":"${TRACE}"`);
  });

  it('serves and stops although its collector is away', async () => {
    const away = `http://127.0.0.1:${await freePort()}`;
    const server = machineWith({ OTEL_EXPORTER_OTLP_ENDPOINT: away, OTEL_EXPORTER_OTLP_TIMEOUT: '200' }).start('serve');
    await (await world.newMember()).via({ url: await server.url() }).get('/v1/sessions');

    expect(await server.stop()).toMatchObject({ code: 0, stderr: expect.stringContaining('could not send traces') });
  });

  it('is scraped as a worker alone, leaves its port to it, and loads no SDK with no collector', async () => {
    const port = await freePort();
    const machine = machineWith({ CARRYOVER_METRICS_PORT: String(port) });
    const spy = join(machine.folder, 'spy.cjs');
    writeFileSync(spy, `process.on('exit', () => console.log('Loaded:', Object.keys(require.cache).join()));`);
    const worker = machine.spawn([process.execPath, '--require', spy, machine.command[1]!, 'worker']);
    await worker.untilPrinted(/is running/);

    expect(await seriesOf({ url: `http://127.0.0.1:${port}` })).toMatchObject({ carryover_queue_up: 1 });
    expect(await machine.json('admin', 'jobs')).toEqual({ data: [], total: 0 });
    const { stdout } = await worker.stop();
    expect(stdout).toContain('Loaded:');
    expect(stdout).not.toContain('opentelemetry');
  });

  it('says which variable names a port that is taken', async () => {
    const taken = await occupy();

    const ended = await machineWith({ CARRYOVER_METRICS_PORT: String(taken.port) }).run('worker');

    await taken.release();
    expect(ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/CARRYOVER_METRICS_PORT: .*EADDRINUSE/) });
  });
});

describe('admin jobs', () => {
  const world = useWorld();

  it('lists the failing jobs of every tenant, and retries those that are asked for', async () => {
    const machine = new Machine({ DATABASE_URL: world.database.url });
    const jobs = (...args: string[]) => machine.json('admin', 'jobs', ...args);
    const agents = [await Agent.start(await world.newMember()), await Agent.start(await world.newMember())];
    const [one, other] = agents.map(({ member }) => member.about.tenant);
    // As after many failures, so that only a retry can make them run within this test.
    await world.sql(
      `UPDATE sessions SET last_active_at = now() - interval '1 day', reported_at = now() - interval '1 day'`,
    );
    await world.sql(`UPDATE outbox SET attempts = 9, last_error = 'internal', due_at = now() + interval '5 minutes',
                            first_due_at = now() - interval '1 hour' WHERE kind = 'session.check_quiet'`);
    const failing = async () => (await world.admin.jobs.list({}, 10)).data.map(({ tenant }) => tenant);

    const { data } = await jobs('list', '--tenant', one);
    expect(data).toMatchObject([{ tenant: one, subject_id: agents[0].id, attempts: 9, last_error: 'internal' }]);
    expect((await machine.run('admin', 'jobs', '--limit', '1')).stdout).toMatch(
      /check_quiet.*internal\nThe oldest 1 of 2/,
    );
    expect((await machine.run('admin', 'jobs', 'retry')).code).toBe(2);
    await expect(world.admin.jobs.retry({}, [data[0].id, 'job_gone'])).rejects.toThrow('No such job is due: job_gone.');
    await expect(world.admin.jobs.list({ tenant: 'nobody' }, 1)).rejects.toThrow('There is no tenant nobody.');
    await expect(world.admin.jobs.list({ kind: 'typo' }, 1)).rejects.toThrow(/kind: .*link\.sync/);
    expect(await world.admin.jobs.retry({ kind: 'link.sync' })).toEqual({ retried: [] });

    expect(await jobs('retry', data[0].id)).toEqual({ retried: [data[0].id] });
    await until('it is done', async () => !(await failing()).includes(one));
    expect(await failing()).toEqual([other]);

    expect((await jobs('retry', '--all')).retried).toHaveLength(1);
    await until('both are done', async () => (await failing()).length === 0);
    expect((await agents[1].read()).state).toBe('closed');
  });
});
