// How programs get tokens: a machine with a short code, and an MCP client with OAuth.
import { createHash } from 'node:crypto';
import { describe, expect, it } from '@jest/globals';
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { checkout } from './support/agent.js';
import { Caller } from './support/caller.js';
import { useWorldWithProvider } from './support/identity-provider.js';
import { connectMcp, mcpOverHttp, RemoteClient } from './support/mcp.js';
import { Visitor } from './support/visitor.js';
import { HOUR, MINUTE } from './support/world.js';

const { world, provider } = useWorldWithProvider();

const anyone = () => new Caller(world.url);
const signedIn = async (role = 'member') => Visitor.as(world, await world.newMember({ role }));

describe('a machine', () => {
  const start = (body = {}) => anyone().post('/auth/device/start', { name: '<b>laptop', ...body });
  const poll = ({ device_code }) => anyone().post('/auth/device/token', { device_code });

  it('of a new hire gets its token once, after they sign in and approve its code, however typed', async () => {
    const [admin, person, visitor] = [
      await world.newMember({ role: 'admin' }),
      provider.addPerson(),
      new Visitor(world.url),
    ];
    await admin.post('/v1/invitations', { email: person.email });
    const started = await start();

    await visitor.signIn(person, started.verification_uri);
    const page = await visitor.open(`/auth/device?code=${started.user_code.toLowerCase().replace('-', '+')}`);
    expect(await poll(started)).toEqual({ status: 'pending' });
    await visitor.submit(page, { decision: 'approve' });

    const outcomes = await Promise.all([poll(started), poll(started)]);
    expect(outcomes.map(({ status }) => status).sort()).toEqual(['approved', 'expired']);
    const machine = new Caller(world.url, outcomes.find(({ token }) => token).token);
    expect(await machine.get('/v1/me')).toMatchObject({ member: { email: person.email }, signed_in_by: 'cli' });
    expect(await world.dump()).not.toMatch(new RegExp(`${machine.key}|${started.device_code}`));

    await machine.post('/auth/logout');
    expect((await machine.request('GET', '/v1/me')).status).toBe(401);
  });

  it('gets nothing when it is denied, and its code is then spent', async () => {
    const [started, visitor] = [await start(), await signedIn()];
    const page = await visitor.open(started.verification_uri_complete);

    await visitor.submit(page, { decision: 'deny' });

    expect((await visitor.submit(page, { decision: 'approve' })).status).toBe(400);
    expect(await poll(started)).toEqual({ status: 'denied' });
  });

  it('cannot be approved with a key, whose limits the token would not have', async () => {
    const [started, member] = [await start(), await world.newMember()];

    expect((await member.request('POST', '/auth/device', `code=${started.user_code}&decision=approve`)).status).toBe(
      403,
    );
    expect(await poll(started)).toEqual({ status: 'pending' });
  });

  it('that names a tenant has the browser sign in to that one', async () => {
    const [admin, person, visitor] = [await world.newMember({ role: 'admin' }), provider.addPerson(), await signedIn()];
    await admin.post('/v1/invitations', { email: person.email });

    const page = await visitor.signIn(person, (await start({ tenant: admin.about.tenant })).verification_uri_complete);

    expect(page.text).toMatch(new RegExp(`Sign in this machine[^]*${admin.about.tenant}`));
  });
});

describe('the official MCP client', () => {
  it('finds the way to sign in, acts as its own person, and refreshes its token', async () => {
    const [admin, person] = [await world.newMember({ role: 'admin' }), provider.addPerson()];
    await admin.post('/v1/invitations', { email: person.email });
    const remote = new RemoteClient(world.url, 'http://127.0.0.1:1/callback');
    const transport = remote.transport();
    await expect(connectMcp(transport)).rejects.toThrow(UnauthorizedError);

    const visitor = Object.assign(new Visitor(world.url), { stopAt: /:1\/callback/ });
    const { url } = await visitor.submit(await visitor.signIn(person, remote.authorizationUrl), {
      decision: 'approve',
    });
    await transport.finishAuth(new URL(url).searchParams.get('code')!);
    const mcp = await connectMcp(remote.transport());
    const project = (await admin.post('/v1/projects', checkout())).id;
    await mcp.call('create_handoff', { summary: 'From afar', project });

    expect(await admin.list('/v1/handoffs')).toMatchObject([{ from_user: { email: person.email } }]);
    const first = remote.tokens().access_token;
    expect((await new Caller(world.url, first).request('GET', '/v1/me')).status).toBe(401);

    await world.sql(`UPDATE credentials SET secret_expires_at = '2020-01-01' WHERE kind = 'mcp'`);
    remote.refuseTogether(3);
    const atOnce = await Promise.all([1, 2, 3].map(() => mcp.call('list_handoffs', { project })));
    for (const text of atOnce) expect(text).toContain('From afar');
    expect(remote.tokens().access_token).not.toBe(first);

    await admin.post(`/v1/members/${person.email}/deactivate`);
    await expect(mcp.call('list_handoffs')).rejects.toThrow(UnauthorizedError);
  });
});

describe('the OAuth server', () => {
  const [VERIFIER, REDIRECT] = ['v'.repeat(50), 'https://client.example/back'];
  const register = (body = {}) => anyone().request('POST', '/oauth/register', { redirect_uris: [REDIRECT], ...body });
  const form = (path: string, fields) => anyone().request('POST', path, new URLSearchParams(fields).toString());

  async function ask(changes = {}) {
    const { client_id } = (await register()).body;
    const visitor = Object.assign(await signedIn(), { stopAt: /\.example/ });
    const code_challenge = createHash('sha256').update(VERIFIER).digest('base64url');
    const usual = {
      response_type: 'code',
      client_id,
      redirect_uri: REDIRECT,
      code_challenge,
      code_challenge_method: 'S256',
    };
    const page = await visitor.open(`/oauth/authorize?${new URLSearchParams({ ...usual, state: '"<&', ...changes })}`);
    return { client_id, visitor, page };
  }

  async function authorize() {
    const { client_id, visitor, page } = await ask();
    const code = new URL((await visitor.submit(page, { decision: 'approve' })).url).searchParams.get('code');
    return {
      client_id,
      exchange: (changes = {}) =>
        form('/oauth/token', {
          grant_type: 'authorization_code',
          client_id,
          code,
          code_verifier: VERIFIER,
          ...changes,
        }),
      refresh: ({ refresh_token }) => form('/oauth/token', { grant_type: 'refresh_token', client_id, refresh_token }),
    };
  }

  const works = ({ access_token }) =>
    mcpOverHttp(new Caller(world.url, access_token)).then(
      () => true,
      () => false,
    );
  const INVALID_GRANT = { status: 400, body: { error: 'invalid_grant' } };

  it.each([
    'http://client.example/',
    'javascript:alert(1)',
    'https://client.example/\0',
    'https://client.example/#x',
    `https://a.example/${'a'.repeat(700)}`,
  ])('registers no client that would be sent to %.30s', async (uri) =>
    expect(await register({ redirect_uris: [uri] })).toMatchObject({
      status: 400,
      body: { error: 'invalid_client_metadata' },
    }),
  );

  it.each([
    [{ redirect_uri: 'https://other.example/back' }, 'redirect_uri: is not one that this client registered'],
    [{ client_id: 'made-up' }, 'client_id: is not a client'],
    [{ code_challenge_method: 'plain' }, 'code_challenge_method'],
    [{ resource: 'https://other.example/mcp' }, 'resource: must be'],
  ])('refuses %j on its own page', async (changes, words) => {
    expect((await ask(changes)).page).toMatchObject({ status: 400, text: expect.stringContaining(words) });
  });

  it('shows where an approval goes, and reports a denial there', async () => {
    const { visitor, page } = await ask();

    expect(page.text).toContain('<strong>client.example</strong>');
    expect((await visitor.submit(page, { decision: 'deny' })).url).toBe(
      `${REDIRECT}?error=access_denied&state=%22%3C%26`,
    );
    expect((await visitor.submit(page, { decision: 'approve', redirect_uri: 'https://other.example/' })).status).toBe(
      400,
    );
  });

  it('takes a code only with its verifier, client and redirect URI, and ends the token if it comes twice', async () => {
    const { exchange } = await authorize();
    const { client_id } = (await register({ client_name: 'another' })).body;
    for (const changes of [{ code_verifier: 'w'.repeat(50) }, { client_id }, { redirect_uri: `${REDIRECT}2` }]) {
      expect(await exchange(changes)).toMatchObject(INVALID_GRANT);
    }

    const { body: tokens } = await exchange();
    expect(await works(tokens)).toBe(true);

    expect(await exchange()).toMatchObject(INVALID_GRANT);
    expect(await works(tokens)).toBe(false);
  });

  it.each(['access_token', 'refresh_token'])('ends both tokens when the client revokes its %s', async (which) => {
    const { client_id, exchange, refresh } = await authorize();
    const { body: tokens } = await exchange();

    await form('/oauth/revoke', { client_id, token: tokens[which] });

    expect([await works(tokens), await refresh(tokens)]).toMatchObject([false, INVALID_GRANT]);
  });

  // From here on the provider's clock is behind the server's.
  it('gives a token for an hour and the same pair to all who refresh at once, and ends both if an old one returns', async () => {
    const { exchange, refresh } = await authorize();
    const { body: first } = await exchange();
    world.clock.advance(HOUR);
    expect(await works(first)).toBe(false);

    const { body: second } = await refresh(first);
    expect([(await refresh(first)).body, (await refresh(second)).body, await works(second)]).toEqual([
      second,
      second,
      true,
    ]);

    world.clock.advance(2 * MINUTE);
    await refresh(first);
    expect([await works(second), await refresh(second)]).toMatchObject([false, INVALID_GRANT]);
  });

  it("lets an authorization code and a machine's code expire", async () => {
    const [{ exchange }, visitor] = [await authorize(), await signedIn()];
    const { device_code, verification_uri_complete } = await anyone().post('/auth/device/start', { name: 'laptop' });

    world.clock.advance(10 * MINUTE);

    expect(await exchange()).toMatchObject(INVALID_GRANT);
    expect(await visitor.open(verification_uri_complete)).toMatchObject({
      status: 400,
      text: expect.stringContaining('No machine is waiting'),
    });
    expect(await anyone().post('/auth/device/token', { device_code })).toEqual({ status: 'expired' });
  });
});
