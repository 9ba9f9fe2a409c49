import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { SecretBox } from '#libs/platform';
import { IdentityProvider } from './support/identity-provider.js';
import { Machine, whoAmI } from './support/machine.js';
import { until } from './support/until.js';
import { DAY, useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false, env: { CARRYOVER_SECRET_KEY: 'a'.repeat(64) } });
const servers: Server[] = [];
let admin: Member;
let machine: Machine;

const machineOf = ({ url, key }: { url: string; key: string }, env = {}) =>
  new Machine({ CARRYOVER_URL: url, CARRYOVER_API_KEY: key, ...env });

beforeEach(async () => {
  admin = await world.newMember({ role: 'admin' });
  machine = machineOf(admin);
});
afterEach(async () => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
  await Machine.disposeAll();
});

const run = (line: string, ...more: string[]) => machine.run(...line.split(' '), ...more);
const json = (line: string, ...more: string[]) => machine.json(...line.split(' '), ...more);
const printed = async (line: string, ...more: string[]) => (await run(line, ...more)).stdout;

async function listen(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  servers.push(server);
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

describe('members', () => {
  it('are listed, given roles, deactivated and reactivated', async () => {
    const colleague = await world.newMember({ beside: admin });
    const { email } = colleague.about;

    expect(await printed('member')).toMatch(new RegExp(`^${email} +person +member +active +default +never$`, 'm'));
    expect(await printed(`member role ${email} viewer`)).toBe(`${email} has the role viewer.\n`);
    expect((await machineOf(colleague).run('member', 'role', email, 'admin')).stderr).toContain('the role viewer');
    expect((await run(`member deactivate ${admin.about.email}`)).stderr).toContain('last admin');

    await json(`member deactivate ${email}`);
    expect(await whoAmI(colleague)).toMatchObject({ status: 401 });
    expect(await printed('member list')).not.toContain(email);
    expect(await printed('member list --deactivated')).toContain(email);
    expect(await printed(`member show ${email}`)).toMatch(/^Status: +deactivated$/m);
    expect(await json(`member reactivate ${email}`)).toMatchObject({ status: 'active' });
    expect(await json(`member role ${email} none`)).toMatchObject({ role: null, status: 'no_role' });
  });

  it('are invited with one command to pass on', async () => {
    await admin.post('/v1/workspaces', { name: 'payments' });

    expect(
      await run('member invite design@acme.example --role viewer --workspace payments --workspace default'),
    ).toEqual({
      code: 0,
      stdout: expect.stringContaining(`\n  carryover login ${world.url} --tenant ${admin.about.tenant}\n`),
      stderr: expect.stringContaining('No identity provider'),
    });
    expect(await printed('invitation')).toMatch(/^design@acme.example +viewer +default, payments /m);
    await json('invitation revoke design@acme.example');
    expect(await printed('invitation list')).toBe('No open invitations.\n');
  });

  it('come in by group rules', async () => {
    const rule = await json('group-rule add --role admin --group', 'Platform Team');
    await json('group-rule add --email-domain example.com');

    expect(await printed('group-rule')).toMatch(/ group Platform Team +admin +default\n.* domain example.com +none/);
    await json(`group-rule remove ${rule.id}`);
    expect((await json('group-rule list')).data).toMatchObject([{ email_domain: 'example.com' }]);
  });
});

describe('keys', () => {
  it('are made for a service account with limits, listed with their last use, and revoked', async () => {
    await admin.post('/v1/workspaces', { name: 'payments' });
    await json('service-account create ci --workspace payments');
    expect(await printed('service-account')).toMatch(/^MEMBER.*\nci +service +member +active +payments\n$/);

    const limits = '--role viewer --workspace payments --scope memory.read --scope handoff.read --expires 90d';
    const key = (await printed(`key create --service-account ci --name nightly ${limits}`)).trim();
    const me = await machineOf({ url: world.url, key }).json('whoami');

    expect(me).toMatchObject({ member: { role: 'viewer' }, permissions: ['memory.read', 'handoff.read'] });
    expect(Math.round((Date.parse(me.expires_at) - Date.now()) / DAY)).toBe(90);
    expect(await printed('key')).not.toContain('nightly');
    for (const flag of ['--all', '--member ci'])
      expect(await printed(`key list ${flag}`)).toMatch(
        / key +nightly .* just now .* viewer in payments \(memory.read/,
      );

    expect((await run(`key revoke ${key}`)).stderr).toContain('Give its id');
    await json(`key revoke ${me.api_key_id}`);
    expect(await whoAmI({ url: world.url, key })).toMatchObject({ status: 401 });
    expect(await printed('key list --member ci --ended')).toContain('revoked');
  });

  it("last through their last day, in the machine's time zone", async () => {
    machine.env.TZ = 'Asia/Tokyo';
    expect(await json('key create --expires 2099-01-31')).toMatchObject({ expires_at: '2099-01-31T14:59:59.999Z' });
    expect(await printed('key')).toContain('2099-01-31 23:59');
  });
});

it("sets the tenant's sign-in lifetime, and shows the limits that an operator set", async () => {
  const operator = new Machine({ DATABASE_URL: world.database.url });
  const limits = (...flags: string[]) => operator.run('admin', 'tenant', 'limits', admin.about.tenant, ...flags);
  const before = (await json('tenant')).limits;

  expect(await json('tenant set --sign-in-lifetime 7d')).toMatchObject({ sign_in_lifetime_seconds: 7 * 86_400 });
  expect((await limits('--storage', '20GB', '--requests-per-minute', '900')).stdout).toContain('900 in all');
  expect(await printed('tenant show')).toMatch(/lifetime: +7 days\nStorage: +0 B used of 20.0 GB/);

  expect(JSON.parse((await limits('--storage', 'lots', '--json')).stdout).error).toEqual({
    code: 'invalid_request',
    message: expect.stringMatching(/^--storage: must be/),
  });
  const { stdout } = await limits('--requests-per-minute', 'default', '--json');
  expect(JSON.parse(stdout).limits).toEqual({ ...before, storage_bytes: 20e9 });
});

describe('the identity provider', () => {
  const provider = new IdentityProvider();
  beforeAll(() => provider.start());
  afterAll(() => provider.stop());

  const setLine = () => `provider set --issuer ${provider.issuer} --client-id carryover`;

  async function storedSecret() {
    const { tenantId } = admin.about;
    const [row] = await world.sql('SELECT sealed_secret FROM identity_providers WHERE tenant_id = $1', tenantId);
    return new SecretBox(world.config()).open(tenantId, 'OIDC client secret', row.sealed_secret);
  }

  it('is set, shown with the URIs to register, and removed', async () => {
    const set = setLine();
    expect(await printed('provider')).toContain(`${world.url}/auth/callback/${admin.about.tenant}`);

    const { stdout } = await machine.pipe('made-up\n', ...`${set} --client-secret-file - --trust-email`.split(' '));

    expect(stdout).toMatch(/Client secret: +set\n[^]*Trust email: +yes\n[^]*logout URI: +http/);
    expect(await storedSecret()).toBe('made-up');
    expect((await run('member invite design@acme.example')).stderr).toBe('');
    expect(await json(`${set} --public-client`)).toMatchObject({ own: { has_client_secret: false } });
    expect(await json('provider remove')).toMatchObject({ source: 'none', installation_has_one: false, own: null });
  });

  it('reads its secret however the file was saved, and never prints it', async () => {
    const set = `${setLine()} --client-secret-file`;
    const utf16 = (text: string) => Buffer.from(text, 'utf16le');
    const forms = [
      (secret: string) => `\ufeff${secret}\r\n\r\n`,
      (secret: string) => utf16(`\ufeff${secret}\r\n`),
      (secret: string) => utf16(`\ufeff${secret}\r\n`).swap16(),
      (secret: string) => utf16(`${secret}\r\n`),
    ];
    for (const [index, form] of forms.entries()) {
      writeFileSync(join(machine.folder, 'secret.txt'), form(`made-up ${index}`));
      await json(set, 'secret.txt');
      expect(await storedSecret()).toBe(`made-up ${index}`);
    }

    writeFileSync(join(machine.folder, 'two.txt'), 'made-up\nmade-up');
    writeFileSync(join(machine.folder, 'none.txt'), '\r\n');
    const causes = { 'two.txt': 'one line', 'none.txt': 'is empty', 'made-up': 'no such file' };
    for (const [file, cause] of Object.entries(causes)) {
      const { stderr } = await run(set, file);
      expect(stderr).toContain(cause);
      expect(stderr).not.toContain('made-up');
    }
  });
});

describe('the audit log', () => {
  it('is filtered by each flag', async () => {
    const { id } = await admin.post('/v1/keys', { name: 'scripts' });
    await admin.post(`/v1/keys/${id}/revoke`);
    const actions = async (flags: string) => (await json(`audit ${flags}`)).data.map(({ action }) => action);

    expect(await actions('--action key')).toEqual(['key.revoke', 'key.create', 'key.create']);
    expect(await actions(`--actor ${admin.about.email} --since 1h`)).toEqual(['key.revoke', 'key.create']);
    expect(await actions(`--subject ${id} -n 1`)).toEqual(['key.revoke']);
    expect([await actions('--until 1h'), await actions('--since 2099-01-01')]).toEqual([[], []]);
    expect(await printed('audit list')).toMatch(new RegExp(`key.revoke +${admin.about.email} +${id} .*name="scripts"`));
  });

  it('is exported as the server sends it, to a file or the output', async () => {
    await admin.post('/v1/keys', { name: 'Schlüssel, "neu"' });
    const headers = { authorization: `Bearer ${admin.key}` };
    const csv = Buffer.from(await (await fetch(`${world.url}/v1/audit/export?action=key`, { headers })).arrayBuffer());

    expect(await json('audit export --action key -o a.csv')).toEqual({
      file: 'a.csv',
      format: 'csv',
      bytes: csv.length,
    });
    expect(readFileSync(join(machine.folder, 'a.csv'))).toEqual(csv);
    expect(await printed('audit export --action key')).toBe(csv.toString());
    const lines = (await printed('audit export --action key --format jsonl')).trim().split('\n');
    expect(lines.map((line) => JSON.parse(line))).toEqual(await admin.list('/v1/audit?action=key&order=asc'));
  });

  it('leaves an earlier file as it was when the download is cut, interrupted or not the log', async () => {
    let answer: RequestListener = (_, response) => response.write('id\r\n', () => response.destroy());
    machine = machineOf({ key: admin.key, url: await listen((...call) => answer(...call)) });
    writeFileSync(join(machine.folder, 'a.csv'), 'earlier');

    expect(await run('audit export')).toMatchObject({ code: 1, stderr: expect.stringMatching(/cut.*incomplete/) });
    expect(await run('audit export -o a.csv')).toMatchObject({ code: 1, stderr: expect.stringMatching(/not written/) });

    answer = (_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end('Sign in to the Wi-Fi');
    expect((await run('audit export -o a.csv')).stderr).toContain('not as Carryover does');

    answer = (_, response) => response.write('id\r\n');
    const stalled = machine.start('audit', 'export', '-o', 'a.csv');
    await until('it writes', () => readdirSync(machine.folder).length > 1);
    expect(await stalled.stop('SIGINT')).toMatchObject({ code: 130 });

    expect(readdirSync(machine.folder)).toEqual(['a.csv']);
    expect(readFileSync(join(machine.folder, 'a.csv'), 'utf8')).toBe('earlier');
  });
});

it.each([
  ['key create --scope memory.read --scope everything', 1, '--scope (number 2): '],
  ['key create --role viewer --scope memory.write', 1, '--scope: '],
  ['key create --expires 2001-01-01', 1, '--expires: must be in the future'],
  ['key create --expires 2099-02-30', 2, "'--expires <when>'"],
  ['member invite ada', 1, '<email>: '],
  ['member show nobody', 1, 'See `carryover member list`'],
  ['member deactivate ..', 2, 'names nothing'],
  ['member shwo', 2, 'Did you mean show?'],
  ['group-rule add --role admin', 2, '--group NAME or --email-domain'],
  ['group-rule add --email-domain @example.com', 1, '--email-domain: '],
  ['tenant set --sign-in-lifetime 1m', 1, '--sign-in-lifetime: '],
  ['provider set --issuer x --client-id y', 2, '--client-secret-file'],
  ['provider set --issuer x --client-id y --public-client --scopes email', 1, '; --scopes: '],
  ['audit --action keys', 1, '--action: '],
  ['audit --since 99999d', 1, '--since: '],
  ['audit export -o missing/a.csv', 1, 'folder does not exist'],
  ['audit export -o ./', 1, 'not a regular file'],
])('refuses "%s" in the words that were typed', async (line, code, cause) => {
  const result = await run(line, '--json');
  expect(result).toMatchObject({ code, stderr: expect.stringContaining(cause) });
  expect(JSON.parse(result.stdout)).toHaveProperty('error.code');
});

it('sends no control code to the terminal, whatever the server holds', async () => {
  const hostile = 'a\x1b]0;owned\x07\x9b2J\r\u202eb';
  const [key, rule] = [await admin.post('/v1/keys', {}), await admin.post('/v1/group_rules', { group: 'x' })];
  await world.sql('UPDATE credentials SET name = $1 WHERE id = $2', hostile, key.id);
  await world.sql('UPDATE members SET name = $1 WHERE id = $2', hostile, admin.about.id);
  await world.sql('UPDATE group_rules SET trait = $1 WHERE id = $2', `group:${hostile}`, rule.id);

  const lines = ['key', `key revoke ${key.id}`, `member show ${admin.about.id}`, 'group-rule', 'audit', 'audit export'];
  for (const line of lines) {
    const text = await printed(line);
    expect(text).toContain('owned');
    expect(text.replaceAll('\r\n', '\n')).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  }
});
