// Secrets, the probes that use them, and the admission of a hosted session. Every probe aims at a server of the test's.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTcpServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from '@jest/globals';
import { openAdmin } from '#libs/admin';
import type { Caller } from './support/caller.js';
import { catalogOf } from './support/hosted.js';
import { publish, retain, revisionsOf } from './support/team.js';
import { until } from './support/until.js';
import { MINUTE, useWorld, type Member } from './support/world.js';

const [OLD_KEY, NEW_KEY] = ['the first made-up master key', 'the second made-up master key'];
const world = useWorld({ env: { CARRYOVER_SECRET_KEY: OLD_KEY } });

const folder = mkdtempSync(join(tmpdir(), 'carryover-secrets-'));
const closers = [() => rmSync(folder, { recursive: true })];
afterAll(() => closers.forEach((close) => close()));

const newAdmin = () => world.newMember({ role: 'admin' });
const put = (admin: Caller, name: string, value: string) => admin.request('PUT', `/v1/secrets/${name}`, { value });
const readiness = (caller: Caller, query = '') => caller.get(`/v1/workspaces/default/readiness${query}`);
const failures = async (admin: Caller) =>
  (await readiness(admin, '?refresh=true')).checks.map(({ failure }) => failure);

/** A service that notes the credential of each call. */
async function serve(answer = (response, _request) => response.end()) {
  const calls: (string | undefined)[] = [];
  const server = createServer((request, response) => {
    calls.push(request.headers.authorization);
    answer(response, request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  return { calls, server, probe: { name: 'service', type: 'http', url } };
}

const warehouse = (secret: string, more = {}) => ({ name: secret, type: 'postgres', url: { secret }, ...more });

const MODELS = catalogOf({ url: 'http://127.0.0.1:1' });

describe('a canary secret', () => {
  it('reaches its service, and no response, log or row, whatever goes wrong', async () => {
    const CANARY = 'canary-5f1c9a7e';
    const admin = await newAdmin();
    const echo = await serve((response, request) =>
      response.writeHead(500, { 'x-echo': request.headers.authorization }).end(CANARY),
    );
    const database = Object.assign(new URL(world.database.url), { username: CANARY, password: CANARY }).href;
    const answers = [
      await put(admin, 'token', CANARY),
      await put(admin, 'broken', `${CANARY}\nsecond line`),
      await put(admin, 'database', database),
      await put(admin, 'not a name', CANARY),
      await put(admin, 'long', CANARY.repeat(3000)),
      await admin.request('PUT', '/v1/secrets/token', `{"value": ${CANARY}}`),
    ];
    await publish(admin, {
      ...MODELS,
      requires: [
        { ...echo.probe, bearer: { secret: 'token' } },
        { ...echo.probe, name: 'two', bearer: { secret: 'broken' } },
        warehouse('database'),
      ],
    });

    expect(await failures(admin)).toEqual(['bad_answer', 'unreachable', 'credentials_refused']);
    for (const path of [
      'secrets',
      'secrets/token',
      'audit',
      'workspaces/default/revisions',
      'workspaces/default/readiness',
    ]) {
      answers.push(await admin.request('GET', `/v1/${path}`));
    }
    answers.push(await admin.request('POST', '/v1/sessions'));
    expect(answers.at(-1).code).toBe('dependency_unreachable');

    expect(echo.calls).toContain(`Bearer ${CANARY}`);
    const everything = answers.map(({ text }) => text).join() + world.logs.join() + (await world.dump());
    for (const encoding of ['utf8', 'hex', 'base64url'] as const)
      expect(everything).not.toContain(Buffer.from(CANARY).toString(encoding));
  });
});

describe('a secret', () => {
  it("is its workspace's alone, even if its row is copied to another", async () => {
    const admin = await newAdmin();
    const { id } = await admin.post('/v1/workspaces', { name: 'other' });
    await admin.request('PUT', '/v1/secrets/token', { value: 'x' }, { 'carryover-workspace': 'other' });
    await publish(admin, { requires: [{ ...(await serve()).probe, bearer: { secret: 'token' } }] });
    expect([await admin.list('/v1/secrets'), await failures(admin)]).toEqual([[], ['secret_missing']]);

    await world.sql(
      'UPDATE workspace_secrets SET workspace_id = $1 WHERE workspace_id = $2',
      admin.about.workspaceId,
      id,
    );

    expect(await failures(admin)).toEqual(['secret_unreadable']);
    await admin.delete('/v1/secrets/token');
  });

  it('outlasts a rotation of the master key, after which the old one is not needed', async () => {
    const [admin, service] = [await newAdmin(), await serve()];
    await put(admin, 'token', 'kept');
    await publish(admin, { requires: [{ ...service.probe, bearer: { secret: 'token' } }] });
    const both = { CARRYOVER_SECRET_KEY: NEW_KEY, CARRYOVER_PREVIOUS_SECRET_KEY: OLD_KEY };
    const [during, later] = [
      await world.startServer({ env: both }),
      await world.startServer({ env: { CARRYOVER_SECRET_KEY: NEW_KEY } }),
    ];
    expect([await failures(admin.via(during)), await failures(admin.via(later))]).toEqual([
      [null],
      ['secret_unreadable'],
    ]);

    const operator = await openAdmin(world.config(both));
    const [first, second] = [await operator.keyRotation.run(), await operator.keyRotation.run()];

    expect([first.resealed > 0, second]).toEqual([true, { resealed: 0, unreadable: [] }]);
    expect([await failures(admin.via(later)), service.calls.at(-1)]).toEqual([[null], 'Bearer kept']);
    expect((await world.admin.keyRotation.run()).unreadable).toContainEqual({
      tenant: admin.about.tenant,
      what: expect.stringContaining('/token'),
    });
    await Promise.all([operator.close(), during.close(), later.close()]);
  });
});

describe('a secret file', () => {
  const [root, outside] = ['acme', 'acme-other'].map((name) => join(folder, name));
  for (const path of [root, outside]) mkdirSync(path);
  const utf16 = Buffer.from('\ufefftoken\r\n', 'utf16le');
  const files = {
    plain: 'token\n',
    windows: '\ufefftoken\r\n\r\n',
    little: utf16,
    big: Buffer.from(utf16).swap16(),
    empty: '',
    huge: 'x'.repeat(40_000),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(root, name), content);
  writeFileSync(join(outside, 'theirs'), 'theirs');
  symlinkSync(join(outside, 'theirs'), join(root, 'link-out'));
  symlinkSync(outside, join(root, 'folder-out'));
  symlinkSync('plain', join(root, 'link-in'));
  symlinkSync(root, join(folder, 'root-link'));
  execFileSync('mkfifo', [join(root, 'pipe')]);

  async function useFiles(names: string[], roots = [root]) {
    const [admin, service] = [await newAdmin(), await serve()];
    await world.admin.secretRoots(admin.about.tenant, roots);
    await publish(admin, {
      requires: names.map((name) => ({ ...service.probe, name, bearer: { file: `${root}/${name}` } })),
    });
    return { admin, failures: await failures(admin), calls: service.calls };
  }

  it('is read however it was saved, through links that stay inside the roots', async () => {
    const { calls } = await useFiles(['plain', 'windows', 'little', 'big', 'link-in'], [join(folder, 'root-link')]);

    expect(calls).toEqual(Array(5).fill('Bearer token'));
  });

  it.each([
    ['link-out', 'file_not_allowed'],
    ['folder-out/theirs', 'file_not_allowed'],
    ['../acme-other/theirs', 'file_not_allowed'],
    ['../acme-other/missing', 'file_not_allowed'],
    ['missing', 'file_missing'],
    ['pipe', 'secret_unreadable'],
    ['empty', 'secret_unreadable'],
    ['huge', 'secret_unreadable'],
  ])('at %s gives %s, and no probe runs', async (name, failure) => {
    expect(await useFiles([name, 'plain'])).toMatchObject({ failures: [failure], calls: [] });
  });

  it('is not allowed in a tenant that was given no roots', async () => {
    const { admin, failures: found } = await useFiles(['plain'], []);

    expect(found).toEqual(['file_not_allowed']);
    expect(await admit(admin)).toBe('workspace_not_activatable');
  });
});

describe('probes', () => {
  it('each say how they failed to an admin, and a member gets the fixed message', async () => {
    const admin = await newAdmin();
    const member = await world.newMember({ beside: admin });
    const [up, refusing, silent, gone] = [
      await serve(),
      await serve((response) => response.writeHead(401).end()),
      await serve(() => {}),
      await serve(),
    ];
    gone.server.close();
    const mute = createTcpServer((socket) => socket.on('error', () => {}).resume());
    await once(mute.listen(0, '127.0.0.1'), 'listening');
    closers.push(() => mute.close());
    await put(admin, 'real', world.database.url);
    await put(admin, 'mute', `postgres://a:b@localhost:${(mute.address() as AddressInfo).port}/c`);
    await put(admin, 'gone', `postgres://a:b@127.0.0.1:${new URL(gone.probe.url).port}/c`);
    const services = [up, refusing, silent, gone].map(({ probe }, n) => ({
      ...probe,
      name: `s${n}`,
      timeout: probe === silent.probe ? '1s' : '10s',
    }));
    const off = { ...refusing.probe, enabled: false };

    await publish(admin, {
      requires: [...services, off, warehouse('real'), warehouse('mute', { timeout: '1s' }), warehouse('gone')],
    });

    expect(await failures(admin)).toEqual([
      null,
      'credentials_refused',
      'timed_out',
      'unreachable',
      null,
      'timed_out',
      'unreachable',
    ]);
    expect(await readiness(member)).toMatchObject({
      ready: false,
      code: 'dependency_unreachable',
      checks: null,
      message: expect.stringContaining('An admin can see'),
    });
    expect((await member.request('GET', '/v1/workspaces/default/readiness?refresh=true')).status).toBe(403);
    expect(refusing.calls).toHaveLength(1);
  });

  it('pass the egress guard', async () => {
    const [admin, service] = [await newAdmin(), await serve()];
    const guarded = await world.startServer({ env: { CARRYOVER_PUBLIC_URL: 'https://carryover.example' } });
    await put(admin, 'address', world.database.url);
    await put(admin, 'name', Object.assign(new URL(world.database.url), { hostname: 'localhost' }).href);
    await publish(admin, { requires: [service.probe, warehouse('address'), warehouse('name')] });

    expect([await failures(admin.via(guarded)), service.calls]).toEqual([Array(3).fill('egress_refused'), []]);
    await guarded.close();
  });

  it.each([
    'postgres://a@%2Fmade-up/db',
    'postgres:///db?host=/made-up',
    'mysql://a@db.example/db',
    'postgres://a:%@db.example',
  ])('do not take the warehouse %s', async (url) => {
    const admin = await newAdmin();
    await put(admin, 'url', url);
    await publish(admin, { requires: [warehouse('url')] });

    expect(await readiness(admin)).toMatchObject({
      code: 'workspace_not_activatable',
      checks: [{ failure: 'url_unsupported' }],
    });
  });

  it('are run by a prewarm, whose result serves every process until it is old or a secret changes', async () => {
    const admin = await newAdmin();
    let answer;
    const service = await serve((response) => (answer ? response.end() : (answer = response)));
    const server = await world.startServer();
    await publish(admin, { requires: [service.probe] });

    expect((await admin.request('POST', '/v1/workspaces/default/prewarm')).status).toBe(202);
    await until('the probe has come', () => answer);
    answer.end();
    await until(
      'it is stored',
      async () => (await world.sql('SELECT FROM probe_results WHERE tenant_id = $1', admin.about.tenantId))[0],
    );
    expect([(await readiness(admin.via(server))).ready, service.calls.length]).toEqual([true, 1]);

    world.clock.advance(MINUTE);
    await Promise.all([readiness(admin), readiness(admin), readiness(admin)]);
    await put(admin, 'any', 'x');
    await readiness(admin);
    expect(service.calls).toHaveLength(3);
    await server.close();
  });
});

/** The revision that a new session pins, or the code of the refusal. */
async function admit(member: Member) {
  const { body, code } = await member.request('POST', '/v1/sessions', {});
  return code ?? body.workspace_revision_id;
}

describe("a hosted session's admission", () => {
  /** An admission that has reached its probe, and waits there. */
  async function underWay(admin: Member, fields = {}) {
    let held;
    const service = await serve((response) => (held = response));
    const revision = await publish(admin, { requires: [{ ...service.probe, timeout: '10s' }], ...MODELS, ...fields });
    const outcome = admit(admin);
    await until('the probe has come', () => held);
    return { revision, finish: (status = 200) => held.writeHead(status).end() && outcome };
  }

  it('holds its revision and is counted while it probes, and ends although the barrier went up', async () => {
    const admin = await newAdmin();
    const { revision, finish } = await underWay(admin);
    await publish(admin, { retention: { revisions: 1 } });
    await retain(admin);

    expect(await revisionsOf(admin)).toContain(revision);
    expect(await world.admin.maintenance.set(true)).toEqual({ active: true, admissions: 1 });
    expect(await admit(admin)).toBe('maintenance');
    expect(await finish()).toBe(revision);
    expect(await world.admin.maintenance.set(false)).toEqual({ active: false, admissions: 0 });
  });

  it('that is refused leaves no pin', async () => {
    const admin = await newAdmin();
    const { revision, finish } = await underWay(admin);
    await publish(admin, { retention: { revisions: 1 } });

    expect(await finish(500)).toBe('dependency_unreachable');
    await retain(admin);

    expect(await revisionsOf(admin)).not.toContain(revision);
  });

  it('stores nothing once its lease has run out, or its workspace has been removed', async () => {
    const admin = await newAdmin();
    const slow = await underWay(admin);
    world.clock.advance(2 * MINUTE);
    expect((await world.admin.maintenance.status()).admissions).toBe(0);
    expect(await slow.finish()).toBe('dependency_unavailable');

    const late = await underWay(admin, { thinking: 'low' });
    await admin.post(`/v1/workspaces/${(await admin.post('/v1/workspaces', { name: 'next' })).id}`, {
      is_default: true,
    });
    await admin.delete(`/v1/workspaces/${admin.about.workspaceId}`);
    expect(await late.finish()).toBe('workspace_removed');
  });

  it('checks the descriptor again just before use, and runs no probe for one that holds a command', async () => {
    const [admin, service] = [await newAdmin(), await serve()];
    const id = await publish(admin, { requires: [service.probe] });
    const descriptor = { schema_version: 1, requires: [{ ...service.probe, name: '!cat walrus' }] };
    await world.sql('UPDATE workspace_revisions SET descriptor = $1 WHERE id = $2', JSON.stringify(descriptor), id);

    expect(await admit(admin)).toBe('workspace_not_activatable');
    expect([JSON.stringify(await readiness(admin)).includes('walrus'), service.calls]).toEqual([false, []]);
  });
});
