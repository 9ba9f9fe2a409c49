import { Injectable } from '@nestjs/common';
import * as oidc from 'openid-client';
import {
  after,
  AppError,
  Clock,
  Config,
  Database,
  Egress,
  isLoopbackHost,
  SecretBox,
  sha256,
  type Fetch,
  type OidcSettings,
} from '#libs/platform';
import { Tenants } from '../tenants/tenants.js';
import { discoveryFailure } from './failures.js';

export const CLIENT_SECRET = 'OIDC client secret';
const DISCOVERY_LIFETIME_MS = 3_600_000;
const TIMEOUT_SECONDS = 10;

export interface Provider extends OidcSettings {
  /** The one tenant that it speaks for. The installation's provider has none, and speaks for all that have no own. */
  tenant?: { id: string; slug: string };
}

/** Each provider has its own, so that one's answer can never be taken for another's. */
export function providerUrl(siteUrl: string, step: 'callback' | 'backchannel-logout', tenantSlug?: string): string {
  return `${siteUrl}/auth/${step}${tenantSlug ? `/${tenantSlug}` : ''}`;
}

/** A provider is first called when someone signs in, so the server starts and serves keys while it is down. */
@Injectable()
export class Providers {
  private readonly discovered = new Map<string, { settings: string; until: Date; client: oidc.Configuration }>();

  constructor(
    private readonly config: Config,
    private readonly db: Database,
    private readonly tenants: Tenants,
    private readonly secrets: SecretBox,
    private readonly egress: Egress,
    private readonly clock: Clock,
  ) {}

  /** A tenant's own provider or, with no slug, the installation's. */
  async find(slug: string | undefined): Promise<Provider | undefined> {
    if (!slug) return this.config.oidc;
    const id = await this.tenants.findId(slug);
    const row = id && (await this.db.inTenant(id, (tx) => tx.prisma.identityProvider.findFirst()));
    if (!row) return undefined;
    const { issuer, clientId, sealedSecret, scopes, groupsClaim, trustEmail } = row;
    const clientSecret = sealedSecret ? this.secrets.open(id, CLIENT_SECRET, sealedSecret) : undefined;
    return { tenant: { id, slug }, issuer, clientId, clientSecret, scopes, groupsClaim, trustEmail };
  }

  /** At most two. */
  async tenantsWithOwn(): Promise<string[]> {
    const tenants = await this.db.withoutTenant(
      (tx) => tx.sql<{ slug: string }>`SELECT slug FROM list_tenants_with_provider()`,
    );
    return tenants.map(({ slug }) => slug);
  }

  /** The operator chose the installation's provider, so it may be on a private network. A tenant's may not. */
  fetchFor({ tenant }: Provider): Fetch {
    return tenant ? this.egress.fetch : fetch;
  }

  async clientOf(provider: Provider): Promise<oidc.Configuration> {
    const [key, settings] = [provider.tenant?.id ?? '', sha256(JSON.stringify(provider))];
    const cached = this.discovered.get(key);
    if (cached?.settings === settings && this.clock.now() < cached.until) return cached.client;
    const client = await this.discover(provider);
    this.discovered.set(key, { settings, until: after(this.clock.now(), DISCOVERY_LIFETIME_MS), client });
    return client;
  }

  async discover(provider: Provider): Promise<oidc.Configuration> {
    const issuer = new URL(provider.issuer);
    const isPlain = issuer.protocol === 'http:';
    if (isPlain && provider.tenant && !isLoopbackHost(issuer.hostname)) {
      throw new AppError('invalid_request', { message: 'issuer: must be an https:// URL' });
    }
    try {
      return await oidc.discovery(issuer, provider.clientId, undefined, clientAuthOf(provider), {
        [oidc.customFetch]: this.fetchFor(provider),
        // With no second step, an ID token's signature would go unchecked, on the strength of TLS alone.
        execute: [...(isPlain ? [oidc.allowInsecureRequests] : []), oidc.enableNonRepudiationChecks],
        timeout: TIMEOUT_SECONDS,
      });
    } catch (error) {
      throw discoveryFailure(error);
    }
  }
}

/** In the body where that is allowed: providers disagree on how to escape a secret in a header. */
function clientAuthOf({ clientSecret }: Provider): oidc.ClientAuth {
  if (!clientSecret) return oidc.None();
  return (server, ...request) => {
    const inBody = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
    (inBody ? oidc.ClientSecretPost : oidc.ClientSecretBasic)(clientSecret)(server, ...request);
  };
}
