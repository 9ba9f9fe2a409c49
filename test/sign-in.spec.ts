// The OpenID Connect flow and the browser session that it ends in, against a real provider.
import { describe, expect, it } from '@jest/globals';
import { generateKeyPair } from 'jose';
import { Caller } from './support/caller.js';
import { CLIENT, IdentityProvider, useWorldWithProvider } from './support/identity-provider.js';
import { until } from './support/until.js';
import { Visitor } from './support/visitor.js';
import { HOUR, MINUTE } from './support/world.js';

const { world, provider } = useWorldWithProvider();

async function invited() {
  const admin = await world.newMember({ role: 'admin' });
  const person = provider.addPerson();
  await admin.post('/v1/invitations', { email: person.email });
  return { admin, person, visitor: new Visitor(world.url) };
}

/** The address that the provider sends the browser back to. */
async function callbackOf(visitor: Visitor, person: { sub: string }, address?: string) {
  visitor.stopAt = /\/auth\/callback/;
  const { url } = await visitor.signIn(person, address);
  visitor.stopAt = undefined;
  return new URL(url);
}

const failure = (words: string) => ({ status: 400, text: expect.stringContaining(words) });

describe('signing in', () => {
  it('asks nothing more while there is only one tenant', async () => {
    const { person, visitor } = await invited();

    const { url } = await visitor.open((await callbackOf(visitor, person)).href);

    expect([url, (await visitor.me()).member.email]).toEqual([`${world.url}/`, person.email]);
  });

  it('asks for a code with PKCE, state and nonce, and ends where it began', async () => {
    const { admin, person, visitor } = await invited();
    visitor.stopAt = /\/auth\?/;
    const asked = new URL((await visitor.open('/auth/login?return_to=/v1/me')).url);
    expect(Object.fromEntries(asked.searchParams)).toEqual({
      client_id: CLIENT.id,
      response_type: 'code',
      scope: 'openid email profile',
      redirect_uri: `${world.url}/auth/callback`,
      code_challenge_method: 'S256',
      code_challenge: expect.stringMatching(/^[\w-]{43}$/),
      state: expect.stringMatching(/^[\w-]{43}$/),
      nonce: expect.stringMatching(/^[\w-]{43}$/),
    });

    visitor.stopAt = undefined;
    const page = await visitor.signIn(person, asked.href);

    expect(JSON.parse(page.text)).toMatchObject({
      tenant: { slug: admin.about.tenant },
      member: { email: person.email, role: 'member' },
      signed_in_by: 'browser',
    });
    const secret = visitor.cookies.get('carryover_session')!;
    expect((await world.dump()) + world.logs.join('')).not.toContain(secret.slice(4, -4));
  });

  it('works in two tabs at once', async () => {
    const { person, visitor } = await invited();
    const [first, second] = [await callbackOf(visitor, person), await callbackOf(visitor, person)];

    expect([(await visitor.open(first.href)).status, (await visitor.open(second.href)).status]).toEqual([200, 200]);
  });

  it("moves to the server's own address first, where the provider will send the browser back to", async () => {
    const server = await world.startServer({ env: { CARRYOVER_PUBLIC_URL: 'https://carryover.example' } });
    const visitor = Object.assign(new Visitor(server.url), { stopAt: /./ });

    expect((await visitor.open('/auth/login?tenant=a')).url).toBe(
      'https://carryover.example/auth/login?tenant=a&moved',
    );
    await server.close();
  });
});

describe('a sign-in is refused, with the cause', () => {
  it.each([
    ['a wrong state', (url) => url.searchParams.set('state', 'x'.repeat(43)), 'The state of this sign-in is wrong'],
    [
      'a state that differs at its end',
      (url) => url.searchParams.set('state', `${url.searchParams.get('state').slice(0, 38)}aaaaa`),
      'state',
    ],
    ['no state', (url) => url.searchParams.delete('state'), 'The state of this sign-in is wrong'],
    ['no code', (url) => url.searchParams.delete('code'), 'sent no code'],
    ['a made-up code', (url) => url.searchParams.set('code', 'made-up'), 'has expired or has been used'],
    ['an answer from another issuer', (url) => url.searchParams.set('iss', 'https://other.example'), 'another issuer'],
    ['an error', (url) => url.searchParams.set('error', '<b>constructor'), 'The provider refused the sign-in.'],
  ])('for %s', async (_, change, words) => {
    const { person, visitor } = await invited();
    const url = await callbackOf(visitor, person);
    change(url);

    expect(await visitor.open(url.href)).toMatchObject(failure(words));
    expect(await visitor.me()).toBeUndefined();
  });

  it.each([
    ['issuer', { iss: 'https://other.example' }, 'another issuer'],
    ['audience', { aud: 'another-client' }, 'another audience'],
    ['nonce', { nonce: 'of another flow' }, 'belongs to another sign-in'],
    ['expiry', { exp: 1 }, 'has expired'],
  ])('for an ID token with a wrong %s', async (_, claims, words) => {
    const { person, visitor } = await invited();
    provider.forgery = { claims };

    expect(await visitor.signIn(person)).toMatchObject(failure(words));
    expect(await visitor.me()).toBeUndefined();
  });

  it("for an ID token that is not signed with the provider's key", async () => {
    const { person, visitor } = await invited();
    provider.forgery = { key: (await generateKeyPair('RS256')).privateKey };

    expect(await visitor.signIn(person)).toMatchObject(failure('not signed with one of its keys'));
  });

  it('for a code that has expired at the provider', async () => {
    const { person, visitor } = await invited();
    provider.codeSeconds = 1;
    const url = await callbackOf(visitor, person);
    provider.codeSeconds = 60;
    const expiry = Date.now() + 1000;
    await until('the code has expired', () => Date.now() > expiry);

    expect(await visitor.open(url.href)).toMatchObject(failure('has expired or has been used'));
  });

  it('in another browser than the one that began it, and a second time in that one', async () => {
    const { person, visitor } = await invited();
    const { href } = await callbackOf(visitor, person);

    expect(await new Visitor(world.url).open(href)).toMatchObject(failure('began in another browser'));
    expect((await visitor.open(href)).status).toBe(200);
    expect(await visitor.open(href)).toMatchObject(failure('it is over'));
  });

  it('when the person cancels it at the provider', async () => {
    expect(await new Visitor(world.url).signIn({ sub: '' })).toMatchObject(failure('was cancelled'));
  });

  it.each([
    'https://other.example/',
    '//other.example',
    '/\\other.example',
    '/\t/other.example',
    'javascript:1',
    ' /x',
  ])('for the foreign redirect target %j', async (target) => {
    for (const path of ['/auth/login?', '/auth/link?code=x&']) {
      const page = await new Visitor(world.url).open(`${path}return_to=${encodeURIComponent(target)}`);
      expect(page).toMatchObject(failure('return_to: must be a path on this server'));
    }
  });

  it("when the server's client secret is wrong, which reaches neither page nor log", async () => {
    const other = await new IdentityProvider().start();
    const server = await world.startServer({ env: { ...other.env, CARRYOVER_OIDC_CLIENT_SECRET: 'a-wrong-secret' } });
    await other.register(server.url);

    const page = await new Visitor(server.url).signIn(other.addPerson());

    expect(page).toMatchObject(failure('client id or secret'));
    expect(page.text + world.logs.join('')).not.toContain('a-wrong-secret');
    await Promise.all([server.close(), other.stop()]);
  });
});

describe('while the provider is down', () => {
  it('the server starts and serves keys, and signs people in once it is back', async () => {
    const gone = await new IdentityProvider().start();
    await gone.stop();
    const server = await world.startServer({ env: gone.env });
    const admin = (await world.newMember({ role: 'admin' })).via(server);
    const visitor = new Visitor(server.url);

    const page = await visitor.open('/auth/login');
    expect(page).toMatchObject({ status: 503, text: expect.stringContaining('provider_unavailable') });
    expect(page.text).not.toContain(new URL(gone.issuer).port);

    const back = await new IdentityProvider().start(Number(new URL(gone.issuer).port));
    await back.register(server.url);
    const person = back.addPerson();
    await admin.post('/v1/invitations', { email: person.email });
    expect((await visitor.signIn(person)).status).toBe(200);

    const url = await callbackOf(visitor, person);
    await back.stop();
    expect((await visitor.open(url.href)).status).toBe(503);
    expect(await visitor.me()).toMatchObject({ member: { email: person.email } });
    await server.close();
  });
});

describe('a browser session', () => {
  it('is in a cookie that no script reads and, over HTTPS, that no other host can set', async () => {
    const { about } = await world.newMember();
    const secure = await world.startServer({ env: { CARRYOVER_PUBLIC_URL: 'https://carryover.example' } });
    const cookieFrom = async (url: string) => {
      const visitor = new Visitor(url);
      await visitor.open((await world.admin.createLoginLink({ tenant: about.tenant, user: about.email }, url)).url);
      return visitor.received[0].replace(/cob_\w+|Expires=[^;]+/g, '…');
    };

    expect(await cookieFrom(world.url)).toBe('carryover_session=…; Max-Age=43200; Path=/; …; HttpOnly; SameSite=Lax');
    expect(await cookieFrom(secure.url)).toBe(
      '__Host-carryover_session=…; Max-Age=43200; Path=/; …; HttpOnly; Secure; SameSite=Lax',
    );
    await secure.close();
  });

  it('is no bearer token, and a key is no cookie', async () => {
    const member = await world.newMember();
    const visitor = await Visitor.as(world, member);
    const asBearer = new Caller(world.url, visitor.cookies.get('carryover_session'));
    visitor.cookies.set('carryover_session', member.key);

    expect([(await asBearer.request('GET', '/v1/me')).status, await visitor.me()]).toEqual([401, undefined]);
  });

  it.each([
    [{}, 403],
    [{ origin: 'https://other.example' }, 403],
    [{ origin: 'null' }, 403],
    [{ origin: 'http://127.0.0.1:1' }, 403],
    [{ 'sec-fetch-site': 'same-site' }, 403],
    [{ 'sec-fetch-site': 'cross-site' }, 403],
    [{ 'sec-fetch-site': 'same-origin' }, 200],
  ])('answers a write with the headers %j with %d', async (headers, status) => {
    const visitor = await Visitor.as(world, await world.newMember());

    const answer = await visitor.request('POST', '/v1/handoffs', { summary: 's' }, headers);

    expect([answer.status, answer.code]).toEqual([status, status === 403 ? 'cross_site_request' : undefined]);
  });

  it('ends on the server at sign-out', async () => {
    const visitor = await Visitor.as(world, await world.newMember());
    const copy = new Visitor(world.url);
    copy.cookies.set('carryover_session', visitor.cookies.get('carryover_session')!);
    expect(await copy.me()).toBeDefined();

    await visitor.open('/auth/logout', { method: 'POST', headers: { origin: world.url } });

    expect([visitor.cookies.size, await copy.me()]).toEqual([0, undefined]);
  });

  it('makes its member the author of a memory, and not a key', async () => {
    const member = await world.newMember();
    const visitor = await Visitor.as(world, member);
    const [{ memory_store_id: store }] = await member.list('/v1/workspaces');

    await visitor.request('POST', `/v1/memory_stores/${store}/memories`, { path: '/a.md', content: 'a' });

    expect(await member.list(`/v1/memory_stores/${store}/memory_versions`)).toMatchObject([
      { created_by: { type: 'user_actor', user_id: member.about.id } },
    ]);
  });
});

describe("an operator's link", () => {
  it('works once, and is not used up by a HEAD', async () => {
    const { about } = await world.newMember();
    const { url } = await world.admin.createLoginLink({ tenant: about.tenant, user: about.email }, world.url);

    await fetch(url, { method: 'HEAD' });
    const pages = await Promise.all([1, 2, 3].map(() => new Visitor(world.url).open(url)));

    expect(pages.map(({ status }) => status).sort()).toEqual([200, 400, 400]);
  });

  it('adds a person only when it is given a role', async () => {
    const { about } = await world.newMember();
    const request = { tenant: about.tenant, user: 'new@team.example' };
    await expect(world.admin.createLoginLink(request, world.url)).rejects.toThrow('Give one with --role');

    const visitor = new Visitor(world.url);
    await visitor.open((await world.admin.createLoginLink({ ...request, role: 'admin' }, world.url)).url);

    expect(await visitor.me()).toMatchObject({ member: { role: 'admin' }, workspaces: [{ name: 'default' }] });
  });
});

// Last, since the provider's clock does not move with the server's.
describe('in time', () => {
  it('a flow expires after 10 minutes, a link after 15, and a session after 12 hours', async () => {
    const { admin, person, visitor } = await invited();
    const callback = await callbackOf(visitor, person);
    const link = await world.admin.createLoginLink({ tenant: admin.about.tenant, user: admin.about.email }, world.url);
    const signedIn = await Visitor.as(world, admin);

    world.clock.advance(11 * MINUTE);
    expect(await visitor.open(callback.href)).toMatchObject(failure('took too long'));
    world.clock.advance(5 * MINUTE);
    expect(await visitor.open(link.url)).toMatchObject(failure('has expired or has been used'));
    world.clock.advance(11 * HOUR);
    expect(await signedIn.me()).toBeDefined();
    world.clock.advance(HOUR);
    expect(await signedIn.me()).toBeUndefined();
  });
});
