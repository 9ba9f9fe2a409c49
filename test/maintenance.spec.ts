// The barrier, and the races that an admission can be in. Each race is between two server processes.
import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { attachedSessionId } from '#libs/sessions';
import { Agent, checkout } from './support/agent.js';
import { Caller } from './support/caller.js';
import { publish, retain, revisionsOf } from './support/team.js';
import { useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });

let operator: Caller;
/** A process of its own, beside the world's server. */
let second;

beforeAll(async () => {
  operator = new Caller(world.url, (await world.admin.operatorKeys.create(null)).secret);
  second = await world.startProcess();
});
afterAll(() => second?.close());
afterEach(() => world.admin.maintenance.set(false));

const barrier = (action: string) =>
  operator.request(action === 'status' ? 'GET' : 'POST', `/internal/maintenance/${action}`);
const attach = (member: Member, external_id = 'new') =>
  member.request('POST', '/v1/sessions/attach', { harness: 'claude-code', external_id, ...checkout() });
/** Stops an attach after it has passed the barrier and chosen its revision, and before it has stored anything. */
const holdAttach = (member: Member) =>
  world.holdLock(member, 'session', attachedSessionId(member.about.id, 'claude-code', 'new'));

describe('while the barrier is up', () => {
  it('no session is created or resumed, in any tenant or process, and running ones go on', async () => {
    const member = (await world.newMember()).via(second);
    const [running, closed] = [await Agent.start(member), await Agent.finished(member)];
    const { id } = await member.post('/v1/handoffs', { summary: 's' });

    expect((await barrier('activate')).body).toEqual({ active: true, admissions: 0 });

    const later = await world.startServer();
    const refusals = [
      await attach(member),
      await attach((await world.newMember()).via(later)),
      await attach(member, closed.request.external_id as string),
      await member.request('POST', `${closed.path}/resume`),
      await member.request('POST', `/v1/handoffs/${id}/accept`, { session_id: closed.id }),
    ];
    expect(new Set(refusals.map(({ status, code, message }) => `${status} ${code} ${message}`))).toEqual(
      new Set([expect.stringMatching(/^503 maintenance/)]),
    );

    await running.attach({ claim: false });
    await running.turn('Still recorded');
    expect((await running.accept({ id })).claimed).toBe(true);
    await member.post(`/v1/memory_stores/${running.attachment.project.memory_store_id}/memories`, {
      path: '/a.md',
      content: 'a',
    });
    await running.close();

    await barrier('deactivate');
    expect((await attach(member)).status).toBe(200);
    await later.close();
  });

  it('access is still checked first, and the barrier before the state of the session', async () => {
    const member = await world.newMember();
    const agent = await Agent.start(member);
    await member.post(`${agent.path}/finalize`);
    await barrier('activate');

    expect((await (await world.newMember()).request('POST', `${agent.path}/resume`)).status).toBe(404);
    expect((await member.request('POST', `${agent.path}/resume`)).code).toBe('maintenance');
  });
});

describe('an admission against the barrier', () => {
  it('that is first is counted, and raising the barrier waits for it', async () => {
    const member = (await world.newMember()).via(second);
    const gate = await holdAttach(member);
    const attaching = attach(member);
    await gate.untilBlocked(1);
    expect((await barrier('status')).body).toEqual({ active: false, admissions: 1 });

    const raising = barrier('activate');
    await gate.untilBlocked(2);
    await gate.release();

    expect([(await attaching).status, (await raising).body]).toEqual([200, { active: true, admissions: 0 }]);
  });

  it('that is second waits for the barrier, and stores nothing', async () => {
    const member = (await world.newMember()).via(second);

    const [, refused] = await (
      await world.hold('SELECT FROM maintenance FOR UPDATE')
    ).race(
      () => barrier('activate'),
      () => attach(member),
    );

    expect([refused.code, await member.list('/v1/sessions'), await member.list('/v1/projects')]).toEqual([
      'maintenance',
      [],
      [],
    ]);
  });
});

describe('a pin against a prune', () => {
  it('that is first keeps its revision, although another is published before the session is stored', async () => {
    const admin = await world.newMember({ role: 'admin' });
    const pinned = await publish(admin, { retention: { revisions: 1 } });

    const [attached, active] = await (
      await holdAttach(admin)
    ).race(
      () => attach(admin.via(second)),
      () => publish(admin, { retention: { revisions: 1 }, thinking: 'low' }),
      () => retain(admin),
    );

    expect([attached.body.session.workspace_revision_id, await revisionsOf(admin)]).toEqual([pinned, [active, pinned]]);
  });

  it('that is second gets the active revision, and a session that comes out of the archive finds its own gone', async () => {
    const admin = await world.newMember({ role: 'admin' });
    const agent = await Agent.start(admin);
    await admin.post(`${agent.path}/archive`);
    const active = await publish(admin, { retention: { revisions: 1 } });
    const elsewhere = admin.via(second);

    const gate = await world.hold(
      'SELECT FROM workspace_revisions WHERE tenant_id = $1 AND id <> $2 FOR UPDATE',
      admin.about.tenantId,
      active,
    );
    const [, attached, resumed] = await gate.race(
      () => retain(admin),
      () => attach(elsewhere),
      () => elsewhere.post(`${agent.path}/unarchive`).then(() => elsewhere.request('POST', `${agent.path}/resume`)),
    );

    expect([attached.body.session.workspace_revision_id, resumed.code]).toEqual([
      active,
      'workspace_revision_unavailable',
    ]);
  });
});

describe("the barrier's routes", () => {
  it("are for an operator's key, which opens nothing else and can be revoked", async () => {
    const admin = await world.newMember({ role: 'admin' });
    const { key, secret } = await world.admin.operatorKeys.create('spare');
    const status = async (caller: Caller, path = '/internal/maintenance/status') =>
      (await caller.request('GET', path)).status;
    const spare = new Caller(world.url, secret);

    expect([await status(spare), await status(admin), await status(spare, '/v1/me')]).toEqual([200, 403, 403]);
    await world.admin.operatorKeys.revoke(key.id);
    expect(await status(spare)).toBe(401);
    expect(await world.dump()).not.toContain(secret);
  });

  it('refuse what a proxy on this machine passes on from afar, and take no header from anyone else', async () => {
    const proxied = await world.startServer({ env: { CARRYOVER_TRUSTED_PROXIES: '127.0.0.1' } });
    const status = async (url: string) =>
      (
        await new Caller(url, operator.key).request('GET', '/internal/maintenance/status', undefined, {
          'x-forwarded-for': '192.0.2.7',
        })
      ).status;

    expect([await status(proxied.url), await status(world.url)]).toEqual([403, 200]);
    await proxied.close();
  });

  it('report the state as it is when a change cannot be stored', async () => {
    await barrier('activate');
    await world.sql('ALTER TABLE maintenance ADD CONSTRAINT stuck CHECK (active)');
    const { status, body } = await barrier('deactivate');
    await world.sql('ALTER TABLE maintenance DROP CONSTRAINT stuck');

    expect([status, body.error.details]).toEqual([
      500,
      { error_code: 'maintenance_durability_failed', active: true, admissions: 0, recovery_required: true },
    ]);
  });

  it('count the barrier as up when its state is lost', async () => {
    await world.sql('DELETE FROM maintenance');

    expect([(await barrier('status')).body.active, (await attach(await world.newMember())).code]).toEqual([
      true,
      'maintenance',
    ]);
  });
});
