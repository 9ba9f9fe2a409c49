import { describe, expect, it } from '@jest/globals';
import { Agent, checkout } from './support/agent.js';
import { publish, retain, revisionsOf } from './support/team.js';
import { until } from './support/until.js';
import { DAY, HOUR, useWorld, type Member } from './support/world.js';

// With no worker, nothing is deleted but by the test's own word.
const world = useWorld({ worker: false, env: { CARRYOVER_HANDOFF_TTL: '1000d' } });

const newAdmin = () => world.newMember({ role: 'admin' });
const NOTHING = { sessions: 0, expired_memories: 0, memory_versions: 0, revisions: 0, finished: true };

async function storeOf(admin: Member) {
  const path = `/v1/memory_stores/${(await admin.get('/v1/workspaces/default')).memory_store_id}`;
  return {
    path,
    write: (name: string, content: string, more = {}) =>
      admin.request('POST', `${path}/write`, { path: name, content, ...more }),
    versions: async () =>
      (await admin.list(`${path}/memory_versions?view=full`))
        .map(({ content, operation }) => content ?? operation)
        .sort(),
  };
}

async function ended(admin: Member) {
  const agent = await Agent.start(admin, { claim: false });
  await agent.close();
  return agent;
}

describe('revisions', () => {
  it('are pruned but for the latest, and those that a session could resume on', async () => {
    const admin = await newAdmin();
    const ids = {};
    for (const [n, action] of ['close', 'finalize', 'archive', undefined].entries()) {
      ids[action ?? 'open'] = await publish(admin, { max_live_runtimes: n + 1 });
      const agent = await Agent.start(admin);
      if (action) await admin.post(`${agent.path}/${action}`);
    }
    const recent = [await publish(admin, { thinking: 'low' }), await publish(admin, { retention: { revisions: 2 } })];

    expect(await retain(admin, 'default', { dry_run: true })).toMatchObject({ revisions: 3 });
    expect(await revisionsOf(admin)).toHaveLength(7);
    expect(await retain(admin)).toMatchObject({ ...NOTHING, revisions: 3 });

    expect(await revisionsOf(admin)).toEqual([...recent.reverse(), ids.open, ids.close]);
  });

  it('number 50 by default', async () => {
    const admin = await newAdmin();
    for (let n = 1; n <= 52; n++) await publish(admin, { max_live_runtimes: n });

    expect((await retain(admin)).revisions).toBe(3);
  });
});

describe('by default', () => {
  it('no session or memory is ever deleted', async () => {
    const admin = await newAdmin();
    const store = await storeOf(admin);
    await ended(admin);
    for (const content of ['one', '---\nexpires_at: 2020-01-01\n---\ntwo']) await store.write('/a.md', content);
    world.clock.advance(900 * DAY);

    expect(await retain(admin)).toMatchObject(NOTHING);
    const descriptor = {
      schema_version: 1,
      retention: { sessions: '30d', memory_versions: '30d', expired_memories: '1d' },
    };
    expect(await retain(admin, 'default', { dry_run: true, descriptor })).toMatchObject({
      sessions: 1,
      memory_versions: 1,
      expired_memories: 1,
    });
    expect(await store.versions()).toHaveLength(2);
  });
});

describe('a period', () => {
  it('for sessions deletes those that ended before it, unless their handoff waits, and only in its workspace', async () => {
    const admin = await newAdmin();
    await admin.post('/v1/workspaces', { name: 'other', remotes: ['other.example/*'] });
    const [old, open, waiting] = [
      await ended(admin),
      await Agent.start(admin, { claim: false }),
      await Agent.finished(admin),
    ];
    const elsewhere = await Agent.start(admin, { git: { ...checkout().git, remote: 'git@other.example:a/b' } });
    await elsewhere.close();
    world.clock.advance(31 * DAY);
    const recent = await ended(admin);
    await publish(admin, { retention: { sessions: '30d' } });
    await admin.list('/v1/sessions');
    expect((await old.read()).state).toBe('closed');

    expect(await retain(admin)).toMatchObject({ ...NOTHING, sessions: 1 });

    for (const agent of [open, waiting, recent, elsewhere]) await agent.read();
    await expect(old.attach()).rejects.toThrow('session_deleted');
    expect(await admin.list('/v1/audit?actor=retention')).toMatchObject([
      { action: 'retention.sessions', details: { ids: [old.id] } },
    ]);
  });

  it('for sessions spares one that is resumed at that moment', async () => {
    const admin = await newAdmin();
    const agent = await ended(admin);
    await publish(admin, { retention: { sessions: '1d' } });
    world.clock.advance(2 * DAY);

    const [, report] = await (
      await world.holdLock(admin, 'session', agent.id)
    ).race(
      () => admin.post(`${agent.path}/resume`),
      () => retain(admin),
    );

    expect([report.sessions, (await agent.read()).state]).toEqual([0, 'open']);
  });

  it("for versions counts from when one was replaced, and spares the head and a conflict's", async () => {
    const admin = await newAdmin();
    const store = await storeOf(admin);
    const base = (await store.write('/a.md', 'base of the conflict')).body;
    for (const content of ['old', 'head at the conflict']) await store.write('/a.md', content);
    const stale = await store.write('/a.md', 'refused', {
      expected_content_sha256: base.content_sha256 ?? base.memory.content_sha256,
    });
    expect(stale.status).toBe(409);
    await store.write('/a.md', 'replaced lately');
    await store.write('/b.md', 'old head');
    const gone = (await store.write('/c.md', 'old and deleted')).body;
    await admin.delete(`${store.path}/memories/${gone.id ?? gone.memory.id}`);
    world.clock.advance(31 * DAY);
    await store.write('/a.md', 'head');
    await publish(admin, { retention: { memory_versions: '30d' } });

    expect((await retain(admin)).memory_versions).toBe(3);

    expect(await store.versions()).toEqual([
      'base of the conflict',
      'head',
      'head at the conflict',
      'modified', // Redacted, since it lies between the two that the conflict holds.
      'old head',
      'replaced lately',
    ]);
  });

  it('for expired memories deletes them in the name of retention, and keeps their history', async () => {
    const admin = await newAdmin();
    const store = await storeOf(admin);
    const expiring = (days: number) =>
      `---\nexpires_at: ${new Date(world.clock.now().getTime() + days * DAY).toISOString()}\n---\nnote`;
    await Promise.all([
      store.write('/old.md', expiring(-8)),
      store.write('/recent.md', expiring(-6)),
      store.write('/lasting.md', 'note'),
    ]);
    await publish(admin, { retention: { expired_memories: '7d' } });

    expect((await retain(admin)).expired_memories).toBe(1);

    expect(await admin.list(`${store.path}/memory_versions?path=/old.md`)).toMatchObject([
      { operation: 'deleted', author: { email: 'carryover.retention@service.invalid' } },
      { operation: 'created' },
    ]);
    expect([
      (await admin.get(store.path)).memory_count,
      (await admin.list('/v1/members?include_deactivated=true')).length,
    ]).toEqual([2, 1]);
  });
});

describe('two runs at once', () => {
  it('on two servers delete each thing once between them', async () => {
    const admin = await newAdmin();
    const [store, server] = [await storeOf(admin), await world.startServer()];
    for (let n = 0; n < 6; n++) {
      await ended(admin);
      for (const text of ['one', 'two']) await store.write(`/${n}.md`, `---\nexpires_at: 2020-01-01\n---\n${text}`);
      await publish(admin, { max_live_runtimes: n + 1 });
    }
    await publish(admin, {
      retention: { sessions: '1d', memory_versions: '1d', expired_memories: '1d', revisions: 1 },
    });
    world.clock.advance(2 * DAY);

    const reports = await (
      await world.holdLock(admin, 'revisions', admin.about.workspaceId)
    ).race(
      () => retain(admin),
      () => retain(admin.via(server)),
    );

    const kinds = ['sessions', 'expired_memories', 'memory_versions', 'revisions'];
    expect(kinds.map((kind) => reports[0][kind] + reports[1][kind])).toEqual([6, 6, 6, 7]);
    const recorded = (await admin.list('/v1/audit?action=retention')).flatMap(({ details }) => details.ids);
    expect([recorded.length, new Set(recorded).size]).toEqual([25, 25]);
    await server.close();
  });
});

describe('the job', () => {
  it('comes round every hour, and goes on at once when it stopped at its bound', async () => {
    const admin = await newAdmin();
    const { id } = await ended(admin);
    await world.sql(
      `INSERT INTO sessions SELECT (jsonb_populate_record(s, jsonb_build_object('id', 'sesn_' || n))).* FROM sessions s, generate_series(1, 204) n WHERE id = $1`,
      id,
    );
    await publish(admin, { retention: { sessions: '1d' } });
    const worker = await world.startServer({ worker: true });

    await world.pass(23 * HOUR, admin);
    expect(await admin.list('/v1/sessions?limit=100')).toHaveLength(205);
    await world.pass(2 * HOUR, admin);

    await until('the last has gone', async () => (await admin.list('/v1/sessions')).length === 0);
    expect(
      await world.sql(`SELECT FROM outbox WHERE kind = 'tenant.reconcile' AND tenant_id = $1`, admin.about.tenantId),
    ).toHaveLength(1);
    await worker.close();
  });
});
