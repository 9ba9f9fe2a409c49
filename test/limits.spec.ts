// Rate limits and storage quotas.
import { describe, expect, it } from '@jest/globals';
import { Agent, say } from './support/agent.js';
import { Caller } from './support/caller.js';
import { MINUTE, useWorld } from './support/world.js';

const world = useWorld({ worker: false });

const served = async (callers: Caller[], each: number) => {
  const asked = callers.flatMap((caller) => Array.from({ length: each }, () => caller.request('GET', '/v1/me')));
  return (await Promise.all(asked)).filter(({ status }) => status === 200).length;
};

describe('a rate limit', () => {
  it('for a key holds across processes, says when to come back, and spares other keys', async () => {
    const member = await world.newMember();
    const [colleague, server] = [await world.newMember({ beside: member }), await world.startServer()];
    await world.admin.setLimits(member.about.tenant, { key_requests_per_minute: 20 });

    expect(await served([member, member.via(server)], 25)).toBe(20);
    const { status, code, headers } = await member.request('GET', '/v1/me');
    expect([status, code]).toEqual([429, 'rate_limited']);
    expect(await served([colleague], 1)).toBe(1);

    world.clock.advance(Number(headers.get('retry-after')) * 1000);
    expect(await served([member, member.via(server)], 1)).toBe(2);
    await server.close();
  });

  it('for a tenant counts all of its keys, and spares other tenants', async () => {
    const member = await world.newMember();
    const [colleague, stranger] = [await world.newMember({ beside: member }), await world.newMember()];
    await world.admin.setLimits(member.about.tenant, { requests_per_minute: 10 });

    expect([await served([member, colleague], 8), await served([stranger], 16)]).toEqual([10, 16]);

    await world.admin.setLimits(member.about.tenant, { requests_per_minute: null });
    expect(await served([member], 16)).toBe(16);
  });

  it('on sign-in counts by address, which a header cannot change, and leaves keys alone', async () => {
    const env = { CARRYOVER_SIGN_INS_PER_MINUTE: '3' };
    const servers = [await world.startServer({ env }), await world.startServer({ env })];
    const attempt = async (n: number) =>
      (
        await new Caller(servers[n % 2].url).request('GET', '/auth/link?code=x', undefined, {
          'x-forwarded-for': `192.0.2.${n}`,
        })
      ).status;

    expect([await attempt(1), await attempt(2), await attempt(3), await attempt(4), await attempt(5)]).toEqual([
      400, 400, 400, 429, 429,
    ]);
    expect(await served([(await world.newMember()).via(servers[0])], 5)).toBe(5);
    world.clock.advance(MINUTE);
    expect(await attempt(6)).toBe(400);
    await Promise.all(servers.map((server) => server.close()));
  });

  it("on sign-in takes a proxy's word for the address, less any port or interface", async () => {
    const server = await world.startServer({
      env: { CARRYOVER_SIGN_INS_PER_MINUTE: '1', CARRYOVER_TRUSTED_PROXIES: '127.0.0.1' },
    });
    const statuses: number[] = [];
    for (const address of ['192.0.2.1:1000', '192.0.2.1:1001', '[fe80::1]:1000', 'fe80::1%br-1']) {
      statuses.push(
        (await new Caller(server.url).request('GET', '/auth/link?code=x', undefined, { 'x-forwarded-for': address }))
          .status,
      );
    }

    expect(statuses).toEqual([400, 429, 400, 429]);
    await server.close();
  });
});

describe('the storage quota', () => {
  it('counts events, memories and handoffs, refuses more of each when full, and frees what is deleted', async () => {
    const admin = await world.newMember({ role: 'admin' });
    const used = async () => (await admin.get('/v1/tenant')).storage_used_bytes;
    const store = `/v1/memory_stores/${(await admin.post('/v1/memory_stores', { name: 'notes' })).id}`;
    const agent = await Agent.start(admin);
    const text = 'word '.repeat(200);
    const writes = [
      (n) => admin.request('POST', `${store}/memories`, { path: `/${n}.md`, content: text }),
      () => admin.request('POST', `${agent.path}/events`, { events: [say(text)] }),
      () => admin.request('POST', '/v1/handoffs', { summary: text }),
    ];
    for (const write of writes) {
      const before = await used();
      await write(1);
      expect((await used()) - before).toBeGreaterThanOrEqual(text.length - 1);
    }

    await world.admin.setLimits(admin.about.tenant, { storage_bytes: await used() });
    for (const write of writes) expect(await write(2)).toMatchObject({ status: 403, code: 'storage_quota_exceeded' });
    expect((await agent.close()).state).toBe('closed');
    expect(await admin.list(`${store}/memories`)).toHaveLength(1);

    await admin.delete(agent.path);
    expect((await writes[0](2)).status).toBe(200);
    await admin.delete(store);
    expect(await used()).toBe(text.length);
  });
});
