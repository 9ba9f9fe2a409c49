import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, jest } from '@jest/globals';
import { decodeJwt, exportJWK, generateKeyPair, SignJWT } from 'jose';
import type Provider from 'oidc-provider';
import { World } from './world.js';

export const CLIENT = { id: 'carryover', secret: 'made-up+secret/of=the:client' };

const form = (inputs: string, action = '') =>
  `<form method="post" action="${action}">${inputs}<button>Go</button></form>`;

/** A real OpenID provider on loopback, whose sign-in page asks for a subject and no password. */
export class IdentityProvider {
  issuer!: string;
  /** How long its next authorization code lives. */
  codeSeconds = 60;
  /** Claims that replace those of the next ID token, and optionally the key that signs it. */
  forgery?: { claims?: object; key?: CryptoKey };
  private provider!: Provider;
  private key!: CryptoKey;
  private readonly people = new Map<string, object>();
  private readonly server = createServer();

  async start(port = 0) {
    await once(this.server.listen(port, '127.0.0.1'), 'listening');
    this.issuer = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    this.key = (await generateKeyPair('RS256', { extractable: true })).privateKey;
    // Cookies do not tell ports apart, so two providers need two sets of names.
    const names = Object.fromEntries(
      ['session', 'interaction', 'resume'].map((name) => [name, name + new URL(this.issuer).port]),
    );
    // It warns that it keeps its state in memory, and that it would like a newer Node.
    const warnings = jest.spyOn(console, 'warn').mockReturnValue();
    const { default: Provider } = await import('oidc-provider');
    this.provider = new Provider(this.issuer, {
      jwks: { keys: [{ ...(await exportJWK(this.key)), kid: 'one' }] },
      cookies: { keys: ['made-up'], names },
      claims: { email: ['email', 'email_verified'], profile: ['name', 'groups', 'realm_access'] },
      pkce: { required: () => true },
      clockTolerance: 0,
      ttl: {
        AuthorizationCode: () => this.codeSeconds,
        AccessToken: 600,
        IdToken: 600,
        Grant: 600,
        Interaction: 600,
        Session: 600,
      },
      features: {
        devInteractions: { enabled: false },
        backchannelLogout: { enabled: true },
        rpInitiatedLogout: {
          logoutSource: (context, hidden) => void (context.body = hidden),
          postLogoutSuccessSource: (context) => void (context.body = 'Signed out.'),
        },
      },
      renderError: (context, out) => void (context.body = JSON.stringify(out)),
      // By default it will not call loopback, where the server under test listens.
      fetch: (url, options) => fetch(url, { ...options, dispatcher: undefined }),
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...this.people.get(sub) }) }),
      loadExistingGrant: async ({ oidc }) => {
        const given = oidc.session.grantIdFor(oidc.client.clientId);
        if (given) return this.provider.Grant.find(given);
        const grant = new this.provider.Grant({ clientId: oidc.client.clientId, accountId: oidc.session.accountId });
        grant.addOIDCScope('openid email profile');
        await grant.save();
        return grant;
      },
    });
    warnings.mockRestore();
    this.provider.use(async (context, next) => {
      await next();
      if (!this.forgery || !context.body?.id_token) return;
      context.body.id_token = await this.sign(
        { ...decodeJwt(context.body.id_token), ...this.forgery.claims },
        this.forgery.key,
      );
      this.forgery = undefined;
    });
    const serve = this.provider.callback();
    this.server.on('request', (request, response) => {
      if (request.url!.startsWith('/interaction/')) void this.interact(request, response);
      else void serve(request, response);
    });
    return this;
  }

  async stop() {
    this.server.closeAllConnections();
    await new Promise((resolve) => this.server.close(resolve));
  }

  /** The variables that make it an installation's provider. */
  get env() {
    return {
      CARRYOVER_OIDC_ISSUER: this.issuer,
      CARRYOVER_OIDC_CLIENT_ID: CLIENT.id,
      CARRYOVER_OIDC_CLIENT_SECRET: CLIENT.secret,
    };
  }

  /** Registers a server as a client, or one tenant of it. */
  async register(siteUrl: string, tenant?: string) {
    const [id, suffix] = tenant ? [tenant, `/${tenant}`] : [CLIENT.id, ''];
    await this.provider.Client.adapter.upsert(id, {
      client_id: id,
      client_secret: CLIENT.secret,
      token_endpoint_auth_method: 'client_secret_post',
      redirect_uris: [`${siteUrl}/auth/callback${suffix}`],
      backchannel_logout_uri: `${siteUrl}/auth/backchannel-logout${suffix}`,
      backchannel_logout_session_required: true,
    });
    return { issuer: this.issuer, client_id: id, client_secret: CLIENT.secret };
  }

  /** Its claims can be changed later, and count at the next sign-in. */
  addPerson(claims: Record<string, unknown> = {}) {
    const sub = randomBytes(4).toString('hex');
    const person = { sub, email: `${sub}@team.example`, email_verified: true, groups: [] as string[], ...claims };
    this.people.set(person.sub, person);
    return person;
  }

  sign(claims: object, key = this.key) {
    return new SignJWT({ ...claims }).setProtectedHeader({ alg: 'RS256', kid: 'one' }).sign(key);
  }

  private async interact(request, response) {
    if (request.method === 'GET') {
      return void response.setHeader('content-type', 'text/html').end(form('<input name="login" />', request.url));
    }
    const accountId = new URLSearchParams(await text(request)).get('login');
    await this.provider.interactionFinished(
      request,
      response,
      accountId ? { login: { accountId } } : { error: 'access_denied' },
    );
  }
}

export function useProvider() {
  const provider = new IdentityProvider();
  beforeAll(() => provider.start());
  afterAll(() => provider.stop());
  return provider;
}

/** An installation that has a provider. */
export function useWorldWithProvider(env: NodeJS.ProcessEnv = {}) {
  const provider = useProvider();
  const world = new World({ env });
  beforeAll(async () => {
    Object.assign(env, provider.env);
    await provider.register((await world.start()).url);
  });
  afterAll(() => world.stop());
  return { world, provider };
}
