import { Injectable } from '@nestjs/common';
import { createRemoteJWKSet, customFetch, errors, jwtVerify, type JWTPayload, type JWTVerifyGetKey } from 'jose';
import type { Configuration } from 'openid-client';
import { AppError, Clock, Database, invalid, type Tx } from '#libs/platform';
import { Credentials } from '../credentials/credentials.js';
import { Members } from '../members/members.js';
import { textOf } from './person.js';
import { Providers, type Provider } from './providers.js';

const EVENT = 'http://schemas.openid.net/event/backchannel-logout';
const CHECKS = { maxTokenAge: '5 minutes', clockTolerance: '30 seconds' };

/** OpenID Connect Back-Channel Logout: a provider says that someone's session with it has ended. */
@Injectable()
export class BackchannelLogout {
  private readonly keys = new WeakMap<Configuration, JWTVerifyGetKey>();

  constructor(
    private readonly db: Database,
    private readonly providers: Providers,
    private readonly members: Members,
    private readonly credentials: Credentials,
    private readonly clock: Clock,
  ) {}

  /** Ends the browser sessions and tokens that came from that session or, if it names none, from any of the person's. */
  async receive(provider: Provider, token: string): Promise<void> {
    const claims = await this.verify(provider, token);
    const [issuer, subject, providerSession] = [claims.iss, textOf(claims.sub), textOf(claims.sid)];
    const isLogout = typeof claims.events === 'object' && claims.events !== null && EVENT in claims.events;
    if (!isLogout || 'nonce' in claims || !(subject ?? providerSession)) throw refusal('is not a logout token');

    const tenants = provider.tenant
      ? [provider.tenant]
      : await this.db.withoutTenant(
          (tx) =>
            tx.sql<{ id: string }>`SELECT id FROM list_tenants_signed_in(${issuer}, ${subject}, ${providerSession})`,
        );
    // Some providers name a session here and never did in the ID token.
    const sessions =
      providerSession && subject ? { OR: [{ providerSession }, { providerSession: null }] } : { providerSession };
    for (const { id } of tenants) {
      await this.db.inTenant(id, (tx) => this.end(tx, { issuer, subject, ...sessions }));
    }
  }

  private async end(tx: Tx, where: Parameters<Credentials['revoke']>[2]): Promise<void> {
    await this.members.lock(tx);
    await this.credentials.revoke(tx, 'provider', where, 'signed out at the provider');
  }

  private async verify(provider: Provider, token: string): Promise<JWTPayload> {
    const client = await this.providers.clientOf(provider);
    const { issuer, jwks_uri = '' } = client.serverMetadata();
    try {
      const keys =
        this.keys.get(client) ??
        createRemoteJWKSet(new URL(jwks_uri), { [customFetch]: this.providers.fetchFor(provider) });
      this.keys.set(client, keys);
      const options = { ...CHECKS, issuer, audience: provider.clientId, currentDate: this.clock.now() };
      return (await jwtVerify(token, keys, options)).payload;
    } catch (cause) {
      if (cause instanceof errors.JWTClaimValidationFailed || cause instanceof errors.JWTExpired) {
        throw refusal(`has a wrong ${cause.claim} claim`);
      }
      const isTokensFault =
        cause instanceof errors.JOSEError && !/^ERR_(JOSE_GENERIC|JWKS_(TIMEOUT|INVALID))$/.test(cause.code);
      throw isTokensFault
        ? refusal("is not signed with one of the provider's keys")
        : new AppError('provider_unavailable', { cause });
    }
  }
}

function refusal(message: string): AppError {
  return invalid([{ path: ['logout_token'], message }]);
}
