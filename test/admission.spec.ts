// Whom a provider's or a proxy's word lets into which tenant, and as what.
import { randomUUID } from 'node:crypto';
import { describe, expect, it } from '@jest/globals';
import { Caller } from './support/caller.js';
import { CLIENT, useProvider, useWorldWithProvider } from './support/identity-provider.js';
import { Visitor } from './support/visitor.js';
import { DAY, useWorld, type Member } from './support/world.js';

const { world, provider } = useWorldWithProvider({ CARRYOVER_SECRET_KEY: 'made-up key of this installation' });
const ownProvider = useProvider();

const newAdmin = () => world.newMember({ role: 'admin' });
const refusal = (words: string) => ({ status: 403, text: expect.stringContaining(words) });

/** In a new browser. The empty tenant stands for the installation's provider. */
async function signIn(person: { sub: string }, tenant = '') {
  const visitor = new Visitor(world.url);
  const page = await visitor.signIn(person, `/auth/login?tenant=${tenant}`);
  return { ...page, visitor, me: await visitor.me() };
}

async function join(admin: Member, claims = {}) {
  const person = provider.addPerson(claims);
  await admin.post('/v1/invitations', { email: person.email });
  return { person, ...(await signIn(person)) };
}

async function setOwnProvider(admin: Member, more = {}) {
  const settings = await ownProvider.register(world.url, admin.about.tenant);
  return admin.request('PUT', '/v1/identity_provider', { ...settings, ...more });
}

describe('an invitation', () => {
  it('gives its role and workspaces to the verified address, whatever its case, and is used up', async () => {
    const admin = await newAdmin();
    await admin.post('/v1/workspaces', { name: 'payments' });
    const email = `${randomUUID()}@team.example`;
    await admin.post('/v1/invitations', { email, role: 'viewer', workspaces: ['payments'] });

    const { me } = await signIn(provider.addPerson({ email: email.toUpperCase() }));

    expect(me).toMatchObject({ member: { email, role: 'viewer' }, workspaces: [{ name: 'payments' }] });
    expect(await admin.list('/v1/invitations')).toEqual([]);
  });

  it.each([false, undefined, 'false'])('is not matched by an address whose email_verified is %j', async (verdict) => {
    const admin = await newAdmin();

    expect(await join(admin, { email_verified: verdict })).toMatchObject(refusal('has not verified'));
    expect(await admin.list('/v1/invitations')).toHaveLength(1);
  });

  it("does not lend one address's verdict to another", async () => {
    const admin = await newAdmin();
    const email = `${randomUUID()}@team.example`;
    await admin.post('/v1/invitations', { email });
    provider.forgery = { claims: { email } };

    expect(await signIn(provider.addPerson())).toMatchObject(refusal('has not verified'));
  });

  it('lets nobody in once it is withdrawn', async () => {
    const [admin, person] = [await newAdmin(), provider.addPerson()];
    await admin.post('/v1/invitations', { email: person.email });
    await admin.delete(`/v1/invitations/${person.email}`);

    expect(await signIn(person)).toMatchObject(refusal('has no access here'));
  });

  it('makes one member when its person signs in twice at once', async () => {
    const [admin, person] = [await newAdmin(), provider.addPerson()];
    await admin.post('/v1/invitations', { email: person.email });

    const [one, other] = await (
      await world.holdLock(admin, 'members', '')
    ).race(
      () => signIn(person),
      () => signIn(person),
    );

    expect(one.me.member.id).toBe(other.me.member.id);
  });
});

describe('a person', () => {
  it('is their issuer and subject, and keeps their account when their email changes', async () => {
    const { person, me } = await join(await newAdmin());
    person.email = `renamed-${person.email}`;

    expect((await signIn(person)).me.member).toEqual({ ...me.member, email: person.email });
  });

  it("does not get a member's account by getting their address, unless an admin invites it again", async () => {
    const admin = await newAdmin();
    const { person: first, me, visitor } = await join(admin);
    const second = provider.addPerson({ email: first.email });
    expect(await signIn(second)).toMatchObject(refusal('signs in with another account'));

    await admin.post('/v1/invitations', { email: first.email });

    expect((await signIn(second)).me.member).toEqual(me.member);
    expect([(await signIn(first)).status, await visitor.me()]).toEqual([403, undefined]);
  });

  it("does not take a colleague's address, or the invitation to it, by changing their own", async () => {
    const admin = await newAdmin();
    const { person, me } = await join(admin);
    await admin.post('/v1/invitations', { email: admin.about.email, role: 'admin' });
    person.email = admin.about.email;

    expect((await signIn(person, admin.about.tenant)).me.member).toEqual(me.member);
  });

  it('is not taken for a member whose address only looks like theirs', async () => {
    const { about } = await newAdmin();
    await world.admin.createKey({ tenant: about.tenant, user: 'kernel@team.example', role: 'admin' });

    expect((await signIn(provider.addPerson({ email: '\u212Aernel@team.example' }))).status).toBe(403);
  });

  it('joins no tenant that they have not chosen, and one who has none is in the log', async () => {
    const [admin, person, visitor] = [await newAdmin(), provider.addPerson(), new Visitor(world.url)];
    await signIn(person);
    expect(world.logs.join('')).toContain(`not_invited: subject ${person.sub}`);
    await admin.post('/v1/invitations', { email: person.email });

    const page = await visitor.submit(await visitor.open('/auth/login?tenant='), { login: person.sub });

    expect([page.text, await admin.list('/v1/members')]).toMatchObject([
      expect.stringContaining('not joined yet'),
      [{}],
    ]);
  });

  it('whose groups the provider left out for being too many keeps what they had', async () => {
    const { person, me } = await join(await newAdmin());
    provider.forgery = { claims: { _claim_names: { groups: 'src1' } } };

    expect(await signIn(person, me.tenant.slug)).toMatchObject({
      status: 400,
      text: expect.stringContaining('too many groups'),
    });
  });

  it('whom an operator added is found by their verified email', async () => {
    const admin = await newAdmin();

    expect((await signIn(provider.addPerson({ email: admin.about.email }))).me.member.id).toBe(admin.about.id);
  });

  it('in several tenants chooses one, and has a role of their own in each', async () => {
    const [one, other, third] = [await newAdmin(), await newAdmin(), await newAdmin()];
    const { person } = await join(one);
    await other.post('/v1/invitations', { email: person.email, role: 'viewer' });

    const { text, me, visitor } = await signIn(person);
    const links = [...text.matchAll(/<a href="([^"]+)">([\w-]+)</g)];
    expect([me, links.map((link) => link[2])]).toEqual([undefined, [one.about.tenant, other.about.tenant].sort()]);

    const roles = {};
    for (const [, href, slug] of links) {
      await visitor.open(href);
      roles[slug] = (await visitor.me()).member.role;
    }
    expect(roles).toEqual({ [one.about.tenant]: 'member', [other.about.tenant]: 'viewer' });
    expect([(await signIn(person, third.about.tenant)).status, (await signIn(person, 'no-such')).status]).toEqual([
      403, 403,
    ]);
  });

  it('who was deactivated stays out whatever rule matches, until an admin reactivates them', async () => {
    const [admin, group] = [await newAdmin(), randomUUID()];
    await admin.post('/v1/group_rules', { group, role: 'member' });
    const person = provider.addPerson({ groups: [group] });
    const { visitor } = await signIn(person);
    await admin.post(`/v1/members/${person.email}/deactivate`);

    expect(await signIn(person)).toMatchObject(refusal('is deactivated'));
    expect(await signIn(provider.addPerson({ email: person.email, groups: [group] }))).toMatchObject(
      refusal('is deactivated'),
    );
    expect(await admin.list('/v1/audit?action=sign_in.refuse')).toHaveLength(2);

    await admin.post(`/v1/members/${person.email}/reactivate`);
    expect([(await signIn(person)).status, await visitor.me()]).toEqual([200, undefined]);
  });

  it('who is invited to the address of someone who left starts a new account', async () => {
    const admin = await newAdmin();
    const { person, me } = await join(admin);
    await admin.post(`/v1/members/${person.email}/deactivate`);

    const newcomer = await join(admin, { email: person.email });

    expect(newcomer.me.member.id).not.toBe(me.member.id);
    expect((await admin.request('POST', `/v1/members/${me.member.id}/reactivate`)).code).toBe('name_taken');
  });
});

describe('group rules', () => {
  it('set the role and the workspaces at each sign-in, for tokens that exist too', async () => {
    const admin = await newAdmin();
    const [staff, leads] = [randomUUID(), randomUUID()];
    await admin.post('/v1/workspaces', { name: 'payments' });
    await admin.post('/v1/group_rules', { group: staff, role: 'viewer' });
    await admin.post('/v1/group_rules', { group: leads, role: 'admin', workspaces: ['payments'] });
    const person = provider.addPerson({ groups: [staff, leads] });
    const machine = await (await signIn(person)).visitor.signInMachine();
    expect(await machine.get('/v1/me')).toMatchObject({
      member: { role: 'admin' },
      workspaces: [{ name: 'default' }, { name: 'payments' }],
    });

    person.groups = [staff];
    await signIn(person);
    expect(await machine.get('/v1/me')).toMatchObject({
      member: { role: 'viewer' },
      workspaces: [{ name: 'default' }],
    });

    person.groups = [];
    expect(await signIn(person)).toMatchObject(refusal('None of your groups'));
    expect((await machine.request('GET', '/v1/me')).status).toBe(401);
  });

  it('never take away what an admin gave', async () => {
    const [admin, group] = [await newAdmin(), randomUUID()];
    await admin.post('/v1/group_rules', { group, role: 'admin' });
    const person = provider.addPerson({ groups: [group] });
    await signIn(person);
    await admin.post(`/v1/members/${person.email}`, { role: 'member' });
    await admin.post('/v1/workspaces/default/members', { member: person.email });

    person.groups = [];

    expect((await signIn(person)).me).toMatchObject({ member: { role: 'member' }, workspaces: [{ name: 'default' }] });
  });

  it('leave the last admin an admin', async () => {
    const [founder, group] = [await newAdmin(), randomUUID()];
    await founder.post('/v1/group_rules', { group, role: 'admin' });
    const person = provider.addPerson({ groups: [group] });
    await signIn(person);
    await founder.post(`/v1/members/${founder.about.id}/deactivate`);

    person.groups = [];

    expect((await signIn(person)).me.member.role).toBe('admin');
  });

  it('match an email domain only if the address is verified, and let nobody in without a role', async () => {
    const [admin, domain, group] = [await newAdmin(), `${randomUUID()}.example`, randomUUID()];
    await admin.post('/v1/group_rules', { email_domain: domain.toUpperCase(), role: 'member' });
    await admin.post('/v1/group_rules', { group });
    const statusOf = async (claims) => (await signIn(provider.addPerson(claims))).status;

    expect([
      await statusOf({ email: `a@${domain}` }),
      await statusOf({ email: `b@${domain}`, email_verified: false }),
      await statusOf({ email: `c@sub.${domain}` }),
      await statusOf({ groups: [group, `domain:${domain}`] }),
    ]).toEqual([200, 403, 403, 403]);
  });

  it('give someone with no verified email a name that is no address', async () => {
    const [admin, group] = [await newAdmin(), randomUUID()];
    await admin.post('/v1/group_rules', { group, role: 'viewer' });

    const { me } = await signIn(
      provider.addPerson({ email: admin.about.email, email_verified: false, groups: group, name: 'a\0b' }),
    );

    expect(me.member).toMatchObject({ role: 'viewer', email: expect.stringMatching(/^\w+@unverified\.invalid$/) });
  });
});

describe("a tenant's own provider", () => {
  it('signs its people in, and its secret is never stored, logged or read back in the clear', async () => {
    const admin = await newAdmin();
    const { body } = await setOwnProvider(admin, { groups_claim: 'realm_access.roles' });
    await admin.post('/v1/group_rules', { group: 'dev', role: 'member' });

    const { me } = await signIn(ownProvider.addPerson({ realm_access: { roles: ['dev'] } }), admin.about.tenant);

    expect(me.tenant.slug).toBe(admin.about.tenant);
    expect(body).toMatchObject({ source: 'tenant', own: { has_client_secret: true } });
    expect(JSON.stringify(body) + (await world.dump()) + world.logs.join('')).not.toContain(CLIENT.secret);
  });

  it('vouches for nobody in another tenant, even with the issuer and subject of someone there', async () => {
    const [rogue, victim] = [await newAdmin(), await newAdmin()];
    const { person } = await join(victim);
    await setOwnProvider(rogue);
    const twin = ownProvider.addPerson({ ...person });
    expect((await signIn(twin, rogue.about.tenant)).status).toBe(403);

    // The answer of one provider, at the callback of another.
    const visitor = Object.assign(new Visitor(world.url), { stopAt: /\/auth\/callback/ });
    const { url } = await visitor.signIn(twin, `/auth/login?tenant=${rogue.about.tenant}`);
    expect((await visitor.open(url.replace(`/${rogue.about.tenant}?`, '?'))).text).toContain(
      'state of this sign-in is wrong',
    );

    // The installation's own issuer, as the tenant's.
    await rogue.request('PUT', '/v1/identity_provider', await provider.register(world.url, rogue.about.tenant));
    expect(await signIn(person, rogue.about.tenant)).toMatchObject({ status: 403, me: undefined });
  });

  it("replaces the installation's, and keeps the members' accounts when asked to", async () => {
    const admin = await newAdmin();
    const { person, me } = await join(admin);
    await setOwnProvider(admin, { invite_members: true, trust_email: true });

    expect((await signIn(person)).status).toBe(403);
    const moved = ownProvider.addPerson({ email: person.email, email_verified: undefined });
    expect((await signIn(moved, admin.about.tenant)).me.member).toEqual(me.member);

    expect((await admin.delete('/v1/identity_provider')).source).toBe('installation');
    expect((await signIn(person)).me.member).toEqual(me.member);
  });

  it('makes the sign-in page ask for the tenant', async () => {
    await setOwnProvider(await newAdmin());

    expect((await new Visitor(world.url).open('/auth/login')).text).toContain("Your tenant's name");
  });

  it('is refused, with the cause, if it cannot work', async () => {
    const admin = await newAdmin();
    const guarded = await world.startServer({ env: { CARRYOVER_PUBLIC_URL: 'https://carryover.example' } });
    const keyless = await world.startServer({ env: { CARRYOVER_SECRET_KEY: '' } });

    expect((await setOwnProvider(admin.via(guarded))).code).toBe('egress_refused');
    expect((await setOwnProvider(admin.via(keyless))).code).toBe('secret_key_missing');
    expect((await setOwnProvider(admin, { issuer: world.url })).message).toMatch(/^issuer: no provider answers/);
    expect(
      (await setOwnProvider(admin, { issuer: ownProvider.issuer.replace('127.0.0.1', 'localhost') })).message,
    ).toMatch(/another issuer/);
    expect((await admin.get('/v1/identity_provider')).own).toBeNull();
    await Promise.all([guarded.close(), keyless.close()]);
  });
});

describe('back-channel logout', () => {
  const logout = async (claims: object, { from = provider, path = '' } = {}) => {
    const events = { 'http://schemas.openid.net/event/backchannel-logout': {} };
    const usual = { iss: from.issuer, aud: CLIENT.id, iat: Math.floor(Date.now() / 1000), jti: randomUUID(), events };
    const body = new URLSearchParams({ logout_token: await from.sign({ ...usual, ...claims }) });
    return new Caller(world.url).request('POST', `/auth/backchannel-logout${path}`, body.toString());
  };

  it("ends what came from the provider's session that ended, and nothing else", async () => {
    const { person, visitor } = await join(await newAdmin());
    const [machine, elsewhere] = [await visitor.signInMachine(), await signIn(person)];
    const { key } = await machine.post('/v1/keys');

    await visitor.submit(await visitor.open(`${provider.issuer}/session/end`), { logout: 'yes' });

    expect([await visitor.me(), (await machine.request('GET', '/v1/me')).status]).toEqual([undefined, 401]);
    expect(await elsewhere.visitor.me()).toBeDefined();
    expect((await new Caller(world.url, key).request('GET', '/v1/me')).status).toBe(200);
  });

  it("ends all of a person's sign-ins, in every tenant, when it names no session", async () => {
    const [one, other] = [await newAdmin(), await newAdmin()];
    const [{ person, visitor }, colleague] = [await join(one), await join(one)];
    await other.post('/v1/invitations', { email: person.email });
    const there = await signIn(person, other.about.tenant);

    expect((await logout({ sub: person.sub })).status).toBe(200);

    expect([await visitor.me(), await there.visitor.me(), await colleague.visitor.me()]).toEqual([
      undefined,
      undefined,
      colleague.me,
    ]);
  });

  it.each([
    [{ aud: 'another-client' }, 'wrong aud'],
    [{ iss: 'https://other.example' }, 'wrong iss'],
    [{ iat: 1 }, 'wrong iat'],
    [{ nonce: 'an ID token' }, 'not a logout token'],
    [{ events: {} }, 'not a logout token'],
    [{ sub: undefined }, 'not a logout token'],
  ])('refuses a token with %j', async (claims, words) => {
    const { person, visitor } = await join(await newAdmin());

    expect(await logout({ sub: person.sub, ...claims })).toMatchObject({
      status: 400,
      message: expect.stringContaining(words),
    });
    expect(await visitor.me()).toBeDefined();
  });

  it("from a tenant's provider ends nothing in another tenant", async () => {
    const [{ person, visitor }, rogue] = [await join(await newAdmin()), await newAdmin()];
    const own = { path: `/${rogue.about.tenant}`, aud: rogue.about.tenant };
    await rogue.request('PUT', '/v1/identity_provider', await provider.register(world.url, own.aud));

    expect((await logout({ sub: person.sub, iss: provider.issuer }, { from: ownProvider })).message).toContain(
      'is not signed',
    );
    expect((await logout({ sub: person.sub, aud: own.aud }, own)).status).toBe(200);
    expect(await visitor.me()).toBeDefined();
  });
});

describe('behind an authenticating proxy', () => {
  const headers = {
    'x-carryover-issuer': 'https://proxy.example',
    'x-carryover-subject': '7',
    'x-carryover-name': 'Zo\xc3\xab',
  };
  const me = (url: string, more = {}) => new Caller(url).request('GET', '/v1/me', undefined, { ...headers, ...more });
  const behind = (admin: Member, peers: string) =>
    world.startServer({ env: { CARRYOVER_PROXY_AUTH_TENANT: admin.about.tenant, CARRYOVER_TRUSTED_PROXIES: peers } });

  it('the headers say who is calling and whether they are an admin, until that member is deactivated', async () => {
    const admin = await newAdmin();
    const { url, close } = await behind(admin, '127.0.0.1');

    const { member, ...rest } = (await me(url)).body;
    expect([member.role, rest]).toMatchObject(['member', { signed_in_by: 'proxy', workspaces: [{ name: 'default' }] }]);
    expect((await me(url, { 'x-carryover-admin': 'true' })).body.member).toEqual({ ...member, role: 'admin' });
    expect((await me(url)).body.member).toEqual(member);
    expect((await me(url, { 'x-carryover-issuer': 'https://other.example' })).body.member.id).not.toBe(member.id);
    expect(await admin.list(`/v1/audit?action=sign_in&subject_id=${member.id}`)).toHaveLength(1);
    expect((await me(url, { authorization: `Bearer ${admin.key}` })).body.member.id).toBe(admin.about.id);
    const write = await new Caller(url).request(
      'POST',
      '/v1/handoffs',
      { summary: 's' },
      { ...headers, origin: 'https://other.example' },
    );
    expect(write.code).toBe('cross_site_request');

    expect((await admin.post(`/v1/members/${member.id}/deactivate`)).name).toBe('Zoë');
    expect((await me(url)).code).toBe('sign_in_refused');
    await close();
  });

  it('the headers are ignored unless the mode is on and the peer is a listed proxy', async () => {
    const elsewhere = await behind(await newAdmin(), '192.0.2.1');
    const off = await world.startServer({ env: { CARRYOVER_TRUSTED_PROXIES: '127.0.0.1' } });

    for (const { url } of [elsewhere, off, world])
      expect((await me(url, { 'x-forwarded-for': '192.0.2.1' })).status).toBe(401);
    await Promise.all([elsewhere.close(), off.close()]);
  });
});

// Last, since the provider's clock does not move with the server's.
it('an invitation expires after 14 days', async () => {
  const [admin, person] = [await newAdmin(), provider.addPerson()];
  await admin.post('/v1/invitations', { email: person.email });

  world.clock.advance(14 * DAY);

  expect(await signIn(person)).toMatchObject(refusal('has no access here'));
});

describe('with no provider of the installation', () => {
  const alone = useWorld({ worker: false, env: { CARRYOVER_SECRET_KEY: 'made-up key of this installation' } });

  it("sends people to a tenant's own unasked only while there is no other tenant", async () => {
    const admin = await alone.newMember({ role: 'admin' });
    await admin.request('PUT', '/v1/identity_provider', await provider.register(alone.url, admin.about.tenant));
    const open = () => fetch(`${alone.url}/auth/login`, { redirect: 'manual' });

    const whileAlone = await open();
    await alone.newMember();

    expect(whileAlone.headers.get('location')).toContain(provider.issuer);
    expect(await (await open()).text()).toContain("Your tenant's name");
  });
});
