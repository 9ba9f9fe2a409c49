import { z } from 'zod';

/** The server's settings, read once at boot. `docs/configuration.md` describes them. */
export abstract class Config {
  abstract readonly databaseUrl: string;
  abstract readonly databasePoolSize: number;
  abstract readonly redisUrl: string | undefined;
  abstract readonly publicUrl: string | undefined;
  abstract readonly host: string;
  abstract readonly port: number;
  abstract readonly logLevel: string;
  abstract readonly quietPeriodMs: number;
  abstract readonly closeQuietAfterMs: number;
  abstract readonly handoffTtlMs: number;
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

const Duration = z
  .string()
  .regex(/^[1-9]\d{0,4}[smhd]$/, 'must be a number and a unit, such as 90s, 10m, 2h or 14d')
  .transform((value) => Number.parseInt(value, 10) * (UNIT_MS[value.slice(-1)] ?? 0));

function wholeNumber(min: number, max: number) {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.coerce.number({ error }).int(error).min(min, error).max(max, error);
}

const Environment = z
  .object({
    // Not `z.url`: a URL for a Unix socket has no host, which that refuses.
    DATABASE_URL: z.string('is not set').regex(/^postgres(ql)?:\/\//, 'must start with postgres://'),
    REDIS_URL: z.url({ protocol: /^rediss?$/, error: 'must be a redis:// or rediss:// URL' }).optional(),
    CARRYOVER_PUBLIC_URL: z.url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' }).optional(),
    CARRYOVER_HOST: z.string().optional(),
    CARRYOVER_PORT: wholeNumber(0, 65_535).default(7420),
    CARRYOVER_DATABASE_POOL: wholeNumber(1, 500).default(10),
    CARRYOVER_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
    CARRYOVER_QUIET_PERIOD: Duration.prefault('10m'),
    CARRYOVER_CLOSE_QUIET_AFTER: Duration.prefault('2h'),
    CARRYOVER_HANDOFF_TTL: Duration.prefault('14d'),
  })
  .refine((env) => env.CARRYOVER_CLOSE_QUIET_AFTER >= env.CARRYOVER_QUIET_PERIOD, {
    path: ['CARRYOVER_CLOSE_QUIET_AFTER'],
    error: 'must not be shorter than CARRYOVER_QUIET_PERIOD',
    when: ({ issues }) => issues.length === 0,
  });

/** An error names each variable that is wrong, and never its value, which may hold a password. */
export function loadConfig(variables: NodeJS.ProcessEnv): Config {
  const parsed = Environment.safeParse(Object.fromEntries(Object.entries(variables).filter(([, value]) => value)));
  if (!parsed.success) {
    throw new Error(parsed.error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`).join('\n'));
  }
  const env = parsed.data;
  return {
    databaseUrl: env.DATABASE_URL,
    databasePoolSize: env.CARRYOVER_DATABASE_POOL,
    redisUrl: env.REDIS_URL,
    publicUrl: env.CARRYOVER_PUBLIC_URL?.replace(/\/+$/, ''),
    host: env.CARRYOVER_HOST ?? (env.CARRYOVER_PUBLIC_URL ? '0.0.0.0' : '127.0.0.1'),
    port: env.CARRYOVER_PORT,
    logLevel: env.CARRYOVER_LOG_LEVEL,
    quietPeriodMs: env.CARRYOVER_QUIET_PERIOD,
    closeQuietAfterMs: env.CARRYOVER_CLOSE_QUIET_AFTER,
    handoffTtlMs: env.CARRYOVER_HANDOFF_TTL,
  };
}
