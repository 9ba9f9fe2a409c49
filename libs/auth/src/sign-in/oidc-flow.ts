import { Injectable } from '@nestjs/common';
import type { Request, RequestHandler, Response } from 'express';
import * as oidc from 'openid-client';
import { Strategy } from 'openid-client/passport';
import passport from 'passport';
import { z } from 'zod';
import { Slug } from '#libs/contract';
import { Clock, Site } from '#libs/platform';
import { Cookies } from '../access/cookies.js';
import { exchangeFailure, providerRefused, signInFailed, userInfoFailure } from './failures.js';
import { LocalPath } from './pages.js';
import { claimAt, personOf, type Person } from './person.js';
import { Providers, providerUrl, type Provider } from './providers.js';

const LIFETIME_MS = 600_000;
const STATE = /^[\w-]{43}$/;

/** What the person asked for, to be picked up when they come back from the provider. */
export const Errand = z.object({ tenant: Slug.optional(), return_to: LocalPath.default('/') });
export type Errand = z.infer<typeof Errand>;

const Checks = z.object({ code_verifier: z.string(), nonce: z.string(), state: z.string() });
type Checks = z.infer<typeof Checks>;

const Flow = z.object({ checks: Checks, errand: Errand, callback: z.string(), startedAt: z.number() });
type Flow = z.infer<typeof Flow>;

type Tokens = oidc.TokenEndpointResponse & oidc.TokenEndpointResponseHelpers;

/** By itself the library leaves out state and nonce wherever the provider has PKCE. */
class CheckedStrategy extends Strategy {
  override authorizationRequestParams(): URLSearchParams {
    return new URLSearchParams({ state: oidc.randomState(), nonce: oidc.randomNonce() });
  }
}

/**
 * The authorization code flow. What must be checked on the way back waits in a cookie, one for each flow: a visitor
 * who never signs in then stores nothing, and two tabs do not disturb each other.
 */
@Injectable()
export class OidcFlow {
  constructor(
    private readonly providers: Providers,
    private readonly cookies: Cookies,
    private readonly site: Site,
    private readonly clock: Clock,
  ) {}

  /** Sends the browser to the provider. */
  async start(provider: Provider, errand: Errand, request: Request, response: Response): Promise<void> {
    const callback = this.callbackOf(provider, request);
    const keep = (checks: Checks): void => {
      const flow: Flow = { checks, errand, callback, startedAt: this.clock.now().getTime() };
      this.cookies.write(
        response,
        cookieOf(checks.state),
        Buffer.from(JSON.stringify(flow)).toString('base64url'),
        LIFETIME_MS,
      );
    };
    // The strategy takes any request with a `code` for a callback.
    request.url = request.originalUrl = request.path;
    await this.authenticate(provider, Object.defineProperty({}, 'checks', { set: keep }), request, response);
  }

  async finish(provider: Provider, request: Request, response: Response): Promise<{ person: Person; errand: Errand }> {
    const { checks, errand } = this.takeFlow(provider, request, response);
    const { error, error_description: description, code } = request.query;
    if (typeof error === 'string') throw providerRefused(error, description);
    if (!code) throw signInFailed('The provider sent no code. Start again.');
    const tokens = await this.authenticate(provider, { checks }, request, response);
    if (!tokens) throw signInFailed('The provider refused the sign-in.');
    return { person: personOf(await this.claimsOf(provider, tokens), provider), errand };
  }

  private takeFlow(provider: Provider, request: Request, response: Response): Flow {
    const { state } = request.query;
    const name = typeof state === 'string' && STATE.test(state) ? cookieOf(state) : undefined;
    const flow = name ? readFlow(this.cookies.read(request, name)) : undefined;
    if (!name || !flow || flow.checks.state !== state || flow.callback !== this.callbackOf(provider, request)) {
      throw signInFailed('The state of this sign-in is wrong: it is over, or began in another browser. Start again.');
    }
    this.cookies.clear(response, name);
    if (this.clock.now().getTime() > flow.startedAt + LIFETIME_MS) {
      throw signInFailed('This sign-in took too long and has expired. Start again.');
    }
    return flow;
  }

  /** Resolves with the tokens, or with nothing once the strategy has answered with a redirect. */
  private async authenticate(
    provider: Provider,
    session: object,
    request: Request,
    response: Response,
  ): Promise<Tokens | undefined> {
    const config = await this.providers.clientOf(provider);
    const options = {
      config,
      scope: provider.scopes,
      callbackURL: this.callbackOf(provider, request),
      sessionKey: 'checks',
    };
    const strategy = new CheckedStrategy(options, (tokens, done) => done(null, tokens));
    return new Promise((resolve, reject) => {
      const fail = (error: unknown): void => reject(exchangeFailure(error));
      const settle = (error: unknown, tokens?: Tokens | false): void =>
        error ? fail(error) : resolve(tokens || undefined);
      response.once('close', () => resolve(undefined));
      const handler = new passport.Authenticator().authenticate(strategy, { session: false }, settle) as RequestHandler;
      void handler(Object.assign(request, { session }), response, fail);
    });
  }

  /** Many providers keep the email and the groups out of the ID token. */
  private async claimsOf(provider: Provider, tokens: Tokens): Promise<Record<string, unknown>> {
    const claims = tokens.claims();
    if (!claims) throw signInFailed('The provider sent no ID token.');
    const client = await this.providers.clientOf(provider);
    const isComplete = ['email', 'email_verified', provider.groupsClaim].every(
      (name) => claimAt(claims, name) !== undefined,
    );
    if (isComplete || !client.serverMetadata().userinfo_endpoint) return claims;

    const info = await oidc.fetchUserInfo(client, tokens.access_token, claims.sub).catch((error: unknown) => {
      throw userInfoFailure(error);
    });
    // An email and its verdict come from the same place, or one address could borrow another's.
    const { email, email_verified, xms_edov } = claims.email === undefined ? info : claims;
    const verdict = email_verified ?? (info.email === email ? info.email_verified : undefined);
    return { ...info, ...claims, email, email_verified: verdict, xms_edov };
  }

  private callbackOf(provider: Provider, request: Request): string {
    return providerUrl(this.site.urlFor(request), 'callback', provider.tenant?.slug);
  }
}

function cookieOf(state: string): string {
  return `carryover_flow_${state.slice(0, 8)}`;
}

function readFlow(cookie = ''): Flow | undefined {
  try {
    return Flow.parse(JSON.parse(Buffer.from(cookie, 'base64url').toString()));
  } catch {
    return undefined;
  }
}
