import { sha256 } from '../hash.js';

/**
 * Every advisory lock, in the order in which a transaction may take them. One order means no deadlock, and
 * `Tx.lock` refuses any other.
 */
export const LOCKS = [
  // The schema, while it is migrated.
  'migrations',
  // The barrier of the whole installation. Shared by admissions.
  'maintenance',
  // Who is in a tenant, and as what. Shared by work that relies on a member staying.
  'members',
  // A workspace's revisions. Shared to pin one.
  'revisions',
  // Which remotes lead to which of a workspace's projects.
  'projectRemotes',
  // How many hosted sessions one member has running.
  'liveRuntimes',
  // A session's state and log, also before its row exists.
  'session',
  // One member's automatic handoffs.
  'handoffScope',
  // Which paths of a store are taken, and whether it takes writes. Shared by writes that claim no path.
  'storePaths',
  // The leases of a tenant's links, and requests for their runs.
  'links',
  // Which strings a tenant keeps out.
  'erasures',
] as const;

export type LockName = (typeof LOCKS)[number];

/** Postgres's 64-bit key for a lock. But for the barrier's, it includes the tenant, so no tenant can wait for another. */
export function lockKey(name: LockName, tenantId = '', subject = ''): string {
  return BigInt.asIntN(
    64,
    BigInt(`0x${sha256(`${name}/${name === 'maintenance' ? '' : tenantId}/${subject}`).slice(0, 16)}`),
  ).toString();
}
