// docker-compose.yml, with the Dockerfile's settings and the files in deploy/. No Docker engine is needed.
import { once } from 'node:events';
import { get, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, expect, it } from '@jest/globals';
import { ErrorResponse, LIMITS } from '#libs/contract';
import { Agent, reply } from '../support/agent.js';
import { Caller } from '../support/caller.js';
import { composeConfig, dotEnv, instruction, Stack } from '../support/compose.js';
import { query } from '../support/database.js';
import { Follower } from '../support/follower.js';
import { Gate } from '../support/gate.js';
import { Machine } from '../support/machine.js';
import { describeWith } from '../support/programs.js';
import { until } from '../support/until.js';

/** A stream also reads at each ping, so an event that takes this long was held up on its way. */
const BEFORE_A_PING_MS = 14_000;

function fileSuite(compose: string) {
  it('is valid, publishes nginx alone, and keeps the superuser and root from Carryover', async () => {
    const variables = dotEnv();
    const { stdout, stderr } = await composeConfig(compose, variables);
    const { services } = JSON.parse(stdout);
    const having = (holds) => Object.keys(services).filter((name) => holds(services[name]));

    expect(stderr).toBe('');
    expect(having(({ ports }) => ports)).toEqual(['nginx']);
    expect(having((service) => JSON.stringify(service).includes(variables.POSTGRES_PASSWORD))).toEqual(['postgres']);
    expect(having((service) => service.depends_on?.migrate?.condition === 'service_completed_successfully')).toEqual([
      'api',
      'worker',
    ]);
    expect(services.postgres.image).toBe('postgres:18');
    expect(instruction('USER')).toMatch(/^[1-9]/);
  });

  it.each(Object.keys(dotEnv()))('names %s if it is not set, and says what to do', async (name) => {
    const { code, stderr } = await composeConfig(compose, { ...dotEnv(), [name]: undefined });

    expect(code).not.toBe(0);
    expect(stderr).toMatch(new RegExp(`${name} is missing a value: .* in \\.env`));
  });
}

function stackSuite(programs: ConstructorParameters<typeof Stack>[0]) {
  let stack: Stack;
  let member;
  let tenantsAtFirst;
  const followers: Follower[] = [];
  const follow = async (agent: Agent) => followers[followers.push(await Follower.start(agent)) - 1];
  const newStore = async () => `/v1/memory_stores/${(await member.post('/v1/memory_stores', { name: 'notes' })).id}`;

  beforeAll(async () => {
    stack = new Stack(programs);
    await stack.up();
    tenantsAtFirst = await query(stack.superuserUrl, 'SELECT slug FROM tenants');
    await stack.admin('tenant', 'create', 'acme');
    const who = ['--tenant', 'acme', '--user', 'admin@acme.example', '--role', 'admin'];
    member = new Caller(stack.url, (await stack.admin('key', 'create', ...who)).key);
  });
  afterEach(() => followers.splice(0).forEach((follower) => follower.stop()));
  afterAll(() => stack.down());

  it('starts with no tenant, no data folder and no superuser, and serves the console', async () => {
    const logins = `SELECT DISTINCT usename, usesuper FROM pg_stat_activity JOIN pg_user USING (usename)
                     WHERE application_name = 'carryover'`;
    const page = await member.request('GET', '/', undefined, { accept: 'text/html' });

    expect(tenantsAtFirst).toEqual([]);
    expect(await query(stack.superuserUrl, logins)).toEqual([{ usename: 'carryover', usesuper: false }]);
    expect([page.status, page.text]).toEqual([200, expect.stringContaining('<script')]);
    expect(await stack.isHealthy('api', [...stack.replicas][0])).toBe(true);
  });

  it('has its workers run jobs', async () => {
    const agent = await Agent.working(member, 'Rename the walrus');

    const indexed = () => query(stack.superuserUrl, `SELECT FROM search_documents WHERE subject_id = $1`, [agent.id]);
    await until('it is indexed', async () => (await indexed()).length);

    expect((await member.request('GET', '/v1/search?q=walrus')).text).toContain(agent.id);
  });

  it('serves the metrics of each process on a port that nginx does not lead to', async () => {
    for (const replica of stack.replicas) expect(await stack.scrape(replica)).toContain('carryover_database_up 1');
    for (const worker of stack.workers) expect(await stack.scrape(worker)).toContain('carryover_queue_up 1');

    expect([stack.replicas.size, stack.workers.length]).toEqual([2, 2]);
    expect((await fetch(`${stack.url}/metrics`)).status).toBe(403);
  });

  it('counts a worker as healthy only while it reaches Postgres', async () => {
    await query(stack.superuserUrl, `CREATE ROLE doomed LOGIN PASSWORD 'made-up' IN ROLE carryover_carryover_app`);
    const { href } = Object.assign(new URL(stack.superuserUrl), { username: 'doomed', password: 'made-up' });
    const worker = await stack.addWorker({ DATABASE_URL: href });
    const whileConnected = await stack.isHealthy('worker', worker);

    await query(stack.superuserUrl, 'ALTER ROLE doomed NOLOGIN');
    await query(
      stack.superuserUrl,
      `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'doomed'`,
    );

    expect([whileConnected, await stack.isHealthy('worker', worker)]).toEqual([true, false]);
    await worker.running.stop('SIGKILL');
  });

  it('passes on a stream event by event, and holds a long poll until there is news', async () => {
    const [agent, store] = [await Agent.working(member), await newStore()];
    const follower = await follow(agent);
    const { cursor } = await member.get(`${store}/changes`);
    const poll = member.get(`${store}/changes?cursor=${cursor}&wait=${LIMITS.changeWaitSeconds}`);

    const { data } = await agent.send(reply('small'));
    await follower.until('it arrives', () => follower.ids.length > 0, BEFORE_A_PING_MS);
    await member.post(`${store}/memories`, { path: '/news.md', content: 'news' });

    expect(follower.ids).toEqual([data[0].id]);
    expect((await poll).data).toMatchObject([{ path: '/news.md' }]);
  });

  it("serves over TLS a machine that trusts a private authority, and its hooks, which lack the shell's variables", async () => {
    const { url, authority } = stack.tls;
    const machine = new Machine({ NODE_EXTRA_CA_CERTS: authority });
    await machine.json('login', url, '--key', member.key);
    const { command } = await machine.json('connect', 'claude-code');

    const start = JSON.stringify({ hook_event_name: 'SessionStart', session_id: 'over-tls', cwd: machine.folder });
    await machine.spawn(['sh', '-c', `echo "$START" | ${command}`], { START: start, NODE_EXTRA_CA_CERTS: undefined })
      .ended;

    await until('it is recorded', async () => (await member.list('/v1/sessions?external_id=over-tls')).length);
  });

  it('tells a machine what to do if it does not trust the certificate, or asks a plain port for TLS', async () => {
    const login = async (url: string) => (await new Machine().run('login', url, '--key', member.key)).stderr;

    expect(await login(stack.tls.url)).toMatch(/certificate is not trusted.*NODE_EXTRA_CA_CERTS/);
    expect(await login(stack.url.replace('http:', 'https:'))).toMatch(/does not speak TLS.*http:\/\/[^\n]*\n$/);
  });

  it('takes a body at the limit, and refuses one byte more as the API would', async () => {
    const body = (bytes: number) => '{"name": "padded"}'.padEnd(bytes);

    const fitting = await member.request('POST', '/v1/memory_stores', body(LIMITS.bodyBytes));
    const refused = await member.request('POST', '/v1/memory_stores', body(LIMITS.bodyBytes + 1));

    expect([fitting.status, refused.status, refused.code]).toEqual([200, 413, 'body_too_large']);
    expect(ErrorResponse.parse(refused.body).error.message).toContain(String(LIMITS.bodyBytes));
  });

  it("records the caller's address, and not one that it claims", async () => {
    const headers = {
      authorization: `Bearer ${member.key}`,
      'content-type': 'application/json',
      'x-forwarded-for': '203.0.113.7',
    };
    const call = request(`${stack.url}/v1/keys`, { method: 'POST', headers, localAddress: '127.0.0.9' });

    const [response] = await once(call.end('{}'), 'response');
    await text(response);

    const audited = 'SELECT address FROM audit_entries WHERE request_id = $1';
    expect(await query(stack.superuserUrl, audited, [response.headers['request-id']])).toEqual([
      { address: '127.0.0.9' },
    ]);
  });

  it('sends no write to a replica that is stopping, which still serves whoever asks it', async () => {
    const agent = await Agent.working(member);
    const replica = await stack.addReplica({ CARRYOVER_DRAIN_DELAY: '15s' });
    const writes = () => replica.running.stderr.split('"method":"POST"').length - 1;
    await until('nginx has found it', async () => (await agent.send(reply('before'))) && writes() > 0);

    replica.running.child.kill('SIGTERM');
    await until('it is not ready', async () => (await fetch(`${replica.url}/readyz`)).status === 503);
    const [direct] = await once(get(`${replica.url}/healthz`), 'response');
    // The log is written in batches, so a later request's line shows that the earlier ones are in.
    const loggedWrites = async () => {
      const { headers } = await new Caller(replica.url, member.key).request('GET', '/v1/me');
      await replica.running.untilPrinted(new RegExp(headers.get('request-id')!));
      return writes();
    };
    const before = await loggedWrites();
    for (let count = 0; count < 20; count++) await agent.send(reply('after'));

    expect([direct.statusCode, direct.headers.connection]).toEqual([200, 'close']);
    expect(await loggedWrites()).toBe(before);
    expect(await stack.isHealthy('api', replica)).toBe(false);
    await replica.running.stop('SIGKILL');
  });

  it('drops no request and no event while every replica is replaced under load', async () => {
    const agents = await Promise.all([1, 2, 3, 4].map(() => Agent.working(member)));
    const streams = await Promise.all(agents.map(follow));
    const acknowledged = agents.map(() => []);
    const failures = [];
    const stopping = new AbortController();
    const load = agents.map(async (agent, index) => {
      while (!stopping.signal.aborted) {
        await Promise.all([agent.send(reply('load')), agent.read()]).then(
          ([{ data }]) => acknowledged[index].push(data[0].id),
          (error) => failures.push(String(error)),
        );
      }
    });

    const exits = [];
    try {
      for (const old of Array.from(stack.replicas)) {
        await stack.addReplica();
        exits.push((await old.running.stop()).code);
      }
    } finally {
      stopping.abort();
      await Promise.all(load);
    }

    expect([failures, exits]).toEqual([[], [0, 0]]);
    for (const [index, stream] of streams.entries()) {
      await stream.until('it has caught up', () => stream.ids.length >= acknowledged[index].length);
      expect(stream.ids).toEqual(acknowledged[index]);
      expect([stream.ids.length > 10, stream.connections > 1]).toEqual([true, true]);
    }
  });

  it('finishes a write that is under way when its replica stops listening', async () => {
    const agent = await Agent.working(member);
    const replica = await stack.addReplica({ CARRYOVER_DRAIN_DELAY: '' });
    const gate = await Gate.hold(stack.superuserUrl, 'LOCK TABLE session_events IN SHARE MODE', []);
    const write = new Caller(replica.url, member.key).post(`${agent.path}/events`, { events: [reply('held')] });
    await gate.untilBlocked(1);

    const stopped = replica.running.stop();
    const isRefused = () =>
      fetch(`${replica.url}/healthz`).then(
        () => false,
        () => true,
      );
    await until('it takes no more connections', isRefused).finally(() => gate.release());

    expect((await write).data).toHaveLength(1);
    expect((await stopped).code).toBe(0);
  });

  it('starts nothing on a database that a newer version has migrated', async () => {
    await query(
      stack.superuserUrl,
      `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at) VALUES ('new', '', '9999_future', now())`,
    );

    const services = ['migrate', 'api', 'worker'];
    const ends = await Promise.all(services.map((name) => stack.start(name, undefined, { CARRYOVER_PORT: '0' }).ended));

    for (const end of ends) {
      expect(end).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/9999_future, of a newer.*Upgrade this one/),
      });
    }
    expect((await member.request('GET', '/v1/me')).status).toBe(200);
  });
}

describeWith('docker-compose', 'docker-compose.yml', (compose) => {
  afterAll(() => Machine.disposeAll());
  fileSuite(compose);
  describeWith('postgres-18', 'as processes, on Postgres', (postgres) =>
    describeWith('redis-server', 'and Redis', (redis) =>
      describeWith('nginx', 'behind nginx', (nginx) => stackSuite({ compose, postgres, redis, nginx })),
    ),
  );
});
