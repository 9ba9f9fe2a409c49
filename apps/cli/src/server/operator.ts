import { z } from 'zod';
import { openAdmin, type Admin } from '#libs/admin';
import type { LimitChanges } from '#libs/auth';
import { ApiError, carryoverHome } from '#libs/client';
import { ERRORS, RequestRate, Size } from '#libs/contract';
import { AppError, parse, type Config } from '#libs/platform';
import { InterruptedError } from '../interrupt.js';
import { openInstallation, type Installation } from './installation.js';
import { Lifetime } from './lifetime.js';
import { runningServers } from './servers.js';

export type { DueJob, JobFilter } from '#libs/admin';

export interface Operator {
  admin: Admin;
  /** Those that were pending, and have just been applied. */
  migrations: string[];
  /** Where a browser reaches the server. */
  siteUrl: () => Promise<string>;
  /** Aborts when the process is asked to stop. */
  signal: AbortSignal;
}

async function siteUrlOf({ publicUrl, port }: Config): Promise<string> {
  if (publicUrl) return publicUrl;
  const running = await runningServers(carryoverHome(process.env));
  const server = running.find(({ url }) => url);
  return server?.publicUrl ?? server?.url ?? `http://127.0.0.1:${port}`;
}

/** As the API would have refused it, so that it is reported in the same way. */
function asRefusal(error: unknown): never {
  throw error instanceof AppError ? new ApiError(ERRORS[error.code].status, error.code, error.message) : error;
}

export async function withInstallation<Result extends object>(
  work: (installation: Installation, lifetime: Lifetime) => Promise<Result>,
  options?: { migrates: boolean },
): Promise<Result> {
  const result = await Lifetime.run(async (lifetime) =>
    work(await openInstallation(process.env, lifetime, options), lifetime),
  ).catch(asRefusal);
  if (!result) throw new InterruptedError('Interrupted.');
  return result;
}

export function asOperator<Result extends object>(work: (operator: Operator) => Promise<Result>): Promise<Result> {
  return withInstallation(async ({ config, migrations }, lifetime) => {
    const admin = await openAdmin(config);
    lifetime.defer(() => admin.close());
    lifetime.signal.throwIfAborted();
    return work({ admin, migrations, siteUrl: () => siteUrlOf(config), signal: lifetime.signal });
  });
}

export function limitChanges(
  flags: Partial<Record<'storage' | 'requestsPerMinute' | 'keyRequestsPerMinute', string>>,
): LimitChanges {
  const read = (flag: string, schema: z.ZodType<number>, typed: string | undefined): number | null | undefined =>
    typed === 'default' ? null : parse(z.object({ [flag]: schema.optional() }), { [flag]: typed })[flag];
  return {
    storage_bytes: read('--storage', Size, flags.storage),
    requests_per_minute: read('--requests-per-minute', RequestRate, flags.requestsPerMinute),
    key_requests_per_minute: read('--key-requests-per-minute', RequestRate, flags.keyRequestsPerMinute),
  };
}
