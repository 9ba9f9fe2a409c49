import { Injectable } from '@nestjs/common';
import type { IdentityProvider, SetIdentityProvider } from '#libs/contract';
import { AppError, Clock, Config, Database, SecretBox, type Tx } from '#libs/platform';
import type { Principal } from '../access/principal.js';
import { AuditLog } from '../audit/audit-log.js';
import { Invitations } from '../members/invitations.js';
import { UNVERIFIED_DOMAIN } from '../members/member.js';
import { TeamChanges } from '../members/team-changes.js';
import { Tenants } from '../tenants/tenants.js';
import { CLIENT_SECRET, Providers, providerUrl, type Provider } from './providers.js';

/** A tenant's own identity provider, as its admin manages it. */
@Injectable()
export class ProviderService {
  constructor(
    private readonly config: Config,
    private readonly db: Database,
    private readonly changes: TeamChanges,
    private readonly tenants: Tenants,
    private readonly providers: Providers,
    private readonly invitations: Invitations,
    private readonly secrets: SecretBox,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  get(caller: Principal, siteUrl: string): Promise<IdentityProvider> {
    return this.db.inTenant(caller.tenantId, (tx) => this.describe(tx, siteUrl));
  }

  async set(caller: Principal, request: SetIdentityProvider, siteUrl: string): Promise<IdentityProvider> {
    const { tenantId } = caller;
    const { client_secret: clientSecret, ...shown } = request;
    const { issuer, client_id: clientId, scopes, groups_claim: groupsClaim, trust_email: trustEmail } = request;
    const settings = { issuer, clientId, scopes, groupsClaim, trustEmail };
    const sealedSecret = clientSecret ? this.secrets.seal(tenantId, CLIENT_SECRET, clientSecret) : null;
    await this.demandReachable({ ...settings, clientSecret, tenant: { id: tenantId, slug: '' } });

    return this.changes.make(caller, async (tx) => {
      if (request.invite_members) await this.inviteMembers(tx, caller);
      const row = { ...settings, sealedSecret, updatedAt: this.clock.now() };
      await tx.prisma.identityProvider.upsert({ where: { tenantId }, create: { tenantId, ...row }, update: row });
      await this.audit.record(tx, caller, 'provider.set', null, shown);
      return this.describe(tx, siteUrl);
    });
  }

  remove(caller: Principal, siteUrl: string): Promise<IdentityProvider> {
    return this.changes.make(caller, async (tx) => {
      const [removed] = await tx.sql<{ issuer: string }>`DELETE FROM identity_providers RETURNING issuer`;
      if (removed) await this.audit.record(tx, caller, 'provider.remove', null, removed);
      return this.describe(tx, siteUrl);
    });
  }

  /** A slip in the issuer would otherwise lock the tenant out. */
  private async demandReachable(provider: Provider): Promise<void> {
    try {
      await this.providers.discover(provider);
    } catch (error) {
      const { code, message, cause } = AppError.from(error);
      if (code === 'sign_in_failed') throw new AppError('invalid_request', { message: `issuer: ${message}`, cause });
      if (code !== 'provider_unavailable') throw error;
      throw new AppError('invalid_request', {
        message: 'issuer: no provider answers at its /.well-known/openid-configuration',
        cause,
      });
    }
  }

  private async inviteMembers(tx: Tx, caller: Principal): Promise<void> {
    const people = await tx.prisma.member.findMany({
      where: {
        kind: 'person',
        deactivatedAt: null,
        identities: { some: {} },
        NOT: { email: { endsWith: UNVERIFIED_DOMAIN } },
      },
    });
    for (const { email } of people) {
      if (!(await this.invitations.find(tx, email))) await this.invitations.create(tx, caller, { email });
    }
  }

  private async describe(tx: Tx, siteUrl: string): Promise<IdentityProvider> {
    const { slug } = await this.tenants.get(tx);
    const row = await tx.prisma.identityProvider.findFirst();
    return {
      type: 'identity_provider',
      source: row ? 'tenant' : this.config.oidc ? 'installation' : 'none',
      installation_has_one: Boolean(this.config.oidc),
      own: row && {
        issuer: row.issuer,
        client_id: row.clientId,
        has_client_secret: row.sealedSecret !== null,
        scopes: row.scopes,
        groups_claim: row.groupsClaim,
        trust_email: row.trustEmail,
        updated_at: row.updatedAt.toISOString(),
      },
      redirect_uri: providerUrl(siteUrl, 'callback', slug),
      backchannel_logout_uri: providerUrl(siteUrl, 'backchannel-logout', slug),
    };
  }
}
