import { openAdmin, type Admin } from '#libs/admin';
import { AppError } from '#libs/platform';
import { openInstallation } from './installation.js';
import { Lifetime } from './lifetime.js';

export interface Operator {
  admin: Admin;
  /** Those that were pending, and have just been applied. */
  migrations: string[];
}

export async function asOperator<Result extends object>(
  work: (operator: Operator) => Promise<Result>,
): Promise<Result> {
  const result = await Lifetime.run(async (lifetime) => {
    const { config, migrations } = await openInstallation(process.env, lifetime);
    const admin = await openAdmin(config);
    lifetime.defer(() => admin.close());
    lifetime.signal.throwIfAborted();
    return work({ admin, migrations });
  });
  if (!result) throw new Error('Interrupted.');
  return result;
}

export function errorCode(error: unknown): string {
  return AppError.from(error).code;
}
