import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { connect } from 'node:net';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { LIMITS } from '#libs/contract';
import { byteaArray, Database, Log, migrate, NO_TENANT, Prisma, textArray, Tracing } from '#libs/platform';
import { Agent } from './support/agent.js';
import { Caller } from './support/caller.js';
import { createDatabase, query } from './support/database.js';
import { until } from './support/until.js';
import { useWorld } from './support/world.js';

const world = useWorld({ worker: false });

const column = async (text: string, ...values) =>
  (await world.sql(text, ...values)).map((row) => Object.values(row)[0]);

describe('the catalog', () => {
  // The others are the installation's, or are needed before a tenant is known.
  const TABLES = `
    SELECT c.* FROM pg_class c
     WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p')
       AND relname NOT IN ('installation', '_prisma_migrations', 'rate_windows', 'device_requests',
                           'maintenance', 'operator_keys')`;

  it('forces row-level security on every table, with one policy that compares the tenant', async () => {
    const tables = await world.sql(`
      SELECT relname, relrowsecurity AND relforcerowsecurity AS forced,
             ARRAY(SELECT format('%s %s %s', polcmd, pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid))
                     FROM pg_policy WHERE polrelid = t.oid
                      AND polroles <> ARRAY[(SELECT system_role::regrole::oid FROM installation)]) AS policies
        FROM (${TABLES}) t`);

    expect(tables.length).toBeGreaterThan(15);
    const unusual = {
      tenants: 'id = current_tenant()',
      search_postings: 'tenant_id = ( SELECT current_tenant() AS current_tenant)',
    };
    expect(tables).toEqual(
      tables.map(({ relname }) => ({
        relname,
        forced: true,
        policies: [`* (${unusual[relname] ?? 'tenant_id = current_tenant()'}) `],
      })),
    );
  });

  it('leads every unique key and foreign key with the tenant', async () => {
    const tenantColumn = `(SELECT attnum FROM pg_attribute WHERE attrelid = t.oid AND attname = 'tenant_id')`;

    expect(
      await column(`
        SELECT indexrelid::regclass::text FROM (${TABLES}) t JOIN pg_index ON indrelid = t.oid
         WHERE indisunique AND indkey[0] <> ${tenantColumn}
        UNION ALL
        SELECT conname::text FROM (${TABLES}) t JOIN pg_constraint ON conrelid = t.oid
         WHERE contype = 'f' AND conkey[1] <> ${tenantColumn}`),
    ).toEqual([]);
  });

  it("gives the application's role no power beyond reading and writing rows", async () => {
    expect(
      await world.sql(`
        SELECT rolsuper OR rolbypassrls OR rolcreaterole OR rolcanlogin AS powerful,
               EXISTS (SELECT FROM pg_auth_members WHERE member = r.oid) AS inherits,
               EXISTS (SELECT FROM (${TABLES}) t
                        WHERE relowner = r.oid OR has_table_privilege(r.oid, t.oid, 'TRUNCATE, TRIGGER, REFERENCES')) AS owns,
               has_schema_privilege(r.oid, 'public', 'CREATE') AS creates
          FROM pg_roles r JOIN installation ON rolname = app_role`),
    ).toEqual([{ powerful: false, inherits: false, owns: false, creates: false }]);
  });

  it('has only these ways to look across tenants', async () => {
    expect(
      await column(`
        SELECT proname FROM pg_proc, installation
         WHERE pronamespace = 'public'::regnamespace AND prosecdef ORDER BY 1`),
    ).toEqual([
      'count_admission_leases',
      'count_leases',
      'count_links',
      'find_credential',
      'find_tenant_of_code',
      'list_due_jobs',
      'list_tenants',
      'list_tenants_of_person',
      'list_tenants_signed_in',
      'list_tenants_with_provider',
      'offer_due_jobs',
    ]);
    expect(
      await column(`
        SELECT proname FROM pg_proc, installation
         WHERE pronamespace = 'public'::regnamespace AND prosecdef
           AND (proowner <> system_role::regrole OR proconfig IS NULL OR has_function_privilege('public', pg_proc.oid, 'EXECUTE'))
        UNION ALL
        SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('v', 'm')`),
    ).toEqual([]);
  });

  it("has the columns of Prisma's models, and no others", async () => {
    const camel = (name: string) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    const tables = await world.sql(`
      SELECT array_agg(column_name::text) AS columns FROM information_schema.columns
       WHERE table_schema = 'public' AND table_name <> '_prisma_migrations' GROUP BY table_name`);
    const models = Object.keys(Prisma.ModelName).map((model) => Object.keys(Prisma[`${model}ScalarFieldEnum`]));
    const sorted = (lists: string[][]) => lists.map((names) => names.map(camel).toSorted().join()).toSorted();

    expect(sorted(models)).toEqual(sorted(tables.map(({ columns }) => columns)));
  });
});

describe('the door to the database', () => {
  let db: Database;
  let tenants: string[];

  async function open(env) {
    const opened = new Database(world.config(env), new Log('silent'), new Tracing(world.config(), new Log('silent')));
    await opened.onModuleInit();
    return opened;
  }

  beforeAll(async () => {
    await world.sql(`ALTER DATABASE ${world.database.name} SET timezone = 'Asia/Tokyo'`);
    db = await open({ CARRYOVER_DATABASE_POOL: '1' });
    tenants = [(await world.newMember()).about.tenantId, (await world.newMember()).about.tenantId];
  });
  afterAll(() => db.onApplicationShutdown());

  const job = (id: string) => ({ id, kind: 'handoff.expire', subjectId: 'x', dueAt: new Date('2099-01-01T00:00:00Z') });

  it('shows a query with no tenant nothing, on the one connection that has just served a tenant', async () => {
    expect(await db.inTenant(tenants[0], (tx) => tx.sql`SELECT FROM members`)).toHaveLength(1);
    expect(await db.withoutTenant((tx) => tx.sql`SELECT FROM members`)).toEqual([]);
    expect(await query(world.database.url, 'SELECT FROM members')).toEqual([]);
  });

  it('holds even when the URL names a superuser', async () => {
    const powerful = await open({ DATABASE_URL: world.database.superuserUrl });

    const seen = await powerful.inTenant(tenants[0], (tx) => tx.prisma.member.findMany());
    await powerful.onApplicationShutdown();

    expect(seen).toMatchObject([{ tenantId: tenants[0] }]);
  });

  it("refuses to write another tenant's row", async () => {
    const write = db.inTenant(tenants[0], (tx) =>
      tx.prisma.outboxJob.create({ data: { ...job('j'), tenantId: tenants[1] } }),
    );

    await expect(write).rejects.toThrow('row-level security');
  });

  it('crosses nothing in 100 interleaved transactions of two tenants on two connections', async () => {
    const pair = await open({ CARRYOVER_DATABASE_POOL: '2' });

    const seen = await Promise.all(
      Array.from({ length: 100 }, (_, index) =>
        pair.inTenant(tenants[index % 2], async (tx) => {
          await tx.prisma.outboxJob.createMany({ data: job(`cross-${index}`) });
          const rows = await tx.sql<{ id: string }>`SELECT id FROM outbox WHERE id LIKE 'cross-%'`;
          return [...new Set(rows.map(({ id }) => Number(id.slice(6)) % 2))];
        }),
      ),
    );
    await pair.onApplicationShutdown();

    expect(seen).toEqual(seen.map((_, index) => [index % 2]));
  });

  it('puts Prisma and SQL in one transaction, in UTC, and runs nothing after a rollback', async () => {
    const actions = [];
    const failing = db.inTenant(tenants[0], async (tx) => {
      tx.afterCommit(() => actions.push('ran'));
      await tx.prisma.outboxJob.createMany({ data: job('undone') });
      expect(await tx.sql`SELECT due_at FROM outbox WHERE id = 'undone'`).toEqual([{ dueAt: job('').dueAt }]);
      expect(await tx.prisma.outboxJob.findFirst({ where: { id: 'undone' } })).toMatchObject(job('undone'));
      throw new Error('changed my mind');
    });

    await expect(failing).rejects.toThrow('changed my mind');
    expect([...actions, ...(await world.sql(`SELECT FROM outbox WHERE id = 'undone'`))]).toEqual([]);
  });

  it('does not report success when a swallowed error has rolled the transaction back', async () => {
    await expect(db.inTenant(tenants[0], (tx) => tx.sql`SELECT 1 / 0`.catch(() => 'fine'))).rejects.toThrow(
      'rolled back',
    );
  });

  it('throws on any handle that is kept past its transaction', async () => {
    const kept = await db.inTenant(tenants[0], (tx) => Promise.resolve({ tx, members: tx.prisma.member }));

    await db.inTenant(tenants[1], async () => {
      await expect(kept.members.findMany()).rejects.toThrow('has ended');
      await expect(kept.tx.sql`SELECT FROM members`).rejects.toThrow('has ended');
    });
  });

  it('gives a reader its tenant in each round trip, lets it change nothing, and leaves no scope behind', async () => {
    const powerful = await open({ DATABASE_URL: world.database.superuserUrl, CARRYOVER_DATABASE_POOL: '1' });
    const twice = async ({ sql }) => [
      await sql`SELECT tenant_id FROM members`,
      await sql`SELECT tenant_id FROM members`,
    ];

    for (const tenantId of tenants)
      expect(await powerful.reading(tenantId, twice)).toEqual([[{ tenantId }], [{ tenantId }]]);
    expect(await powerful.reading(NO_TENANT, twice)).toEqual([[], []]);
    await expect(powerful.reading(tenants[0], ({ sql }) => sql`DELETE FROM outbox`)).rejects.toThrow('read-only');
    await powerful.onApplicationShutdown();
  });

  it('runs no work if its role cannot be taken, even work that goes on after the error', async () => {
    const roleless = await open({ DATABASE_URL: world.database.superuserUrl });
    roleless.installation.appRole = 'no_such_role';
    const outcomes = [];
    const stubborn = async (tx) => {
      const tries = [
        () => tx.sql`SELECT FROM members`,
        () => tx.sql`SELECT FROM members`,
        () => tx.prisma?.member.count(),
      ];
      for (const attempt of tries) outcomes.push(await attempt()?.catch(({ message }) => message));
    };

    await roleless.reading(tenants[0], stubborn);
    await expect(roleless.inTenant(tenants[0], stubborn)).rejects.toThrow('rolled back');
    await roleless.onApplicationShutdown();

    const refusal = 'role "no_such_role" does not exist';
    expect(outcomes).toEqual([refusal, refusal, undefined, refusal, refusal, refusal]);
  });

  it('sends statements that are asked for together as one batch, and can run one again after it failed', async () => {
    const stamp = (sql, divisor) => sql`SELECT 1 / ${divisor}::int, now()::text AS began_at`;
    const together =
      (...divisors) =>
      ({ sql }) =>
        Promise.allSettled(divisors.map((one) => stamp(sql, one)));

    const failed = await db.inTenant(tenants[0], together(0, 1)).catch(({ cause }) => cause.message);
    const [first, second] = await db.reading(tenants[0], together(1, 1));

    expect(failed).toBe('division by zero');
    expect(first).toMatchObject({ value: [{ beganAt: expect.any(String) }] });
    expect(second).toEqual(first);
  });

  it('gives each of the reads that share a round trip its own rows', async () => {
    const ask = (number) =>
      db.lookUp(tenants[0], async ({ sql }) => (await sql`SELECT ${number}::int AS number, now()::text AS at`)[0]);

    const together = await Promise.all([1, 2, 3].map(ask));

    expect(together).toEqual([1, 2, 3].map((number) => ({ number, at: together[0].at })));
    expect((await ask(4)).at).not.toBe(together[0].at);
  });

  it("shares a round trip with no other tenant's lookup, and fails none for another's fault", async () => {
    const ask = (tenantId, divisor) =>
      db.lookUp(tenantId, ({ sql }) => sql`SELECT id, 1 / ${divisor}::int AS one FROM tenants`).catch(String);

    expect(await Promise.all(tenants.map((id) => ask(id, 1)))).toEqual(tenants.map((id) => [{ id, one: 1 }]));
    expect(await Promise.all([ask(tenants[0], 0), ask(tenants[0], 1)])).toEqual([
      'error: division by zero',
      [{ id: tenants[0], one: 1 }],
    ]);
  });

  it("answers each tenant's Prisma lookups from its own rows, though they are alike and made in one tick", async () => {
    const fresh = await open({});
    const everyone = await world.sql('SELECT tenant_id, id FROM members WHERE tenant_id = ANY($1)', tenants);
    let release;
    const bothReady = new Promise((resolve) => (release = resolve));
    let ready = 0;
    const look = (tx) =>
      Promise.all(
        everyone.map(({ tenant_id: tenantId, id }) =>
          tx.prisma.member.findUnique({ where: { tenantId_id: { tenantId, id } } }),
        ),
      );

    const seen = await Promise.all(
      tenants.map((tenantId) =>
        fresh.inTenant(tenantId, async (tx) => {
          const first = await look(tx);
          if (++ready === tenants.length) release();
          await bothReady;
          return [...first, ...(await look(tx))].flatMap((member) => member?.tenantId ?? []);
        }),
      ),
    );

    await fresh.onApplicationShutdown();

    expect(seen.map((owners) => [...new Set(owners)])).toEqual(tenants.map((tenantId) => [tenantId]));
  });

  describe('a deferred statement', () => {
    const owe = (tx, id) => tx.defer`
      INSERT INTO outbox (id, kind, subject_id, due_at) VALUES (${id}, 'handoff.expire', 'x', '2099-01-01')`;
    const stored = async (id) => (await world.sql('SELECT FROM outbox WHERE id = $1', id)).length;

    it('is run before later SQL, before Prisma, and with the commit', async () => {
      const seen = await db.inTenant(tenants[0], async (tx) => {
        owe(tx, 'deferred-1');
        const bySql = await tx.sql`SELECT FROM outbox WHERE id LIKE 'deferred-%'`;
        owe(tx, 'deferred-2');
        const byPrisma = await tx.prisma.outboxJob.count({ where: { id: { startsWith: 'deferred-' } } });
        owe(tx, 'deferred-3');
        return [bySql.length, byPrisma];
      });

      expect([...seen, await stored('deferred-3')]).toEqual([1, 2, 1]);
    });

    it('that fails undoes its transaction, and nothing is told of a commit', async () => {
      const told = [];
      const twice = db.inTenant(tenants[0], (tx) => {
        tx.afterCommit(() => told.push('committed'));
        for (const id of ['twice', 'twice']) owe(tx, id);
        return Promise.resolve();
      });

      await expect(twice).rejects.toThrow('duplicate key');
      expect([told, await stored('twice')]).toEqual([[], 0]);
    });

    it('fails a rehearsal as it would the real thing', async () => {
      const twice = db.rehearse(tenants[0], (tx) => Promise.resolve(['again', 'again'].map((id) => owe(tx, id))));

      await expect(twice).rejects.toThrow('duplicate key');
    });

    it('is not committed after a failure that the work caught, nor taken after the end', async () => {
      let kept;
      const careless = db.inTenant(tenants[0], async (tx) => {
        kept = tx;
        await tx.prisma.outboxJob.create({ data: { ...job('j'), tenantId: tenants[1] } }).catch(() => undefined);
        owe(tx, 'careless');
      });

      await expect(careless).rejects.toThrow('current transaction is aborted');
      expect(await stored('careless')).toBe(0);
      expect(() => owe(kept, 'late')).toThrow('This transaction has ended.');
    });
  });

  it('takes arrays in their binary form', async () => {
    const [texts, buffers] = [
      ['', 'NULL', '{"a\\",}', 'ü😀'],
      [Buffer.of(), Buffer.of(0, 255)],
    ];

    const rows = await db.reading(
      tenants[0],
      ({ sql }) => sql`
        SELECT ${textArray(texts)}::text[] AS texts, ${byteaArray(buffers)}::bytea[] AS buffers, ${textArray([])}::text[] AS none`,
    );

    expect(rows).toEqual([{ texts, buffers, none: [] }]);
  });

  it('refuses locks taken out of order', async () => {
    const backwards = db.inTenant(randomUUID(), async (tx) => {
      await tx.lock('handoffScope', 'a');
      await tx.lock('session', 'a');
    });

    await expect(backwards).rejects.toThrow('The session lock must be taken before the handoffScope lock.');
  });

  it.each([
    ['ALTER ROLE $role BYPASSRLS', 'ALTER ROLE $role NOBYPASSRLS', 'bypasses row-level security'],
    [
      'ALTER TABLE handoffs NO FORCE ROW LEVEL SECURITY',
      'ALTER TABLE handoffs FORCE ROW LEVEL SECURITY',
      'not forced on handoffs',
    ],
    ['GRANT $system TO $role', 'REVOKE $system FROM $role', 'is a member of'],
  ])('refuses to serve after %s', async (damage, repair, cause) => {
    const [roles] = await world.sql('SELECT * FROM installation');
    const run = (text: string) =>
      world.sql(text.replace('$role', roles.app_role).replace('$system', roles.system_role));
    await run(damage);

    await expect(world.startServer().finally(() => run(repair))).rejects.toThrow(cause);
  });
});

describe('migrations', () => {
  it('are applied once when three processes start together', async () => {
    const { url } = await createDatabase();

    const applied = (await Promise.all([migrate(url), migrate(url), migrate(url)])).flat();

    expect(applied.toSorted()).toEqual(await column('SELECT migration_name FROM _prisma_migrations ORDER BY 1'));
    expect(await migrate(url)).toEqual([]);
  });

  it.each([
    [`SET checksum = 'edited'`, 'differs from the one that was applied'],
    [`SET migration_name = '9999_future'`, 'of a newer Carryover'],
  ])('refuse a database whose ledger has %s', async (change, cause) => {
    const { url } = await createDatabase();
    await migrate(url);
    await query(url, `UPDATE _prisma_migrations ${change} WHERE migration_name = '0001_platform'`);

    await expect(migrate(url)).rejects.toThrow(cause);
  });

  it('say what a login lacks, and never its password', async () => {
    const { url, name } = await createDatabase();
    await world.sql(`ALTER ROLE ${name} NOCREATEROLE`);

    await expect(migrate(url)).rejects.toThrow(/cannot migrate.*CREATEROLE/);
    const wrong = Object.assign(new URL(url), { password: 'not-the-password' }).href;
    await expect(migrate(wrong)).rejects.toThrow(
      /^Cannot connect to Postgres at 127.0.0.1:\d+: password authentication failed for user "\w+"$/,
    );
  });
});

describe('a request', () => {
  it('has one id in its header, its error and its log line, which never holds the query', async () => {
    const member = await world.newMember();

    const { headers, body } = await member.request('GET', '/v1/sessions/sesn_missing?q=private-words');

    expect(body).toEqual({
      type: 'error',
      error: { type: 'not_found_error', message: 'Session not found.', details: { error_code: 'not_found' } },
      request_id: headers.get('request-id'),
    });
    const line = await until('it is logged', () => world.logs.find((entry) => entry.includes(body.request_id)));
    expect(JSON.parse(line)).toMatchObject({ level: 'info', method: 'GET', route: '/v1/sessions/:id', status: 404 });
    expect(line).not.toContain('private-words');
  });

  it.each([
    ['cut-off JSON', '{"summary": "s', 400, 'The body is not valid JSON at position 14.'],
    ['UTF-16', Buffer.from('\ufeff{}', 'utf16le'), 400, 'The body is not UTF-8 text.'],
    ['a list', '[]', 400, 'Invalid input: expected object, received array'],
    ['deep nesting', '['.repeat(1_000_000), 400, 'The body is over the limit of 128 levels of nesting.'],
    ['too many values', `[${'0,'.repeat(300_000)}0]`, 400, 'The body is over the limit of 200000 values.'],
    ['too many bytes', Buffer.alloc(LIMITS.bodyBytes + 1, ' '), 413, 'The body is over the limit of 8388608 bytes.'],
    ['a long text', { summary: 'x'.repeat(16_001) }, 400, 'summary: is longer than the limit of 16000 characters'],
    ['only a control code', { summary: '\x07' }, 400, 'summary: must not be empty'],
    ['a lone surrogate', '{"summary":"\\ud83d"}', 400, 'summary: must not contain a lone surrogate'],
  ])('with %s is refused, and told why', async (_, body, status, message) => {
    expect(await (await world.newMember()).request('POST', '/v1/handoffs', body)).toMatchObject({ status, message });
  });

  it('with a byte-order mark, or brackets inside its strings, is read as it should be', async () => {
    const summary = `\\"${'['.repeat(500)}`;

    expect(await (await world.newMember()).post('/v1/handoffs', `\ufeff${JSON.stringify({ summary })}`)).toMatchObject({
      summary,
    });
  });

  it.each([{ 'content-length': String(2 ** 40) }, {}])(
    'that is too large is refused before it has all arrived: %j',
    async (length) => {
      const member = await world.newMember();
      const request = httpRequest(`${world.url}/v1/handoffs`, {
        method: 'POST',
        headers: { 'x-api-key': member.key, ...length },
      });

      const status = await new Promise((resolve, reject) => {
        request.on('response', ({ statusCode }) => resolve(statusCode)).on('error', reject);
        request.write(Buffer.alloc(LIMITS.bodyBytes + 1, ' '));
      });
      request.destroy();

      expect(status).toBe(413);
    },
  );

  it('with a cursor from before the calendar, or a flood of metadata, is refused', async () => {
    const { member, path } = await Agent.start(await world.newMember());
    const page = Buffer.from('["0000-01-01T00:00:00Z","x"]').toString('base64url');
    const metadata = Object.fromEntries(Array.from({ length: 1000 }, (_, index) => [index, 7]));

    expect((await member.request('GET', `/v1/sessions?page=${page}`)).message).toMatch(/^page: /);
    expect((await member.request('POST', path, { metadata })).message).toBe(
      'metadata: has more than the limit of 16 pairs',
    );
  });

  it('whose statement is cancelled gets a 503, through Prisma as through SQL', async () => {
    const { member, path } = await Agent.start(await world.newMember());
    const gate = await world.hold('LOCK sessions');
    const underWay = [member.request('GET', '/v1/sessions'), member.request('GET', path)];
    await gate.untilBlocked(2);

    await world.sql(
      `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'`,
    );

    expect(await Promise.all(underWay).finally(() => gate.release())).toMatchObject([{ status: 503 }, { status: 503 }]);
  });

  it('that meets a bug gets fixed words, while the log gets the cause', async () => {
    const member = await world.newMember();
    await world.sql(`ALTER TABLE handoffs ADD CONSTRAINT tripwire CHECK (summary <> 'private words')`);

    const { status, body } = await member.request('POST', '/v1/handoffs', { summary: 'private words' });

    expect([status, body.error.message]).toEqual([500, 'Something went wrong on the server.']);
    const logged = world.logs.filter((line) => line.includes(body.request_id)).join('');
    expect(logged).toContain('tripwire');
    expect(logged).not.toContain('private words');
  });

  it('gets a fixed 503 while the database is away, also in mid-transaction, and is served once it is back', async () => {
    const agent = await Agent.start(await world.newMember());
    const { name, url } = world.database;
    const anyone = new Caller(world.url);
    const gate = await world.holdLock(agent.member, 'session', agent.id);
    const underWay = agent.member.request('POST', `${agent.path}/close`);
    await gate.untilBlocked(1);

    await world.sql(`ALTER ROLE ${name} NOLOGIN`);
    await world.sql(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '${name}'`);
    const answers = [
      await underWay,
      await agent.member.request('GET', agent.path),
      await anyone.request('GET', '/readyz'),
    ];
    const alive = await anyone.request('GET', '/healthz');
    await gate.release();
    await world.sql(`ALTER ROLE ${name} LOGIN`);

    const unavailable = {
      status: 503,
      code: 'dependency_unavailable',
      message: 'The service is unavailable. Try again shortly.',
    };
    expect([...answers, alive]).toMatchObject([unavailable, unavailable, unavailable, { status: 200 }]);
    expect(world.logs.join('')).not.toContain(new URL(url).password);
    expect((await agent.read()).state).toBe('open');
  });

  it('that is under way when the server is told to stop is finished, and no new one is taken', async () => {
    const server = await world.startServer();
    const agent = await Agent.start((await world.newMember()).via(server));
    const gate = await world.holdLock(agent.member, 'session', agent.id);
    const unused = connect(Number(new URL(server.url).port), '127.0.0.1');
    await once(unused, 'connect');
    const underWay = agent.close();
    await gate.untilBlocked(1);

    const stopping = server.close();
    // Were it left for the end of the grace period, the request would be cut off with it.
    await once(unused, 'close');
    await until('the port is closed', () =>
      fetch(`${server.url}/healthz`).then(
        () => false,
        () => true,
      ),
    );
    await gate.release();

    expect((await underWay).state).toBe('closed');
    await stopping;
  });
});

describe('the OpenAPI document', () => {
  it('describes bodies, queries and answers, and every reference in it resolves', async () => {
    const document = await new Caller(world.url).get('/openapi.json');
    const { requestBody, responses } = document.paths['/v1/sessions/attach'].post;

    expect(requestBody.content['application/json'].schema.required).toEqual(['cwd', 'harness', 'external_id']);
    expect(responses[200].content['application/json'].schema).toEqual({ $ref: '#/components/schemas/Attachment' });
    expect(document.paths['/v1/sessions'].get.parameters.map(({ name }) => name)).toContain('include_archived');
    const references = [...JSON.stringify(document).matchAll(/"\$ref":"(.+?)"/g)].map(([, reference]) => reference);
    expect(Object.keys(document.components.schemas).map((name) => `#/components/schemas/${name}`)).toEqual(
      expect.arrayContaining([...new Set(references)]),
    );
  });
});
