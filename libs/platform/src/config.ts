import { z } from 'zod';
import {
  DEFAULT_OIDC_SCOPES,
  Duration,
  Flag,
  Issuer,
  OidcScopes,
  RequestRate,
  Size,
  Slug,
  wholeNumber,
} from '#libs/contract';
import { isHostName, isRange } from './egress/addresses.js';

export interface OidcSettings {
  issuer: string;
  clientId: string;
  clientSecret: string | undefined;
  scopes: string;
  groupsClaim: string;
  trustEmail: boolean;
}

/** The server's settings, read once at boot. `docs/configuration.md` describes them. */
export abstract class Config {
  abstract readonly databaseUrl: string;
  /** Past the pooler, if `databaseUrl` leads to one. */
  abstract readonly directDatabaseUrl: string | undefined;
  abstract readonly databasePoolSize: number;
  abstract readonly redisUrl: string | undefined;
  abstract readonly publicUrl: string | undefined;
  abstract readonly host: string;
  abstract readonly port: number;
  abstract readonly drainDelayMs: number;
  abstract readonly logLevel: string;
  abstract readonly metricsPort: number | undefined;
  abstract readonly metricsToken: string | undefined;
  /** How the OTEL_* variables ask for traces to be sent, if they do. */
  abstract readonly traces: 'http' | 'grpc' | 'bad_endpoint' | undefined;
  abstract readonly quietPeriodMs: number;
  abstract readonly closeQuietAfterMs: number;
  abstract readonly handoffTtlMs: number;
  abstract readonly indexDelayMs: number;
  abstract readonly embeddingWaitMs: number;
  abstract readonly embeddingScanLimit: number;
  abstract readonly secretKey: string | undefined;
  /** Opens what it sealed, and seals nothing more. */
  abstract readonly previousSecretKey: string | undefined;
  abstract readonly egressAllow: string[];
  abstract readonly trustedProxies: string[];
  abstract readonly proxyAuthTenant: string | undefined;
  abstract readonly oidc: OidcSettings | undefined;
  abstract readonly signInsPerMinute: number;
  /** These three hold for a tenant that has none of its own. */
  abstract readonly keyRequestsPerMinute: number;
  abstract readonly requestsPerMinute: number;
  abstract readonly storageBytes: number;
}

const LOOPBACK = ['127.0.0.0/8', '::1'];

function commaList(isItem: (item: string) => boolean, error: string) {
  return z
    .string()
    .transform((text) =>
      text
        .toLowerCase()
        .split(/[\s,]+/)
        .filter(Boolean),
    )
    .refine((items) => items.every(isItem), error)
    .default([]);
}

const SecretKey = z.string().trim().min(16, 'is too short. Make one with `openssl rand -hex 32`');

// Not `z.url`: a URL for a Unix socket has no host, which that refuses.
const DatabaseUrl = z.string('is not set').regex(/^postgres(ql)?:\/\//, 'must start with postgres://');

export const Variables = z.object({
  DATABASE_URL: DatabaseUrl,
  CARRYOVER_DIRECT_DATABASE_URL: DatabaseUrl.optional(),
  REDIS_URL: z.url({ protocol: /^rediss?$/, error: 'must be a redis:// or rediss:// URL' }).optional(),
  CARRYOVER_PUBLIC_URL: z
    .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL', abort: true })
    .refine((url) => new URL(url).href === `${new URL(url).origin}/`, 'must be a host alone, with no path')
    .optional(),
  CARRYOVER_HOST: z.string().optional(),
  CARRYOVER_PORT: wholeNumber(0, 65_535).default(7420),
  CARRYOVER_DRAIN_DELAY: Duration.refine((ms) => ms <= 15_000, 'must be at most 15s').default(0),
  CARRYOVER_DATABASE_POOL: wholeNumber(1, 500).default(10),
  CARRYOVER_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  CARRYOVER_METRICS_PORT: wholeNumber(0, 65_535).optional(),
  CARRYOVER_METRICS_TOKEN: SecretKey.optional(),
  CARRYOVER_QUIET_PERIOD: Duration.prefault('10m'),
  CARRYOVER_CLOSE_QUIET_AFTER: Duration.prefault('2h'),
  CARRYOVER_HANDOFF_TTL: Duration.prefault('14d'),
  CARRYOVER_INDEX_DELAY: Duration.prefault('1s'),
  CARRYOVER_EMBEDDING_WAIT: Duration.prefault('2s').refine((ms) => ms <= 60_000, 'must be at most 1m'),
  CARRYOVER_EMBEDDING_SCAN_LIMIT: wholeNumber(1, 10_000_000).default(50_000),
  CARRYOVER_SECRET_KEY: SecretKey.optional(),
  CARRYOVER_PREVIOUS_SECRET_KEY: SecretKey.optional(),
  CARRYOVER_EGRESS_ALLOW: commaList(
    (item) => isRange(item) || isHostName(item),
    'must list addresses, ranges such as 10.0.0.0/8, and host names, with no scheme or port',
  ),
  CARRYOVER_TRUSTED_PROXIES: commaList(isRange, 'must list addresses, and ranges such as 10.0.0.0/8'),
  CARRYOVER_PROXY_AUTH_TENANT: Slug.optional(),
  CARRYOVER_OIDC_ISSUER: Issuer.optional(),
  CARRYOVER_OIDC_CLIENT_ID: z.string().optional(),
  CARRYOVER_OIDC_CLIENT_SECRET: z.string().optional(),
  CARRYOVER_OIDC_SCOPES: OidcScopes.default(DEFAULT_OIDC_SCOPES),
  CARRYOVER_OIDC_GROUPS_CLAIM: z.string().default('groups'),
  CARRYOVER_OIDC_TRUST_EMAIL: Flag.default(false),
  CARRYOVER_SIGN_INS_PER_MINUTE: RequestRate.default(120),
  CARRYOVER_KEY_REQUESTS_PER_MINUTE: RequestRate.default(30_000),
  CARRYOVER_TENANT_REQUESTS_PER_MINUTE: RequestRate.default(120_000),
  CARRYOVER_TENANT_STORAGE: Size.prefault('100GB'),
});
type Variables = z.infer<typeof Variables>;

/** What is wrong with variables that are each right. */
function clashes(env: Variables): string[] {
  return [
    env.CARRYOVER_CLOSE_QUIET_AFTER < env.CARRYOVER_QUIET_PERIOD &&
      'CARRYOVER_CLOSE_QUIET_AFTER: must not be shorter than CARRYOVER_QUIET_PERIOD',
    !env.CARRYOVER_OIDC_ISSUER !== !env.CARRYOVER_OIDC_CLIENT_ID &&
      'CARRYOVER_OIDC_ISSUER, CARRYOVER_OIDC_CLIENT_ID: set both or neither',
    env.CARRYOVER_PROXY_AUTH_TENANT !== undefined &&
      env.CARRYOVER_TRUSTED_PROXIES.length === 0 &&
      'CARRYOVER_PROXY_AUTH_TENANT: needs CARRYOVER_TRUSTED_PROXIES',
  ].filter((clash) => clash !== false);
}

function oidcOf(env: Variables): OidcSettings | undefined {
  if (!env.CARRYOVER_OIDC_ISSUER || !env.CARRYOVER_OIDC_CLIENT_ID) return undefined;
  return {
    issuer: env.CARRYOVER_OIDC_ISSUER,
    clientId: env.CARRYOVER_OIDC_CLIENT_ID,
    clientSecret: env.CARRYOVER_OIDC_CLIENT_SECRET,
    scopes: env.CARRYOVER_OIDC_SCOPES,
    groupsClaim: env.CARRYOVER_OIDC_GROUPS_CLAIM,
    trustEmail: env.CARRYOVER_OIDC_TRUST_EMAIL,
  };
}

/** These variables are often set for a whole machine, so no value of theirs stops the server. */
function tracesOf(env: NodeJS.ProcessEnv): Config['traces'] {
  const endpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  const isWanted = (env.OTEL_TRACES_EXPORTER || 'otlp').includes('otlp');
  if (!endpoint || !isWanted || env.OTEL_SDK_DISABLED?.toLowerCase() === 'true') return undefined;
  if ((env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL) === 'grpc') return 'grpc';
  // The SDK would silently send to its default address instead.
  return /^https?:$/.test(URL.parse(endpoint)?.protocol ?? '') ? 'http' : 'bad_endpoint';
}

/** An error names each variable that is wrong, and never its value, which may hold a password. */
export function loadConfig(variables: NodeJS.ProcessEnv): Config {
  const { data: env, error } = Variables.safeParse(
    Object.fromEntries(Object.entries(variables).filter(([, value]) => value)),
  );
  const faults = env ? clashes(env) : error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`);
  if (!env || faults.length > 0) throw new Error(faults.join('\n'));
  return {
    databaseUrl: env.DATABASE_URL,
    directDatabaseUrl: env.CARRYOVER_DIRECT_DATABASE_URL,
    databasePoolSize: env.CARRYOVER_DATABASE_POOL,
    redisUrl: env.REDIS_URL,
    publicUrl: env.CARRYOVER_PUBLIC_URL && new URL(env.CARRYOVER_PUBLIC_URL).origin,
    host: env.CARRYOVER_HOST ?? (env.CARRYOVER_PUBLIC_URL ? '0.0.0.0' : '127.0.0.1'),
    port: env.CARRYOVER_PORT,
    drainDelayMs: env.CARRYOVER_DRAIN_DELAY,
    logLevel: env.CARRYOVER_LOG_LEVEL,
    metricsPort: env.CARRYOVER_METRICS_PORT,
    metricsToken: env.CARRYOVER_METRICS_TOKEN,
    traces: tracesOf(variables),
    quietPeriodMs: env.CARRYOVER_QUIET_PERIOD,
    closeQuietAfterMs: env.CARRYOVER_CLOSE_QUIET_AFTER,
    handoffTtlMs: env.CARRYOVER_HANDOFF_TTL,
    indexDelayMs: env.CARRYOVER_INDEX_DELAY,
    embeddingWaitMs: env.CARRYOVER_EMBEDDING_WAIT,
    embeddingScanLimit: env.CARRYOVER_EMBEDDING_SCAN_LIMIT,
    secretKey: env.CARRYOVER_SECRET_KEY,
    previousSecretKey: env.CARRYOVER_PREVIOUS_SECRET_KEY,
    // With no public address the server is one person's, and so is what listens on its machine.
    egressAllow: [...env.CARRYOVER_EGRESS_ALLOW, ...(env.CARRYOVER_PUBLIC_URL ? [] : LOOPBACK)],
    trustedProxies: env.CARRYOVER_TRUSTED_PROXIES,
    proxyAuthTenant: env.CARRYOVER_PROXY_AUTH_TENANT,
    oidc: oidcOf(env),
    signInsPerMinute: env.CARRYOVER_SIGN_INS_PER_MINUTE,
    keyRequestsPerMinute: env.CARRYOVER_KEY_REQUESTS_PER_MINUTE,
    requestsPerMinute: env.CARRYOVER_TENANT_REQUESTS_PER_MINUTE,
    storageBytes: env.CARRYOVER_TENANT_STORAGE,
  };
}
