// Behind PgBouncer in transaction mode, on the oldest and the newest Postgres.
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import pg from 'pg';
import { openAdmin } from '#libs/admin';
import { openCluster } from '#libs/cluster';
import { migrate } from '#libs/platform';
import { checkDirectUrl } from '../../libs/platform/src/database/hints.js';
import { Agent, reply } from '../support/agent.js';
import { createDatabase, query } from '../support/database.js';
import { Follower } from '../support/follower.js';
import { filledIn, rowsOf, SECRET_KEY } from '../support/furnished.js';
import { Gate } from '../support/gate.js';
import { delayNotifications } from '../support/late-notifications.js';
import { CHECKOUT, Machine } from '../support/machine.js';
import { startPgBouncer } from '../support/pgbouncer.js';
import { describeWith } from '../support/programs.js';
import { until } from '../support/until.js';
import { HOUR, World } from '../support/world.js';

/** A stream also reads at each ping, so an event that takes this long had no hint. */
const BEFORE_A_PING_MS = 14_000;

const LEFTOVERS = `
  SELECT current_user = session_user AS own_role, current_setting('search_path') AS path,
         coalesce(current_setting('app.tenant', true), '') AS tenant,
         (SELECT count(*)::int FROM pg_prepared_statements) AS statements,
         (SELECT count(*)::int FROM pg_listening_channels()) AS channels,
         (SELECT count(*)::int FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()) AS locks`;

async function expectNoLeftovers(poolerUrl: string) {
  for (let turn = 0; turn < 8; turn++) {
    expect(await query(poolerUrl, LEFTOVERS)).toEqual([
      { own_role: true, path: '"$user", public', tenant: '', statements: 0, channels: 0, locks: 0 },
    ]);
  }
}

function archiveSuite(program: string, serverUrl: () => string) {
  const released = (name: string) => join(CHECKOUT, 'test/upgrade/0.1.0-alpha', `${name}.jsonl.gz`);

  async function newInstallation() {
    const { url, superuserUrl } = await createDatabase(serverUrl());
    const pooler = await startPgBouncer(program, url);
    // It has to open several connections for these, and then gives no two transactions in a row the same one.
    const gates = await Promise.all([1, 2, 3].map(() => Gate.hold(pooler.url, 'SELECT', [])));
    await Promise.all(gates.map((gate) => gate.release()));
    const operator = new Machine({ DATABASE_URL: pooler.url, CARRYOVER_SECRET_KEY: SECRET_KEY });
    return { pooler, operator, rows: (tenantId?: string) => rowsOf(superuserUrl, tenantId) };
  }

  it('restores an older backup, takes a new one, and restores every row of that', async () => {
    const [first, second] = [await newInstallation(), await newInstallation()];
    const file = join(first.operator.folder, 'backup');

    await first.operator.json('admin', 'restore', released('backup'));
    await first.operator.json('admin', 'backup', file);
    await second.operator.json('admin', 'restore', file);

    expect(filledIn(await second.rows())).toEqual(expect.arrayContaining(['memory_versions', 'session_events']));
    expect(await second.rows()).toEqual(await first.rows());
    for (const { pooler } of [first, second]) await expectNoLeftovers(pooler.url);
  });

  it('imports, exports and deletes a tenant', async () => {
    const { pooler, operator, rows } = await newInstallation();

    const { id, slug } = await operator.json('admin', 'tenant', 'import', released('tenant'));
    const exported = await operator.json('admin', 'tenant', 'export', slug, 'tenant');
    const held = Object.values(await rows(id)).flat().length;
    await operator.json('admin', 'tenant', 'delete', slug, '--yes');

    expect([exported.rows, filledIn(await rows(id))]).toEqual([held, []]);
    await expectNoLeftovers(pooler.url);
  });
}

function poolerSuite(program: string, serverUrl: () => string, hasDirectUrl: boolean) {
  const env: NodeJS.ProcessEnv = {};
  const world = new World({ env });
  let pooler;
  let applied: string[];
  let second;

  beforeAll(async () => {
    world.database = await createDatabase(serverUrl());
    pooler = await startPgBouncer(program, world.database.url);
    env.DATABASE_URL = pooler.url;
    if (hasDirectUrl) env.CARRYOVER_DIRECT_DATABASE_URL = world.database.url;
    applied = (await Promise.all([migrate(pooler.url), migrate(pooler.url)])).flat();
    world.admin = await openAdmin(world.config(), { clock: world.clock });
    ({ url: world.url } = await world.startServer({ worker: true }));
    second = await world.startServer();
  });
  afterAll(() => world.stop());

  it('applies each migration once, though two ask at a time', async () => {
    const ledger = await world.sql('SELECT migration_name FROM _prisma_migrations ORDER BY 1');

    expect(applied.toSorted()).toEqual(ledger.map((row) => row.migration_name));
  });

  it('keeps tenants apart and each log in order, with more callers than connections', async () => {
    const agents = await Promise.all([1, 2, 3].map(async () => Agent.start(await world.newMember())));

    await Promise.all(agents.flatMap((agent) => Array.from({ length: 10 }, () => agent.send(reply(agent.id)))));

    for (const agent of agents) {
      const events = await agent.events('types[]=agent.message');
      expect(events.map(({ content }) => content[0].text)).toEqual(Array(10).fill(agent.id));
      expect(await agent.member.list('/v1/sessions')).toMatchObject([{ id: agent.id }]);
    }
  });

  it('writes, reads and finds a memory, and lets one of several take a path', async () => {
    const member = await world.newMember({ role: 'admin' });
    const memories = `/v1/memory_stores/${(await member.get('/v1/workspaces/default')).memory_store_id}/memories`;
    const write = () => member.request('POST', memories, { path: '/walrus.md', content: 'The walrus sleeps.' });

    const replies = await Promise.all([write(), write(), write(), write(), write(), write()]);

    expect(replies.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 409, 409, 409, 409, 409]);
    const { id } = replies.find(({ status }) => status === 200)!.body;
    for (const read of await Promise.all(replies.map(() => member.get(`${memories}/${id}`))))
      expect(read.content).toBe('The walrus sleeps.');
    expect((await member.get('/v1/search?q=walrus')).data).toMatchObject([{ id }]);
  });

  it("wakes a stream for another server's events", async () => {
    const agent = await Agent.working(await world.newMember());
    const follower = await Follower.start(agent, second.url);
    const sent = [];
    const sendThree = async () => {
      for (const text of ['one', 'two', 'three']) {
        sent.push((await agent.send(reply(text))).data[0].id);
        await follower.until('it arrives', () => follower.ids.length === sent.length, BEFORE_A_PING_MS);
      }
    };

    await sendThree().finally(() => follower.stop());

    expect(follower.ids).toEqual(sent);
    expect((await world.sql('SELECT FROM hints.recent')).length > 0).toBe(!hasDirectUrl);
  });

  it('runs jobs', async () => {
    const agent = await Agent.start(await world.newMember());

    await world.pass(3 * HOUR, agent.member);

    expect(await agent.events('types[]=carryover.session_ended')).toMatchObject([{ reason: 'quiet' }]);
  });

  it("leaves nothing on the pooler's connections, and logs no fault", async () => {
    await expectNoLeftovers(pooler.url);
    expect(pooler.running.stderr).not.toContain('WARNING');
    expect(world.logs.filter((line) => /"level":"(warn|error)"/.test(line))).toEqual([]);
  });

  if (hasDirectUrl) {
    it('refuses a direct URL that leads to the pooler or to another database, by its name', async () => {
      const other = await createDatabase(serverUrl());

      await Promise.all(
        [pooler.url, other.url].map((url) =>
          expect(world.startServer({ env: { CARRYOVER_DIRECT_DATABASE_URL: url } })).rejects.toThrow(
            'CARRYOVER_DIRECT_DATABASE_URL: must lead to the database of DATABASE_URL',
          ),
        ),
      );
    });

    it('takes a direct URL that leads to a pooler in session mode, and hears through it', async () => {
      const inSessionMode = await startPgBouncer(program, world.database.url, { mode: 'session' });
      const server = await world.startServer({ env: { CARRYOVER_DIRECT_DATABASE_URL: inSessionMode.url } });
      const agent = await Agent.working(await world.newMember());
      const follower = await Follower.start(agent, server.url);

      const { data } = await agent.send(reply('heard'));
      await follower
        .until('it arrives', () => follower.ids.length > 0, BEFORE_A_PING_MS)
        .finally(() => follower.stop());

      expect(follower.ids).toEqual([data[0].id]);
    });
  } else {
    it('hears a hint that commits after a later one', async () => {
      const agent = await Agent.working(await world.newMember());
      const follower = await Follower.start(agent, second.url);
      const unpooled = await world.startServer({ env: { DATABASE_URL: world.database.url } });
      const late = new pg.Client(world.database.url);
      await late.connect();
      await late.query('BEGIN');
      await late.query('INSERT INTO hints.recent (topics) VALUES ($1)', [
        [`${agent.member.about.tenantId}/${agent.id}`],
      ]);
      await agent.send(reply('hinted at once'));
      await follower.until('the later hint is heard', () => follower.ids.length === 1);

      await agent.member.via(unpooled).post(`${agent.path}/events`, { events: [reply('hinted late')] });
      await late.query('COMMIT').finally(() => late.end());

      await follower.until('it arrives', () => follower.ids.length === 2, BEFORE_A_PING_MS);
      follower.stop();
      expect(follower.connections).toBe(1);
    });

    it('clears old hints away', async () => {
      await world.sql(`UPDATE hints.recent SET sent_at = '2000-01-01'`);

      await world.startServer();

      const old = () => world.sql(`SELECT FROM hints.recent WHERE sent_at < '2001-01-01'`);
      expect(await until('they are gone', async () => (await old()).length === 0)).toBe(true);
    });
  }
}

describeWith('pgbouncer', 'behind PgBouncer', (program) => {
  afterAll(() => Machine.disposeAll());

  it.each([
    ['its own notification', 'SELECT'],
    ["another process's notification", 'LISTEN'],
  ])('refuses it as a direct URL though %s would come with the answer to a %s', async (_, command) => {
    const { url } = await createDatabase();
    const late = await delayNotifications(url, command);
    const pooler = await startPgBouncer(program, late.url, { size: 1 });
    await query(pooler.url, 'LISTEN another');
    await query(url, 'NOTIFY another');

    await expect(checkDirectUrl(pooler.url, url).finally(late.close)).rejects.toThrow('not through a pooler');
  });

  for (const version of ['postgres-15', 'postgres-18'] as const) {
    describeWith(version, `on ${version}`, (bin) => {
      let cluster;
      beforeAll(async () => {
        cluster = await openCluster({ home: new Machine().home, env: { CARRYOVER_PG_BIN: bin }, throwaway: true });
      });
      afterAll(() => cluster.close());

      describe('with a direct URL too', () => poolerSuite(program, () => cluster.superuserUrl, true));
      describe('with no other way in', () => poolerSuite(program, () => cluster.superuserUrl, false));
      describe('with archives', () => archiveSuite(program, () => cluster.superuserUrl));
    });
  }
});
