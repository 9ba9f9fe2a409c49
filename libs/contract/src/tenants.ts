import { z } from 'zod';
import { label } from './common.js';
import { LIMITS } from './limits.js';

export const TenantLimits = z.object({
  requests_per_minute: z.int(),
  key_requests_per_minute: z.int(),
  storage_bytes: z.int(),
});
export type TenantLimits = z.infer<typeof TenantLimits>;

export const Tenant = z
  .object({
    id: z.string(),
    type: z.literal('tenant'),
    slug: z.string(),
    sign_in_lifetime_seconds: z.int().describe('How long a CLI or MCP token lasts with no new sign-in.'),
    limits: TenantLimits.describe('Set by the operator.'),
    storage_used_bytes: z.int(),
    created_at: z.string(),
  })
  .meta({ id: 'Tenant' });
export type Tenant = z.infer<typeof Tenant>;

const LIFETIME = `must be from ${LIMITS.shortestSignInSeconds} to ${LIMITS.longestSignInSeconds} seconds`;

export const UpdateTenant = z.strictObject({
  sign_in_lifetime_seconds: z
    .int()
    .min(LIMITS.shortestSignInSeconds, LIFETIME)
    .max(LIMITS.longestSignInSeconds, LIFETIME),
});
export type UpdateTenant = z.infer<typeof UpdateTenant>;

export const Issuer = z
  .url({ protocol: /^https?$/, error: 'must be an https:// URL', abort: true })
  .pipe(label(2048))
  .refine(
    (url) => !/[?#@]|\/\.well-known\//.test(url),
    'must be the issuer alone, with no query, user or /.well-known/',
  );

export const OidcScopes = label(1024).regex(/(^| )openid( |$)/, 'must include openid');
export const DEFAULT_OIDC_SCOPES = 'openid email profile';

export const SetIdentityProvider = z.strictObject({
  issuer: Issuer,
  client_id: label(),
  client_secret: label(2048).optional().describe('Never read back. Leave it out for a public client.'),
  scopes: OidcScopes.default(DEFAULT_OIDC_SCOPES),
  groups_claim: label().default('groups'),
  trust_email: z.boolean().default(false).describe('Take an email as verified when the provider does not say.'),
  invite_members: z.boolean().default(false).describe("Invite today's members, so that they keep their accounts."),
});
export type SetIdentityProvider = z.infer<typeof SetIdentityProvider>;

export const IdentityProvider = z
  .object({
    type: z.literal('identity_provider'),
    source: z.enum(['tenant', 'installation', 'none']).describe('Whose provider signs people in to this tenant.'),
    installation_has_one: z.boolean().describe('Whether the tenant has a provider to go back to.'),
    own: z
      .object({
        issuer: z.string(),
        client_id: z.string(),
        has_client_secret: z.boolean(),
        scopes: z.string(),
        groups_claim: z.string(),
        trust_email: z.boolean(),
        updated_at: z.string(),
      })
      .nullable(),
    redirect_uri: z.string().describe("To register at the tenant's own provider, like the next."),
    backchannel_logout_uri: z.string(),
  })
  .meta({ id: 'IdentityProvider' });
export type IdentityProvider = z.infer<typeof IdentityProvider>;
