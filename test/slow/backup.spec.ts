// Backups, and the export, import and deletion of a tenant.
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { backUp, deleteTenant, exportTenant, importTenant, restore, verifyArchive } from '#libs/admin';
import { ERASED } from '#libs/contract';
import { migrate, SecretBox } from '#libs/platform';
import { Agent, reply } from '../support/agent.js';
import { emptyWorld, follow, linesIn, rewrite } from '../support/archives.js';
import { query } from '../support/database.js';
import { startEmbeddingEndpoint } from '../support/embedding-endpoint.js';
import {
  emptyIn,
  ERASED_STRING,
  filledIn,
  furnish,
  FURNISHED_ENV,
  readAll,
  rowsOf,
  SECRET_KEY,
} from '../support/furnished.js';
import { Machine } from '../support/machine.js';
import { Store } from '../support/memory.js';
import { startScriptedModel } from '../support/scripted-model.js';
import { until } from '../support/until.js';
import { DAY, World } from '../support/world.js';

const OTHER_KEY = 'another made-up master key';
const folder = mkdtempSync(join(tmpdir(), 'carryover-archives-'));
const [backup, exported] = [join(folder, 'backup.jsonl.gz'), join(folder, 'acme.jsonl.gz')];
const source = new World({ env: FURNISHED_ENV });
const targets: World[] = [];
let acme, globex, model, endpoint, readings, rows;

const operatorOf = (world: World, env = {}) =>
  new Machine({ DATABASE_URL: world.database.url, CARRYOVER_SECRET_KEY: SECRET_KEY, ...env });

async function newTarget(env = {}) {
  const target = await emptyWorld(env);
  targets.push(target);
  target.clock.advance(source.clock.now().getTime() - Date.now());
  await migrate(target.database.url);
  return target;
}

/** The tables that hold something which was encrypted under the source's key, in whatever column. */
async function underOldKey({ database }: World) {
  const mark = `v1.${new SecretBox(source.config()).keyId}.`;
  const tables = Object.entries(await rowsOf(database.superuserUrl));
  return tables.filter(([, held]) => held.some((row) => row.includes(mark))).map(([name]) => name);
}

async function serve(world: World, worker = false) {
  ({ url: world.url } = await world.startServer({ worker }));
}

beforeAll(async () => {
  model = await startScriptedModel(Array(10).fill({ say: 'Hello.' }));
  endpoint = await startEmbeddingEndpoint();
  await source.start();
  acme = await furnish(source, 'acme', model, endpoint.embedding);
  globex = await furnish(source, 'globex', model, endpoint.embedding);
  await source.admin.operatorKeys.create('deploys');
  // With no worker, nothing changes but what a test changes.
  await source.stop();
  source.admin = undefined!;
  await serve(source);
  readings = await readAll(acme.admin.via(source), acme.paths);
  await exportTenant(source.config(), 'acme', exported);
  await backUp(source.config(), backup);
  rows = await rowsOf(source.database.superuserUrl);
});
afterEach(async () => {
  await Promise.all(targets.splice(0).map((target) => target.stop()));
  await Machine.disposeAll();
});
afterAll(async () => {
  await source.stop();
  model.close();
  endpoint.close();
  rmSync(folder, { recursive: true });
});

describe('a restored backup', () => {
  it('has every row of every table, and all of it works', async () => {
    const target = await newTarget();
    const result = await operatorOf(target).json('admin', 'restore', backup);

    expect(result).toMatchObject({ tenants: ['acme', 'globex'], secret_key_differs: false, warning: null });
    expect(emptyIn(rows)).toEqual([]);
    expect(await rowsOf(target.database.superuserUrl)).toEqual(rows);

    await serve(target);
    const admin = acme.admin.via(target);
    expect(await readAll(admin, acme.paths)).toEqual(readings);
    expect((await admin.get('/v1/search?q=ship+pinniped')).data[0].path).toBe('/deploy.md');

    const store = new Store(admin, acme.store.id);
    const { cursor } = readings[`${store.route}/changes?view=full`];
    await store.write('/new.md', `Again ${ERASED_STRING}`);
    const changes = await admin.get(`${store.route}/changes?view=full&cursor=${cursor}`);
    expect(changes.data).toMatchObject([{ path: '/new.md', content: `Again ${ERASED}` }]);

    const last = readings[`${acme.second.path}/events?include_extensions=true`].data.at(-1);
    await admin.post(`${acme.second.path}/events`, { events: [reply('After the restore')] });
    for await (const { data } of await follow(admin, acme.second.path, { 'last-event-id': last.id })) {
      expect(JSON.parse(data).content[0].text).toBe('After the restore');
      break;
    }
    // A new store's index needs a number that no restored one has.
    await Store.create(admin, { '/fresh.md': 'A marmoset' });
    expect((await admin.get('/v1/search?q=marmoset')).data[0].path).toBe('/fresh.md');

    await serve(target, true);
    expect(await acme.hosted.via(target).turn('Again')).toEqual({ type: 'end_turn' });
    target.clock.advance(2 * DAY);
    await until('the owed job closes the session', async () => (await admin.get(acme.second.path)).state === 'closed');
  });

  it('says that the master key differs, and has nothing left under the old one after a rotation', async () => {
    const target = await newTarget();
    const operator = operatorOf(target, { CARRYOVER_SECRET_KEY: OTHER_KEY });

    const { code, stdout, stderr } = await operator.run('admin', 'restore', backup, '--json');

    expect([code, JSON.parse(stdout)]).toMatchObject([0, { secret_key_differs: true, unreadable_secrets: 6 }]);
    expect(stderr).toContain('set CARRYOVER_SECRET_KEY to the old key');
    expect(await underOldKey(target)).toHaveLength(3);

    const keys = { CARRYOVER_SECRET_KEY: OTHER_KEY, CARRYOVER_PREVIOUS_SECRET_KEY: SECRET_KEY };
    await operatorOf(target, keys).json('admin', 'rotate-secret-key');
    expect(await underOldKey(target)).toEqual([]);
  });
});

describe('restoring', () => {
  it('refuses an installation that has a tenant', async () => {
    await expect(restore(source.config(), await verifyArchive(backup))).rejects.toThrow('not empty: it has 2 tenants');
  });

  const bad = join(folder, 'bad');
  const save = (content: string | Buffer) => writeFileSync(bad, content);
  const text = () => `${linesIn(backup).join('\n')}\n`;

  it.each([
    ['is cut off', () => save(readFileSync(backup).subarray(0, -3))],
    ['is cut off', () => save(gzipSync(linesIn(backup).slice(0, -1).join('\n')))],
    ['is cut off', () => save(text().slice(0, -30))],
    ['is damaged', () => save(readFileSync(backup).fill(0, 5000, 5010))],
    ['does not match its checksum', () => save(text().replace('Fridays', 'Sundays'))],
    ['goes on past its end', () => save(text() + text())],
    ['is empty', () => save('')],
    ['is not a backup', () => save('PGDMP\u0001\u000e')],
    ['no such file', () => rmSync(bad)],
    ['format 2, of a newer Carryover', () => rewrite(backup, bad, ([manifest]) => (manifest.version = 2))],
    [
      'the migration 9999_later',
      () => rewrite(backup, bad, ([{ migrations }]) => migrations.push({ name: '9999_later', checksum: '' })),
    ],
    ['admin tenant import', () => save(readFileSync(exported))],
  ])('refuses a file with "%s" (%#)', async (message, make) => {
    make();
    await expect(verifyArchive(bad, 'backup')).rejects.toThrow(message);
  });

  it('makes nothing for a bad file, and prints one error', async () => {
    const machine = new Machine();
    save(readFileSync(backup).subarray(0, 9000));

    const { code, stdout } = await machine.run('admin', 'restore', bad, '--json');

    expect([code, JSON.parse(stdout).error.message]).toEqual([1, expect.stringContaining('cut off')]);
    expect(existsSync(join(machine.home, 'postgres'))).toBe(false);
  });

  it('leaves nothing behind when the last table fails to load', async () => {
    const target = await newTarget();
    rewrite(backup, bad, (values) => values.at(-1).fill('nonsense'));

    await expect(restore(target.config(), await verifyArchive(bad))).rejects.toThrow(
      'Cannot load the table storage_counters',
    );

    expect(filledIn(await rowsOf(target.database.superuserUrl))).toEqual(['maintenance']);
  });

  it.each([
    ['unpacked', () => text()],
    ['with CRLF, a BOM and blank lines', () => `\ufeff${text().replaceAll('\n', '\r\n\r\n')}`],
    ['as UTF-16', () => Buffer.from(`\ufeff${text()}`, 'utf16le')],
  ])('reads a file that was saved %s', async (_, content) => {
    save(content());
    expect((await verifyArchive(bad)).summary.rows).toBe(Object.values(rows).flat().length - rows.maintenance.length);
  });
});

describe('taking a backup', () => {
  it('writes a private file beside a running server, and warns of the key', async () => {
    const operator = operatorOf(source);
    const { code, stdout, stderr } = await operator.run('admin', 'backup', 'my backup', '--json');
    const file = join(operator.folder, 'my backup');

    expect([code, JSON.parse(stdout)]).toMatchObject([0, { kind: 'backup', bytes: statSync(file).size }]);
    expect(stderr).toContain('The master key is not in this file');
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(linesIn(file).join()).not.toContain(SECRET_KEY);
    expect(await new Machine().json('admin', 'verify', file)).toMatchObject({ tenants: ['acme', 'globex'] });
  });

  it('holds nothing that was committed after it began', async () => {
    const file = join(folder, 'moment');
    // The policy makes the scan wait at one table, between the stores and their versions.
    await source.sql(`CREATE POLICY wait ON memory_stores AS RESTRICTIVE FOR SELECT
      USING (current_user <> session_user OR pg_advisory_xact_lock_shared(7)::text = '')`);
    const gate = await source.hold('SELECT pg_advisory_xact_lock(7)');
    const taking = backUp(source.config(), file);
    await gate.untilBlocked(1);
    await new Store(globex.admin.via(source), globex.store.id).write('/late.md', 'Too late for it');
    await gate.release();
    await taking;
    await source.sql('DROP POLICY wait ON memory_stores');

    expect(linesIn(file).filter((line) => line.includes('/late.md'))).toEqual([]);
  });

  it('keeps the earlier backup when it fails, and replaces no other file', async () => {
    const { folder: place } = new Machine();
    const [earlier, other] = [join(place, 'earlier'), join(place, 'other')];
    writeFileSync(earlier, readFileSync(backup));
    writeFileSync(other, 'Notes');
    const gate = await source.hold('LOCK work_notes');
    const taking = backUp(source.config(), earlier).catch((error) => error.message);
    await gate.untilBlocked(1);
    await source.sql(`SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_database d ON d.oid = database
                       WHERE NOT granted AND datname = current_database()`);
    await gate.release();

    expect(await taking).toContain('terminat');
    await expect(backUp(source.config(), other)).rejects.toThrow('is not a backup, so it is not replaced');
    await expect(backUp(source.config(), join(place, 'no/folder'))).rejects.toThrow('no such file or folder');
    expect([readdirSync(place), readFileSync(earlier)]).toEqual([['earlier', 'other'], readFileSync(backup)]);
  });

  it("replaces its own earlier file, and never another installation's or tenant's", async () => {
    const { folder: place } = new Machine();
    const [ofAll, ofAcme] = [join(place, 'all'), join(place, 'acme')];
    copyFileSync(backup, ofAll);
    copyFileSync(exported, ofAcme);

    await expect(backUp((await newTarget()).config(), ofAll)).rejects.toThrow('is of another installation');
    await expect(exportTenant(source.config(), 'globex', ofAcme)).rejects.toThrow('is of another tenant, acme');
    expect([readFileSync(ofAll), readFileSync(ofAcme)]).toEqual([readFileSync(backup), readFileSync(exported)]);

    await backUp(source.config(), ofAll);
    expect([readdirSync(place), readFileSync(ofAll).equals(readFileSync(backup))]).toEqual([['acme', 'all'], false]);
  });

  it("works with the server's own login, which cannot delete a tenant", async () => {
    const login = `${source.database.name}_server`;
    await source.sql(`CREATE ROLE ${login} LOGIN PASSWORD 'made-up' IN ROLE ${source.database.name}_carryover_app`);
    const { href } = Object.assign(new URL(source.database.url), { username: login, password: 'made-up' });
    const config = source.config({ DATABASE_URL: href });

    expect((await backUp(config, join(folder, 'limited'))).rows).toBe(
      (await backUp(source.config(), join(folder, 'full'))).rows,
    );
    await expect(deleteTenant(config, 'acme')).rejects.toThrow('does not own the tables');
  });
});

describe('a tenant', () => {
  it("moves to a live installation under another slug and key, without the operator's settings", async () => {
    const target = await newTarget({ CARRYOVER_SECRET_KEY: OTHER_KEY });
    await serve(target);
    const archive = await verifyArchive(exported);
    expect(linesIn(exported).join()).not.toMatch(/globex|operator_keys/);
    await expect(importTenant(target.config(), archive)).rejects.toThrow('3 secrets under another master key');
    expect(filledIn(await rowsOf(target.database.superuserUrl))).toEqual(['maintenance']);

    const operator = operatorOf(target, { CARRYOVER_SECRET_KEY: OTHER_KEY, CARRYOVER_PREVIOUS_SECRET_KEY: SECRET_KEY });
    const result = await operator.json('admin', 'tenant', 'import', exported, '--slug', 'moved');

    const admin = acme.admin.via(target);
    expect(await underOldKey(target)).toEqual([]);
    expect(result.dropped_settings).toEqual({ storage_bytes: '5000000000', secret_roots: '{/run/secrets/acme}' });
    expect(await target.sql('SELECT slug, storage_bytes, secret_roots FROM tenants')).toEqual([
      { slug: 'moved', storage_bytes: null, secret_roots: [] },
    ]);
    expect(await readAll(admin, acme.paths)).toEqual(readings);
    expect((await new Store(admin, acme.store.id).write('/a.md', ERASED_STRING)).content_size_bytes).toBe(
      ERASED.length,
    );
  });

  it('names the secrets that it cannot read, when told to go ahead', async () => {
    const target = await newTarget({ CARRYOVER_SECRET_KEY: OTHER_KEY });
    const result = await importTenant(target.config(), await verifyArchive(exported), { allowUnreadable: true });
    expect(result.unreadable_secrets).toHaveLength(3);
  });

  it('cannot use up the numbers that all tenants draw from', async () => {
    const target = await newTarget();
    const greedy = rewrite(exported, join(folder, 'greedy'), ([{ sequences }]) => {
      sequences['search_collections.key'] = String(2n ** 63n - 1001n);
    });

    await expect(importTenant(target.config(), await verifyArchive(greedy))).rejects.toThrow(
      'numbers search_collections.key past',
    );

    expect(await target.sql(`SELECT FROM pg_sequences WHERE last_value > 1e6`)).toEqual([]);
  });

  it('stands beside its original only as a copy, which no old key reaches', async () => {
    const target = await newTarget();
    await restore(target.config(), await verifyArchive(backup));
    const before = await rowsOf(target.database.superuserUrl, acme.admin.about.tenantId);
    const attempt = async (options, file = exported) =>
      importTenant(target.config(), await verifyArchive(file), options);
    const renumbered = rewrite(exported, join(folder, 'renumbered'), ([manifest, ...rest]) => {
      manifest.tenants[0].id = '00000000-0000-4000-8000-000000000000';
      for (const section of rest.filter((line) => line.table)) section.tenant = manifest.tenants[0].id;
      for (const row of rest.filter(Array.isArray))
        row.forEach((cell, at) => (row[at] = cell?.replace(/^v1\./, 'v1.other') ?? null));
    });

    await expect(attempt({ slug: 'trial' })).rejects.toThrow('here already, as acme');
    await expect(attempt({ copy: true, slug: 'globex' })).rejects.toThrow('The slug globex is taken');
    await expect(attempt({ copy: true, slug: 'Not a slug' })).rejects.toThrow('slug');
    await expect(attempt({ slug: 'trial', allowUnreadable: true }, renumbered)).rejects.toThrow("another tenant's");
    const { id } = await attempt({ copy: true, slug: 'trial' });

    expect(await rowsOf(target.database.superuserUrl, acme.admin.about.tenantId)).toEqual(before);
    expect(await target.sql('SELECT paused FROM memory_links WHERE tenant_id = $1', id)).toEqual([{ paused: true }]);
    await serve(target);
    expect((await acme.admin.via(target).get('/v1/tenant')).slug).toBe('acme');
    const { key } = await operatorOf(target).json(
      'admin',
      'key',
      'create',
      '--tenant',
      'trial',
      '--user',
      acme.admin.about.email,
    );
    const store = new Store(Object.assign(acme.admin.via(target), { key }), acme.store.id);
    await store.write('/a.md', ERASED_STRING);
    expect(await store.files()).toMatchObject({ '/a.md': ERASED, '/deploy.md': expect.stringContaining('walrus') });
  });

  it('is copied with no change to the others where the tables are owned by a superuser, whom no policy binds', async () => {
    const target = await newTarget();
    await restore(target.config(), await verifyArchive(backup));
    await target.sql(`ALTER ROLE ${target.database.name} SUPERUSER`);
    const others = () =>
      Promise.all([acme, globex].map(({ admin }) => rowsOf(target.database.superuserUrl, admin.about.tenantId)));
    const before = await others();

    await importTenant(target.config(), await verifyArchive(exported), { copy: true, slug: 'trial' });

    expect(await others()).toEqual(before);
  });

  it('has each of its tables emptied and counted, whether or not a cascade would reach it', async () => {
    const target = await newTarget();
    const { rows: imported } = await importTenant(target.config(), await verifyArchive(exported));

    // The import's own audit entry is one more.
    expect((await deleteTenant(target.config(), 'acme')).rows).toBe(imported + 1);
  });

  it('is deleted only when confirmed, under writers, with its streams and every row, and alone', async () => {
    const target = await newTarget();
    await restore(target.config(), await verifyArchive(backup));
    await serve(target);
    const [admin, operator, { superuserUrl }] = [acme.admin.via(target), operatorOf(target), target.database];
    const others = await rowsOf(superuserUrl, globex.admin.about.tenantId);
    const stream = await follow(admin, acme.second.path);

    const unconfirmed = await operator.run('admin', 'tenant', 'delete', 'acme');
    expect([unconfirmed.code, unconfirmed.stderr]).toEqual([1, expect.stringContaining('Add --yes')]);
    const writing = (async () => {
      for (;;) await Agent.working(admin);
    })().catch(() => 'refused');
    expect(await operator.json('admin', 'tenant', 'delete', 'acme', '--yes')).toMatchObject({ deleted: true });

    expect(await writing).toBe('refused');
    for await (const _ of stream);
    expect((await admin.request('GET', '/v1/me')).status).toBe(401);
    expect(filledIn(await rowsOf(superuserUrl, admin.about.tenantId))).toEqual([]);
    expect(await rowsOf(superuserUrl, globex.admin.about.tenantId)).toEqual(others);
    await expect(deleteTenant(target.config(), 'acme')).rejects.toThrow('There is no tenant acme.');
    await importTenant(target.config(), await verifyArchive(exported));
    expect(await readAll(admin, acme.paths)).toEqual(readings);
    const told = `SELECT action FROM audit_entries WHERE action IN ('tenant.export', 'tenant.import') ORDER BY 1`;
    expect(await query(superuserUrl, told)).toEqual([{ action: 'tenant.export' }, { action: 'tenant.import' }]);
  });
});
