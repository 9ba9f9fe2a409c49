// Roles, keys, workspaces, sharing and offboarding, through the API.
import { once } from 'node:events';
import { request } from 'node:http';
import { describe, expect, it } from '@jest/globals';
import { Agent, checkout, say } from './support/agent.js';
import { Caller } from './support/caller.js';
import { until } from './support/until.js';
import { Visitor } from './support/visitor.js';
import { DAY, HOUR, MINUTE, useWorld, type Member } from './support/world.js';

const world = useWorld();

async function newTeam() {
  const admin = await world.newMember({ role: 'admin' });
  return { admin, member: await world.newMember({ beside: admin }), other: await world.newMember({ beside: admin }) };
}

const keyOf = async (maker: Caller, body = {}) => new Caller(world.url, (await maker.post('/v1/keys', body)).key);
const statusOf = async (caller: Caller, path = '/v1/me') => (await caller.request('GET', path)).status;
const pathOf = (member: Member) => `/v1/members/${member.about.id}`;
const within = (milliseconds: number) => new Date(world.clock.now().getTime() + milliseconds).toISOString();

/** `ended` resolves with all that the stream carried. */
async function follow({ url, key }: Caller, agent: Agent) {
  const { body, status } = await fetch(`${url}${agent.path}/events/stream`, { headers: { 'x-api-key': key! } });
  expect(status).toBe(200);
  const seen: string[] = [];
  const read = async () => {
    for await (const chunk of body!) seen.push(Buffer.from(chunk).toString());
  };
  return {
    seen,
    ended: read().then(
      () => seen.join(''),
      () => seen.join(''),
    ),
  };
}

describe('roles', () => {
  it('hold at once, for keys that exist', async () => {
    const { admin, member } = await newTeam();

    await admin.post(pathOf(member), { role: 'viewer' });
    expect((await member.request('POST', '/v1/handoffs', { summary: 's' })).status).toBe(403);
    expect(await admin.post(pathOf(member), { role: null })).toMatchObject({ status: 'no_role' });
    expect(await statusOf(member)).toBe(401);
  });

  it('keep a member out of all that administers the tenant', async () => {
    const { member } = await newTeam();

    for (const path of [
      'audit',
      'invitations',
      'group_rules',
      'identity_provider',
      'keys?scope=all',
      'workspaces?scope=all',
    ]) {
      expect([path, await statusOf(member, `/v1/${path}`)]).toEqual([path, 403]);
    }
    expect((await member.request('POST', pathOf(member), { role: 'admin' })).status).toBe(403);
  });
});

describe('the last admin', () => {
  it('cannot be lowered or deactivated, and a service account does not count as another', async () => {
    const { admin } = await newTeam();
    await admin.post('/v1/service_accounts', { name: 'ci', role: 'admin' });

    expect((await admin.request('POST', pathOf(admin), { role: 'member' })).code).toBe('last_admin');
    expect((await admin.request('POST', `${pathOf(admin)}/deactivate`)).code).toBe('last_admin');
  });

  it('stays when two admins step down at once, on two servers', async () => {
    const one = await world.newMember({ role: 'admin' });
    const server = await world.startServer();
    const other = (await world.newMember({ role: 'admin', beside: one })).via(server);

    const answers = await (
      await world.holdRow('members', other.about.id)
    ).race(
      () => other.request('POST', `${pathOf(other)}/deactivate`),
      () => one.request('POST', pathOf(one), { role: 'viewer' }),
    );

    expect(answers.map(({ code }) => code)).toEqual([undefined, 'last_admin']);
    await server.close();
  });
});

describe('a key', () => {
  it('has what its scopes name and imply', async () => {
    const { member } = await newTeam();

    const { permissions } = await (await keyOf(member, { scopes: ['session.use'] })).get('/v1/me');

    expect(permissions).toEqual(['memory.read', 'session.read', 'session.use', 'handoff.read', 'handoff.use']);
  });

  it('for one workspace sees no other, and nothing of the tenant', async () => {
    const { admin } = await newTeam();
    const agent = await Agent.working(admin);
    const { id } = await admin.post('/v1/workspaces', { name: 'payments' });
    const bound = await keyOf(admin, { workspace: 'payments' });

    expect(await bound.get('/v1/me')).toMatchObject({ workspace_id: id, workspaces: [{ id }] });
    expect([
      await statusOf(bound, agent.path),
      await statusOf(bound, '/v1/keys'),
      await statusOf(bound, '/v1/audit'),
    ]).toEqual([404, 403, 403]);

    await admin.delete(`/v1/workspaces/payments/members/${admin.about.id}`);
    expect((await bound.request('GET', '/v1/sessions')).message).toContain("is not in this key's workspace");
  });

  it('makes no key that can do more, or lasts longer, than itself', async () => {
    const { admin } = await newTeam();
    const expires_at = within(DAY);
    const parent = await keyOf(admin, { role: 'member', scopes: ['key.manage', 'memory.read'], expires_at });
    const refusal = async (body) => (await parent.request('POST', '/v1/keys', body)).message;

    expect(await parent.post('/v1/keys')).toMatchObject({
      role: 'member',
      scopes: ['memory.read', 'key.manage'],
      expires_at,
    });
    expect(await refusal({ role: 'admin' })).toBe("The key's role can be member at most.");
    expect(await refusal({ scopes: ['memory.write'] })).toContain('memory.write, which this key does not have');
    expect(await refusal({ scopes: ['audit.read'] })).toBe('scopes: the role member cannot have audit.read');
    expect(await refusal({ expires_at: within(2 * DAY) })).toContain('must not be after');
    expect(await refusal({ expires_at: within(-1) })).toContain('must be in the future');
    expect(await refusal({ expires_at: '9999-12-31T23:59:59-23:00' })).toContain('must not be after 9999');
  });

  it('shows its last use, and stops at its expiry', async () => {
    const { member } = await newTeam();
    const key = await keyOf(member, { name: 'short', expires_at: within(HOUR) });
    const listed = async () => (await member.list('/v1/keys?include_ended=true')).find(({ name }) => name === 'short');
    expect((await listed()).last_used_at).toBeNull();

    await key.get('/v1/me');
    const first = (await listed()).last_used_at;
    world.clock.advance(2 * MINUTE);
    await key.get('/v1/me');
    expect(Date.parse((await listed()).last_used_at)).toBeGreaterThan(Date.parse(first));

    world.clock.advance(HOUR);
    expect([await statusOf(key), (await listed()).status]).toEqual([401, 'expired']);
  });

  it("is revoked by its owner or an admin, and is not a colleague's to see", async () => {
    const { admin, member, other } = await newTeam();
    const revoke = `/v1/keys/${member.about.keyId}/revoke`;

    expect((await other.request('POST', revoke)).status).toBe(404);
    expect(await other.list('/v1/keys')).toMatchObject([{ id: other.about.keyId }]);
    expect(await admin.post(revoke)).toMatchObject({ status: 'revoked' });
    expect(await statusOf(member)).toBe(401);
  });
});

it('a viewer who has signed in can list and end their own tokens', async () => {
  const machine = await (await Visitor.as(world, await world.newMember({ role: 'viewer' }))).signInMachine();

  const [{ id }] = await machine.list('/v1/keys?kind=browser');

  expect((await machine.post(`/v1/keys/${id}/revoke`)).status).toBe('revoked');
});

describe('a service account', () => {
  it('gets its keys from an admin, writes in its own name, and outlasts that admin', async () => {
    const { admin, member } = await newTeam();
    const successor = await world.newMember({ role: 'admin', beside: admin });
    const account = await admin.post('/v1/service_accounts', { name: 'ci' });
    const ci = await keyOf(admin, { service_account: 'ci' });
    await successor.post(`${pathOf(admin)}/deactivate`);

    const store = `/v1/memory_stores/${(await ci.list('/v1/workspaces'))[0].memory_store_id}`;
    await ci.post(`${store}/memories`, { path: '/a.md', content: 'a' });
    await member.post(`${store}/memories`, { path: '/b.md', content: 'b' });

    expect(await member.list(`${store}/memory_versions?service_account_id=${account.id}`)).toMatchObject([
      { path: '/a.md', created_by: { type: 'service_account_actor', service_account_id: account.id } },
    ]);
    expect((await member.request('POST', '/v1/keys', { service_account: 'ci' })).status).toBe(403);
    expect((await successor.request('POST', '/v1/keys', { service_account: member.about.email })).message).toContain(
      'is a person',
    );
    expect((await successor.request('POST', '/v1/service_accounts', { name: 'ci' })).code).toBe('name_taken');
  });
});

describe('a workspace', () => {
  it('is unknown to a member until they are added, even by name', async () => {
    const { admin, member } = await newTeam();
    const { id } = await admin.post('/v1/workspaces', { name: 'payments' });
    const inIt = async () =>
      (await member.request('GET', '/v1/sessions', undefined, { 'carryover-workspace': 'payments' })).status;

    for (const path of ['/v1/workspaces', '/v1/members', '/v1/me'])
      expect((await member.request('GET', path)).text).not.toContain(id);
    expect([await inIt(), await statusOf(member, '/v1/workspaces/payments/members')]).toEqual([404, 404]);
    expect((await member.request('POST', '/v1/keys', { workspace: 'payments' })).status).toBe(404);

    await admin.post('/v1/workspaces/payments/members', { member: member.about.email });
    expect([await inIt(), (await member.list('/v1/workspaces/payments/members')).length]).toEqual([200, 2]);
    expect((await admin.request('POST', '/v1/workspaces', { name: 'payments' })).code).toBe('name_taken');
  });

  it('that a member is taken out of closes their stream and frees what waited for them', async () => {
    const { admin, member, other } = await newTeam();
    const stream = await follow(member, await Agent.working(member));
    const { id } = await other.post('/v1/handoffs', { summary: 's', to_user: member.about.email });

    await admin.delete(`/v1/workspaces/default/members/${member.about.id}`);
    await Promise.all([stream.ended, world.pass(0, admin)]);

    expect((await admin.get(`/v1/handoffs/${id}`)).to_user).toBeNull();
    expect((await member.request('GET', '/v1/sessions')).message).toContain('is not in any workspace');
  });
});

describe('a shared session', () => {
  it('can be listed, read and followed by the person, and changed by nobody but its owner', async () => {
    const { admin, member, other } = await newTeam();
    const [agent, third] = [await Agent.working(member), await world.newMember({ beside: admin })];

    const shares = await member.post(`${agent.path}/share`, { with_user: other.about.email });

    expect(shares).toMatchObject({ workspace: false, users: [{ id: other.about.id }] });
    expect(await other.list('/v1/sessions')).toMatchObject([{ id: agent.id }]);
    expect([await other.list('/v1/sessions?scope=owned'), await member.list('/v1/sessions?scope=shared')]).toEqual([
      [],
      [],
    ]);
    expect(await other.list(`${agent.path}/events`)).toEqual(await agent.events());
    expect([await statusOf(third, agent.path), await third.list('/v1/sessions')]).toEqual([404, []]);
    for (const [action, body] of Object.entries({
      close: {},
      events: { events: [say('x')] },
      share: { with_user: null },
    })) {
      expect([action, (await other.request('POST', `${agent.path}/${action}`, body)).status]).toEqual([action, 403]);
    }
    expect((await other.request('DELETE', agent.path)).status).toBe(403);
  });

  it.each(['viewer', 'admin'])(
    'with its workspace reaches a %s, until that is taken back, which ends their stream',
    async (role) => {
      const { member } = await newTeam();
      const [agent, viewer] = [await Agent.working(member), await world.newMember({ role, beside: member })];
      await member.post(`${agent.path}/share`, { with_user: null });
      const stream = await follow(viewer, agent);
      await agent.send(say('before'));
      await until('the event has come', () => stream.seen.join().includes('before'));

      await member.post(`${agent.path}/unshare`, { with_user: null });
      await agent.send(say('after'));

      expect(await stream.ended).not.toContain('"after');
      expect(await statusOf(viewer, agent.path)).toBe(role === 'admin' ? 200 : 404);
    },
  );

  it('cannot go to someone outside its workspace', async () => {
    const { admin, member, other } = await newTeam();
    await admin.delete(`/v1/workspaces/default/members/${other.about.id}`);

    const answer = await member.request('POST', `${(await Agent.working(member)).path}/share`, {
      with_user: other.about.id,
    });

    expect(answer.message).toBe("with_user: is not a member of the session's workspace");
  });
});

describe('an admin', () => {
  it("alone may list everyone's sessions, and may read and close but not change them, all on record", async () => {
    const { admin, member } = await newTeam();
    const agent = await Agent.working(member);

    expect((await member.request('GET', '/v1/sessions?scope=all')).code).toBe('auth_forbidden');
    expect(await admin.list('/v1/sessions')).toEqual([]);
    expect(await admin.list('/v1/sessions?scope=all')).toMatchObject([{ id: agent.id }]);
    expect(await admin.list(`${agent.path}/events`)).toEqual(await agent.events());
    expect((await admin.request('DELETE', agent.path)).status).toBe(404);
    expect((await admin.post(`${agent.path}/close`)).state).toBe('closed');

    expect(await agent.baton()).toMatchObject({ state: 'open', to_user: member.about.id });
    expect(await admin.list('/v1/audit?action=session&order=asc')).toMatchObject([
      { action: 'session.list', actor: admin.about.email },
      {
        action: 'session.read',
        actor: admin.about.email,
        subject_id: agent.id,
        details: { owner: member.about.email },
      },
      { action: 'session.close', actor: admin.about.email, subject_id: agent.id },
    ]);
  });
});

describe('deactivating a member', () => {
  it('ends their keys, tokens, browser sessions, unused links and open streams, on every process', async () => {
    const { admin, member } = await newTeam();
    const server = await world.startServer();
    const visitor = await Visitor.as(world, member);
    const machine = await visitor.signInMachine();
    const link = await world.admin.createLoginLink(
      { tenant: member.about.tenant, user: member.about.email },
      server.url,
    );
    // Of a session in which nothing will happen to wake the stream.
    const quiet = await Agent.working(admin);
    await admin.post(`${quiet.path}/share`, { with_user: null });
    const stream = await follow(member.via(server), quiet);

    expect(await admin.post(`${pathOf(member)}/deactivate`)).toMatchObject({ status: 'deactivated' });

    expect([await statusOf(member.via(server)), await statusOf(machine), await visitor.me()]).toEqual([
      401,
      401,
      undefined,
    ]);
    // Not even a ping, at which it would have looked by itself.
    expect(await stream.ended).toBe('');
    await admin.post(`${pathOf(member)}/reactivate`);
    expect([await statusOf(member), (await new Visitor(server.url).open(link.url)).status]).toEqual([401, 400]);
    await server.close();
  });

  it('keeps their memories, frees the handoffs for them, and leaves their own batons private', async () => {
    const { admin, member, other } = await newTeam();
    const agent = await Agent.working(member, 'A private prompt');
    const store = `/v1/memory_stores/${agent.attachment.project.memory_store_id}`;
    await member.post(`${store}/memories`, { path: '/a.md', content: 'walrus' });
    const send = (summary: string) =>
      other.post('/v1/handoffs', { summary, ...checkout(), to_user: member.about.id, to_harness: 'claude-code' });
    const briefed = await send('Claimed by a session that had not begun');
    await Agent.start(member);
    const waiting = await send('Waiting');
    expect((await other.get(`/v1/handoffs/${briefed.id}`)).state).toBe('accepted');

    await admin.post(`${pathOf(member)}/deactivate`);

    expect(await admin.list('/v1/handoffs')).toMatchObject(
      [waiting, briefed].map(({ id }) => ({ id, state: 'open', to_user: null })),
    );
    expect((await (await Agent.start(admin, { claim: false })).accept(waiting)).claimed).toBe(true);
    expect(await other.list(`${store}/memory_versions`)).toMatchObject([{ author: { email: member.about.email } }]);
    expect((await admin.get(agent.path)).state).toBe('closed');
  });

  it('leaves no handoff or key that was being made at that moment', async () => {
    const { admin, member, other } = await newTeam();

    const [, handoff, key] = await (
      await world.holdRow('members', member.about.id)
    ).race(
      () => admin.post(`${pathOf(member)}/deactivate`),
      () => other.request('POST', '/v1/handoffs', { summary: 's', to_user: member.about.id }),
      () => member.request('POST', '/v1/keys', {}),
    );

    expect([handoff.message, key.code]).toEqual(['to_user: is not a member of the workspace', 'auth_required']);
  });

  it('is not undone by a request of theirs that waited behind it, or whose body was still on its way', async () => {
    const { admin } = await newTeam();
    const leaver = await world.newMember({ role: 'admin', beside: admin });
    const slow = request(`${world.url}/v1/handoffs`, { method: 'POST', headers: { 'x-api-key': leaver.key } });
    slow.write('{"summary":');
    await until(
      'its key has been checked',
      async () => (await admin.list(`/v1/keys?member=${leaver.about.id}`))[0].last_used_at,
    );

    const [, undoing] = await (
      await world.holdRow('members', leaver.about.id)
    ).race(
      () => admin.post(`${pathOf(leaver)}/deactivate`),
      () => leaver.request('POST', `${pathOf(leaver)}/reactivate`),
    );
    world.clock.advance(2000);
    const [answer] = await once(slow.end('"s"}'), 'response');

    expect([undoing.status, answer.resume().statusCode]).toEqual([401, 401]);
  });

  it('shows nobody a baton of theirs that a colleague had declined', async () => {
    const { admin, member, other } = await newTeam();
    const { id } = await (await Agent.finished(member)).baton();
    await member.post(`/v1/handoffs/${id}/pass`, { to_user: other.about.id });
    await other.post(`/v1/handoffs/${id}/decline`);

    await admin.post(`${pathOf(member)}/deactivate`);

    expect(await admin.list('/v1/handoffs')).toEqual([]);
  });

  it('sends a handoff of theirs that is declined to anyone', async () => {
    const { admin, member, other } = await newTeam();
    const { id } = await member.post('/v1/handoffs', { summary: 's', to_user: other.about.id });
    await admin.post(`${pathOf(member)}/deactivate`);

    expect(await other.post(`/v1/handoffs/${id}/decline`)).toMatchObject({ state: 'open', to_user: null });
  });
});

describe("the tenant's sign-in lifetime", () => {
  it('ends tokens, those that exist too, and leaves keys alone', async () => {
    const { admin, member } = await newTeam();
    const machine = await (await Visitor.as(world, member)).signInMachine();
    expect(Date.parse((await machine.get('/v1/me')).expires_at)).toBeGreaterThan(Date.parse(within(DAY)));

    await admin.post('/v1/tenant', { sign_in_lifetime_seconds: 3600 });
    world.clock.advance(59 * MINUTE);
    expect(await statusOf(machine)).toBe(200);
    world.clock.advance(2 * MINUTE);

    expect([await statusOf(machine), await statusOf(member)]).toEqual([401, 200]);
  });
});
