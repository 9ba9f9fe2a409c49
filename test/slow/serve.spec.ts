import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it } from '@jest/globals';
import { saveSignIn } from '#libs/client';
import { createDatabase, query } from '../support/database.js';
import { Gate } from '../support/gate.js';
import { CHECKOUT, freePort, isListening, Machine, occupy, whoAmI } from '../support/machine.js';
import { majorOf, pausingInitdb, removeScriptFolders } from '../support/postgres-wrappers.js';
import { describeWith } from '../support/programs.js';
import { until } from '../support/until.js';

afterEach(async () => {
  await Machine.disposeAll();
  removeScriptFolders();
});

const portOf = (url: string) => Number(new URL(url).port);
const holdTable = (url: string, table: string, mode: string) => Gate.hold(url, `LOCK ${table} IN ${mode} MODE`, []);

/** A machine whose DATABASE_URL names a migrated database with no tenant. */
async function withOutsideDatabase() {
  const database = await createDatabase();
  const machine = new Machine({ DATABASE_URL: database.url });
  expect((await machine.json('admin', 'migrate')).applied).toContain('0001_platform');
  return { database, machine };
}

describe('an admin command beside a running server', () => {
  it('links to its public address, and prints a new key alone on standard output', async () => {
    const { machine } = await withOutsideDatabase();
    await machine
      .spawn([...machine.command, 'serve', '--port', '0'], { CARRYOVER_PUBLIC_URL: 'https://co.example' })
      .url();
    const who = ['--tenant', 'default', '--user', 'ops@acme.example', '--role', 'admin'];

    expect((await machine.run('admin', 'login-link', ...who)).stdout).toContain('https://co.example/auth/link?');
    for (const flags of [who, ['--operator']])
      expect((await machine.run('admin', 'key', 'create', ...flags)).stdout).toMatch(/^co._\w+\n$/);
  });
});

for (const major of [15, 18] as const) {
  describeWith(`postgres-${major}`, `on a private Postgres ${major}`, (bin) => {
    it('sets itself up, survives kill -9, keeps the sign-in on another port, and stops Postgres on exit', async () => {
      const machine = new Machine({ CARRYOVER_PG_BIN: bin, CARRYOVER_LOG_LEVEL: 'debug' });
      writeFileSync(join(machine.folder, '.gitconfig'), '[user]\nemail = Ada@Example.com\n');
      const first = machine.start('serve');
      const firstUrl = await first.url();
      const { key } = machine.signIn();
      const ada = { status: 200, tenant: { slug: 'default' }, member: { email: 'ada@example.com', role: 'admin' } };
      expect(await whoAmI(machine.signIn())).toMatchObject(ada);
      expect(majorOf(machine.home)).toBe(major);
      const postgres = machine.postgres()!;
      const killed = await first.stop('SIGKILL');

      const squatter = await occupy(portOf(firstUrl));
      const second = machine.start('serve');
      const url = await second.url();
      expect(machine.signIn()).toMatchObject({ url, key });
      expect(await whoAmI({ url, key })).toMatchObject(ada);
      expect(machine.postgres()).toEqual(postgres);
      const stopped = await second.stop();

      expect(stopped.code).toBe(0);
      expect(stopped.stdout).not.toContain('Created');
      expect(machine.postgres()).toBeUndefined();
      const printed = JSON.stringify([
        killed,
        stopped,
        readFileSync(join(machine.home, 'postgres/postgres.log'), 'utf8'),
      ]);
      const record = JSON.parse(readFileSync(join(machine.home, 'postgres/cluster.json'), 'utf8'));
      for (const secret of [key, record.owner_password, record.superuser_password])
        expect(printed).not.toContain(secret);
      await squatter.release();
    });
  });
}

describe('on a private cluster', () => {
  it('lets admin and worker reach the database while the server runs, and admin once it has stopped', async () => {
    const machine = new Machine();
    const server = machine.start('serve', '--no-worker');
    const url = await server.url();
    const worker = machine.start('worker');

    expect(await machine.json('admin', 'tenant', 'create', 'acme')).toMatchObject({ slug: 'acme' });
    const made = await machine.json(...'admin key create --tenant acme --user bo@example.com --role viewer'.split(' '));
    expect(await whoAmI({ url, key: made.key })).toMatchObject({
      tenant: { slug: 'acme' },
      member: { role: 'viewer' },
    });
    await machine.json('admin', 'key', 'revoke', made.id, '--tenant', 'acme');
    expect(await whoAmI({ url, key: made.key })).toMatchObject({ status: 401 });

    const rival = await machine.run('serve');
    expect(rival.code).toBe(1);
    expect(rival.stderr).toContain(`${machine.home} is in use by another Carryover server`);
    expect(rival.stderr).toContain(`process ${server.child.pid}, at ${url}`);

    await worker.untilPrinted(/worker is running/);
    expect((await server.stop('SIGINT')).code).toBe(0);
    expect(machine.postgres()).toBeDefined();
    expect((await worker.stop('SIGHUP')).code).toBe(0);
    expect(machine.postgres()).toBeUndefined();

    const listed = await machine.json('admin', 'key', 'list', '--tenant', 'acme');
    expect(listed.data).toMatchObject([{ id: made.id, revoked_at: expect.any(String) }]);
    expect(JSON.stringify(listed)).not.toContain(made.key);
    expect(machine.postgres()).toBeUndefined();
  });

  it('leaves nothing running after a signal during start-up', async () => {
    const machine = new Machine();
    const initdb = pausingInitdb(machine.home);
    const server = machine.spawn([...machine.command, 'serve'], { CARRYOVER_PG_BIN: initdb.bin });
    const paused = await initdb.untilPaused();
    server.child.kill('SIGINT');
    paused.resume();

    expect(await server.ended).toMatchObject({ code: 0, stdout: '' });
    expect(machine.postgres()).toBeUndefined();
  });

  it('stops Postgres when the start fails after it was started', async () => {
    const machine = new Machine();
    const initdb = pausingInitdb(machine.home);
    const port = await freePort();
    const server = machine.spawn([...machine.command, 'serve', '--port', port], { CARRYOVER_PG_BIN: initdb.bin });
    const paused = await initdb.untilPaused();
    const squatter = await occupy(Number(port));
    paused.resume();

    expect(await server.ended).toMatchObject({ code: 1, stderr: expect.stringContaining(`Port ${port} on 127.0.0.1`) });
    expect(machine.postgres()).toBeUndefined();
    await squatter.release();
  });

  it('passes flags through npm start, and stops Postgres however npm is ended', async () => {
    const machine = new Machine({ npm_config_update_notifier: 'false' });
    const ends = {
      'SIGTERM to npm': (pid: number) => process.kill(pid, 'SIGTERM'),
      'SIGHUP to npm': (pid: number) => process.kill(pid, 'SIGHUP'),
      'Ctrl-C': (pid: number) => process.kill(-pid, 'SIGINT'),
    };
    for (const [name, end] of Object.entries(ends)) {
      const port = await freePort();
      const npm = machine.spawn(['npm', '--prefix', CHECKOUT, 'start', '--', '--port', port]);
      expect(await npm.url()).toBe(`http://127.0.0.1:${port}`);
      end(npm.child.pid!);
      const { stderr } = await npm.ended;
      expect({ name, postgres: machine.postgres() }).toEqual({ name, postgres: undefined });
      expect(stderr).not.toContain('carryover:');
    }
  });
});

describe('a start that cannot work', () => {
  it('names the port that is taken, before making anything', async () => {
    const machine = new Machine();
    const squatter = await occupy();
    const { code, stderr } = await machine.run('serve', '--port', String(squatter.port));
    expect(code).toBe(1);
    expect(stderr).toContain(`Port ${squatter.port} on 127.0.0.1 is already in use`);
    expect(readdirSync(machine.home)).not.toContain('postgres');
    await squatter.release();
  });

  it('names a data folder that is a file, a bad setting and a bad flag', async () => {
    const [blocked, mistyped] = [new Machine(), new Machine({ CARRYOVER_HANDOFF_TTL: 'soon' })];
    writeFileSync(blocked.home, '');
    expect(
      await Promise.all([blocked.run('serve'), mistyped.run('serve'), mistyped.run('serve', '--port', '70000')]),
    ).toMatchObject([
      { code: 1, stderr: expect.stringContaining(`data folder ${blocked.home}: it is a file`) },
      { code: 1, stderr: expect.stringContaining('CARRYOVER_HANDOFF_TTL') },
      { code: 2, stderr: expect.stringContaining('0 to 65535') },
    ]);
    expect(existsSync(mistyped.home)).toBe(false);
  });

  it('names a database that does not answer, and not its password', async () => {
    const port = await freePort();
    const machine = new Machine({ DATABASE_URL: `postgres://someone:made-up-password@127.0.0.1:${port}/none` });
    const { code, stdout, stderr } = await machine.run('admin', 'tenant', 'list', '--json');
    expect(code).toBe(1);
    expect(JSON.parse(stdout).error.message).toContain(`127.0.0.1:${port}`);
    expect(stdout + stderr).not.toContain('made-up-password');
  });
});

describe('on DATABASE_URL', () => {
  it('needs no superuser and no Postgres of its own, and prints commands that work as printed', async () => {
    const database = await createDatabase();
    const machine = new Machine({ DATABASE_URL: database.url, CARRYOVER_PG_BIN: '/nonexistent' });
    const port = await freePort();
    const server = machine.start('serve', '--port', port);
    await until('it is ready', () =>
      fetch(`http://127.0.0.1:${port}/readyz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    );
    expect(await whoAmI(machine.signIn())).toMatchObject({ member: { email: 'user@localhost', role: 'admin' } });

    const [, carryover] = await server.untilPrinted(/^ +(.+) demo\n.*\n +\1 connect$/m);
    const otherTerminal = { CARRYOVER_HOME: undefined, DATABASE_URL: undefined };
    const type = (words: string) => machine.spawn(['sh', '-c', `${carryover} ${words}`], otherTerminal).ended;
    expect(await type('demo')).toMatchObject({ code: 0 });
    expect(await type('connect claude-code')).toMatchObject({ code: 0 });

    // With no DATABASE_URL, it does not make a second database beside the server's.
    expect(await type('admin tenant list')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('uses DATABASE_URL'),
    });
    expect(readdirSync(machine.home)).not.toContain('postgres');
  });

  it('finishes a request that is under way before it exits, and takes no new one', async () => {
    const { database, machine } = await withOutsideDatabase();
    const server = machine.start('serve');
    const url = await server.url();
    const gate = await holdTable(database.superuserUrl, 'credentials', 'ACCESS EXCLUSIVE');
    const request = whoAmI(machine.signIn());
    await gate.untilBlocked(1);

    server.child.kill('SIGTERM');
    await until('it stops listening', async () => !(await isListening(portOf(url))));
    await gate.release();
    expect(await request).toMatchObject({ status: 200 });
    expect((await server.ended).code).toBe(0);
  });

  it('gives up on a request that hangs when it is signalled again', async () => {
    const database = await createDatabase();
    const machine = new Machine({ DATABASE_URL: database.url });
    const server = machine.start('serve');
    await server.url();
    const gate = await holdTable(database.superuserUrl, 'credentials', 'ACCESS EXCLUSIVE');
    const request = whoAmI(machine.signIn()).catch(() => 'cut off');
    await gate.untilBlocked(1);

    const insisting = setInterval(() => server.child.kill('SIGINT'), 200);
    const ended = await server.ended.finally(() => clearInterval(insisting));
    await gate.release();
    expect(ended).toMatchObject({ code: 1, stderr: expect.stringContaining('without waiting') });
    expect(await request).toBe('cut off');
  });

  it('makes one tenant and one admin when two machines start at once', async () => {
    const { database, machine } = await withOutsideDatabase();
    const machines = [machine, new Machine({ DATABASE_URL: database.url })];
    const gate = await holdTable(database.superuserUrl, 'tenants', 'SHARE');
    const servers = machines.map((each) => each.start('serve'));
    await gate.untilBlocked(2).finally(() => gate.release());
    await Promise.all(servers.map((server) => server.url()));

    const counts =
      'SELECT (SELECT count(*) FROM tenants)::int AS tenants, (SELECT count(*) FROM credentials)::int AS keys';
    expect(await query(database.superuserUrl, counts)).toEqual([{ tenants: 1, keys: 1 }]);
    expect(servers.map(({ stdout }) => stdout.includes('is signed in')).toSorted()).toEqual([false, true]);
  });

  it('finishes a first start that was killed halfway, and stays with that server when a second joins', async () => {
    const { database, machine } = await withOutsideDatabase();
    const gate = await holdTable(database.superuserUrl, 'credentials', 'SHARE');
    const doomed = machine.start('serve');
    await gate.untilBlocked(1);
    await doomed.stop('SIGKILL');
    await gate.release();
    expect(await query(database.superuserUrl, 'SELECT slug FROM tenants')).toEqual([{ slug: 'default' }]);

    const url = await machine.start('serve').url();
    expect(await whoAmI(machine.signIn())).toMatchObject({ member: { role: 'admin' } });
    await machine.start('serve').url();
    expect(machine.signIn().url).toBe(url);
  });

  it('leaves a sign-in to another server alone, and says how to sign in here', async () => {
    const machine = new Machine({ DATABASE_URL: (await createDatabase()).url });
    const who = { tenant: { id: 'other', slug: 'default' }, member: { id: 'other', email: 'user@localhost' } };
    const elsewhere = { url: `http://127.0.0.1:${await freePort()}`, key: 'made-up-key', who };
    saveSignIn(elsewhere, machine.env);
    mkdirSync(join(machine.folder, 'bin'));
    symlinkSync(join(CHECKOUT, 'bin/carryover.js'), join(machine.folder, 'bin/carryover'));
    machine.env.PATH += `:${machine.folder}/bin`;

    const server = machine.start('serve');
    const url = await server.url();
    expect(machine.signIn()).toMatchObject(elsewhere);
    const [, advice] = await server.untilPrinted(/^ +(.* carryover admin key create .*)$/m);
    const { key } = JSON.parse((await machine.spawn(['sh', '-c', `${advice} --json`]).ended).stdout);
    expect(await whoAmI({ url, key })).toMatchObject({ member: { role: 'admin' } });
  });

  it('serves with a login that cannot migrate, set up as docs/install.md says', async () => {
    const { database, machine } = await withOutsideDatabase();
    const [, recipe] = /```sql\n(CREATE ROLE carryover_server[^`]+)```/.exec(
      readFileSync(join(CHECKOUT, 'docs/install.md'), 'utf8'),
    )!;
    await query(database.url, recipe!.replaceAll(/\bcarryover_/g, `${database.name}_`));
    const login = Object.assign(new URL(database.url), {
      username: `${database.name}_server`,
      password: 'ANOTHER_PASSWORD',
    }).href;
    await expect(query(login, 'ALTER TABLE tenants DISABLE ROW LEVEL SECURITY')).rejects.toThrow('must be owner');

    const server = machine.spawn([...machine.command, 'serve'], { DATABASE_URL: login });
    await server.url();
    expect(await whoAmI(machine.signIn())).toMatchObject({ status: 200 });
    expect(await server.stop()).toMatchObject({ code: 0, stderr: expect.not.stringMatching(/"level":"(warn|error)"/) });
  });

  it('answers a refused admin command with one JSON object and a failing exit code', async () => {
    const machine = new Machine({ DATABASE_URL: (await createDatabase()).url });
    const { code, stdout } = await machine.run(
      ...'admin key create --tenant none --user a@example.com --json'.split(' '),
    );
    expect(code).toBe(1);
    expect(JSON.parse(stdout)).toEqual({ error: { code: 'not_found', message: 'There is no tenant none.' } });
  });
});
