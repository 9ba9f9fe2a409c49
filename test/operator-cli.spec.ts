import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it } from '@jest/globals';
import { openAdmin } from '#libs/admin';
import { openCluster } from '#libs/cluster';
import { loadConfig, Log, migrate } from '#libs/platform';
import { startApi } from '../apps/api/src/index.js';
import { Caller } from './support/caller.js';
import { query } from './support/database.js';
import { Gate } from './support/gate.js';
import { Machine } from './support/machine.js';
import { publish } from './support/team.js';
import { useWorld } from './support/world.js';

const OLD = 'a made-up master key';
const world = useWorld({ worker: false, env: { CARRYOVER_SECRET_KEY: OLD } });
afterEach(() => Machine.disposeAll());

const operator = (env = {}) => new Machine({ DATABASE_URL: world.database.url, ...env });

it("waits out an admission behind the barrier, which an operator's key sees until it is revoked", async () => {
  const machine = operator();
  const { tenantId } = (await world.newMember()).about;
  await world.sql(
    `INSERT INTO admission_leases (tenant_id, id, holds, expires_at) VALUES ($1, 'lease', '', now() + '1h')`,
    tenantId,
  );
  const raising = machine.start('admin', 'maintenance', 'on', '--wait', '--json');
  const { id, key } = await machine.json('admin', 'key', 'create', '--operator');
  const status = () => new Caller(world.url, key).request('GET', '/internal/maintenance/status');

  await raising.untilPrinted(/Waiting for 1 admission/);
  expect([(await status()).body, raising.stdout]).toEqual([{ active: true, admissions: 1 }, '']);
  await world.sql('DELETE FROM admission_leases');
  expect(JSON.parse((await raising.ended).stdout)).toEqual({ active: true, admissions: 0 });

  const [lowered] = await Promise.all([
    machine.json('admin', 'maintenance', 'off'),
    machine.json('admin', 'key', 'revoke', id, '--operator'),
  ]);
  expect([lowered.active, (await status()).status]).toEqual([false, 401]);
});

it("sets and clears a tenant's folders", async () => {
  const { tenant } = (await world.newMember()).about;
  const roots = async (...args: string[]) =>
    (await operator().json('admin', 'tenant', 'secret-roots', tenant, ...args)).secret_roots;

  expect(await roots('/run/a/', '/run/b')).toEqual(['/run/a', '/run/b']);
  expect(await operator().json('admin', 'tenant', 'link-roots', tenant, '/srv/git')).toEqual({
    tenant,
    link_roots: ['/srv/git'],
  });
  expect(await roots('--clear')).toEqual([]);
});

describe('the master key', () => {
  it('is rotated from the variables', async () => {
    await (await world.newMember({ role: 'admin' })).request('PUT', '/v1/secrets/a', { value: 'one' });
    const machine = operator({ CARRYOVER_SECRET_KEY: 'another master key', CARRYOVER_PREVIOUS_SECRET_KEY: OLD });

    expect(await machine.json('admin', 'rotate-secret-key')).toMatchObject({ resealed: 1, unreadable: [] });
  });

  /** Two tenants, each ready only while its secret can be read. Gives their keys. */
  async function seed(url: string) {
    await migrate(url);
    const config = loadConfig({ DATABASE_URL: url, CARRYOVER_PORT: '0', CARRYOVER_SECRET_KEY: OLD });
    const log = new Log('silent');
    const [admin, api] = [await openAdmin(config, { log }), await startApi(config, { worker: false, log })];
    const keys: string[] = [];
    for (const tenant of ['team-a', 'team-b']) {
      await admin.createTenant(tenant);
      const { key } = await admin.createKey({ tenant, user: 'admin@team.example', role: 'admin' });
      const caller = new Caller(api.url, key);
      await caller.request('PUT', `/v1/secrets/${tenant}`, { value: url });
      await publish(caller, { requires: [{ name: 'own', type: 'postgres', url: { secret: tenant } }] });
      keys.push(key);
    }
    await Promise.all([admin.close(), api.close()]);
    return keys;
  }

  it("in the data folder's file survives a crash halfway, and stays while anything is unreadable", async () => {
    const machine = new Machine();
    const cluster = await openCluster({ home: machine.home, env: machine.env, throwaway: true });
    const superuser = Object.assign(new URL(cluster.superuserUrl), { pathname: new URL(cluster.url).pathname }).href;
    const sql = (text: string) => query(superuser, text, []);
    const file = join(machine.home, 'secret-key');
    const inFile = () => readFileSync(file, 'utf8').trim().split('\n');
    const keyIds = () => sql(`SELECT DISTINCT split_part(sealed, '.', 2) FROM workspace_secrets`);
    writeFileSync(file, `\ufeff${OLD}\r\n`, 'utf16le');
    const keys = await seed(cluster.url);

    const gate = await Gate.hold(superuser, `SELECT FROM workspace_secrets WHERE name = $1 FOR UPDATE`, ['team-b']);
    const crashing = machine.start('admin', 'rotate-secret-key');
    await gate.untilBlocked(1);
    const server = machine.start('serve', '--no-worker');
    await crashing.stop('SIGKILL');
    await gate.release();
    const [next] = inFile();
    expect([inFile(), (await keyIds()).length]).toEqual([[expect.stringMatching(/^\w{64}$/), OLD], 2]);

    const url = await server.url();
    const refused = await machine.run('admin', 'rotate-secret-key');
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('Stop it first') });
    for (const key of keys)
      expect((await new Caller(url, key).get('/v1/workspaces/default/readiness')).ready).toBe(true);
    await server.stop();

    await sql(`UPDATE workspace_secrets SET sealed = 'v1.lost.a.b.c' WHERE name = 'team-a'`);
    const unfinished = await machine.run('admin', 'rotate-secret-key', '--json');
    expect(JSON.parse(unfinished.stdout)).toMatchObject({ resealed: 1, unreadable: [{ tenant: 'team-a' }] });
    expect([unfinished.code, inFile()]).toEqual([1, [next, OLD]]);

    await sql(`DELETE FROM workspace_secrets WHERE name = 'team-a'`);
    await machine.json('admin', 'rotate-secret-key');
    expect(inFile()).toEqual([next]);
    await cluster.close();
  });
});
