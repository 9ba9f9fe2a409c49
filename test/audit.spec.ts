import { describe, expect, it } from '@jest/globals';
import { Agent } from './support/agent.js';
import { Caller } from './support/caller.js';
import { Visitor } from './support/visitor.js';
import { HOUR, useWorld } from './support/world.js';

const world = useWorld({ worker: false });

const newAdmin = () => world.newMember({ role: 'admin' });

describe('the audit log', () => {
  it('has each act in order, with no content and no secret', async () => {
    const admin = await newAdmin();
    const visitor = await Visitor.as(world, admin);
    await visitor.request('POST', '/auth/logout');
    const { id: keyId, key } = await admin.post('/v1/keys');
    await admin.post(`/v1/keys/${keyId}/revoke`);
    await admin.post('/v1/service_accounts', { name: 'ci' });
    await admin.post('/v1/members/ci', { role: 'viewer' });
    await admin.post('/v1/members/ci/deactivate');
    await admin.delete(`/v1/invitations/${(await admin.post('/v1/invitations', { email: 'a@team.example' })).id}`);
    await admin.delete(`/v1/group_rules/${(await admin.post('/v1/group_rules', { group: 'g' })).id}`);
    await admin.post('/v1/tenant', { sign_in_lifetime_seconds: 3600 });
    const store = `/v1/memory_stores/${(await admin.post('/v1/memory_stores', { name: 'walrus' })).id}`;
    const memory = await admin.post(`${store}/memories`, { path: '/walrus.md', content: 'walrus' });
    await admin.delete(`${store}/memories/${memory.id}`);
    await admin.post(`${store}/memory_versions/${memory.memory_version_id}/redact`);
    await admin.delete(store);
    await admin.delete((await Agent.working(admin, 'walrus')).path);

    const entries = await admin.list('/v1/audit?order=asc&limit=5');

    const actsOf = (who: string) => entries.filter(({ actor }) => actor === who).map(({ action }) => action);
    expect(actsOf('operator').join(' ')).toBe('tenant.create member.add workspace.add_member key.create sign_in.link');
    expect(actsOf(admin.about.email)).toEqual(
      `sign_in.succeed sign_in.end key.create key.revoke member.add workspace.add_member member.set_role
       member.deactivate invitation.create invitation.revoke group_rule.create group_rule.delete tenant.update
       memory.delete memory.redact memory_store.delete session.delete`.split(/\s+/),
    );
    expect(JSON.stringify(entries)).not.toMatch(new RegExp(`walrus|${key}`));
  });

  it('names the key, the request and the address, which only a listed proxy can give', async () => {
    const admin = await newAdmin();
    const proxied = await world.startServer({ env: { CARRYOVER_TRUSTED_PROXIES: '127.0.0.1' } });
    const act = (caller: Caller) =>
      caller.request('POST', '/v1/group_rules', { group: 'g' }, { 'x-forwarded-for': '192.0.2.7' });

    const [direct] = [await act(admin), await act(admin.via(proxied))];

    expect(await admin.list('/v1/audit?action=group_rule&order=asc')).toMatchObject([
      { api_key_id: admin.about.keyId, request_id: direct.headers.get('request-id'), address: '127.0.0.1' },
      { address: '192.0.2.7' },
    ]);
    await proxied.close();
  });

  it('is written with the act, so that one cannot stand without the other', async () => {
    const admin = await newAdmin();
    await world.sql(`ALTER TABLE audit_entries ADD CONSTRAINT broken CHECK (action <> 'workspace.create') NOT VALID`);
    const { status } = await admin.request('POST', '/v1/workspaces', { name: 'unrecorded' });
    await world.sql('ALTER TABLE audit_entries DROP CONSTRAINT broken');

    expect([status, (await admin.list('/v1/workspaces?scope=all')).length]).toEqual([500, 1]);
  });

  it("cannot be changed by the server's own database role", async () => {
    const rights = await world.sql(`
      SELECT has_table_privilege(app_role, 'audit_entries', 'INSERT') AS adds,
             has_table_privilege(app_role, 'audit_entries', 'UPDATE, DELETE, TRUNCATE')
               OR has_table_privilege(app_role, 'tenants', 'DELETE') AS changes FROM installation`);

    expect(rights).toEqual([{ adds: true, changes: false }]);
  });

  it('filters by action, actor, subject and time', async () => {
    const admin = await newAdmin();
    world.clock.advance(HOUR);
    const since = world.clock.now().toISOString();
    const { id } = await admin.post('/v1/keys');
    const only = [{ action: 'key.create', subject_id: id }];

    for (const filter of [
      `actor=${admin.about.id}`,
      `actor=${admin.about.email.toUpperCase()}`,
      `subject_id=${id}`,
      `created_at[gte]=${since}`,
    ]) {
      expect(await admin.list(`/v1/audit?${filter}`)).toMatchObject(only);
    }
    expect(await admin.list('/v1/audit?action=key')).toHaveLength(2);
    expect((await admin.request('GET', '/v1/audit?action=keys')).status).toBe(400);
  });
});

describe('an export', () => {
  it('to CSV keeps text as text in a spreadsheet', async () => {
    const { about } = await newAdmin();
    const emails = ['=1+1@a.example', '+1@a.example', '-1@a.example', 'a,"b"@a.example'];
    let caller;
    for (const user of emails) {
      caller = new Caller(world.url, (await world.admin.createKey({ tenant: about.tenant, user, role: 'admin' })).key);
      await caller.post('/v1/group_rules', { group: '=HYPERLINK("x")' });
    }

    const response = await fetch(`${world.url}/v1/audit/export?action=group_rule`, {
      headers: { 'x-api-key': caller.key },
    });
    const [header, ...rows] = Buffer.from(await response.arrayBuffer())
      .toString()
      .trimEnd()
      .split('\r\n');

    expect(header).toBe(
      '\ufeff"id","created_at","action","actor","actor_id","api_key_id","subject_id","details","address","request_id"',
    );
    expect(rows.map((row) => /"group_rule.create",(.*?example"),/.exec(row)![1])).toEqual([
      `"'=1+1@a.example"`,
      `"'+1@a.example"`,
      `"'-1@a.example"`,
      '"a,""b""@a.example"',
    ]);
    expect(rows[0]).toContain(',"{""');
  });

  it('holds every entry once, over many pages, and is itself on record', async () => {
    const admin = await newAdmin();
    await world.sql(
      `INSERT INTO audit_entries (tenant_id, id, created_at, action, actor, details)
       SELECT $1, 'audit_' || n, '2020-01-01', 'key.revoke', 'operator', '{}' FROM generate_series(1, 2500) n`,
      admin.about.tenantId,
    );

    const { text } = await admin.request('GET', '/v1/audit/export?format=jsonl&action=key.revoke');

    const ids = text
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line).id);
    expect([ids.length, new Set(ids).size]).toEqual([2500, 2500]);
    expect(await admin.list('/v1/audit?action=audit.export')).toMatchObject([{ details: { action: 'key.revoke' } }]);
  });
});
