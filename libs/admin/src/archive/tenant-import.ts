import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { Slug } from '#libs/contract';
import { AppError, lockKey, parse, SecretBox, type Config, type Connection } from '#libs/platform';
import { Arrival, type Move } from './arrival.js';
import { load } from './load.js';
import type { ArchiveSummary, VerifiedArchive } from './summary.js';
import { asOwner, audit, enterTenant, getTenant, listTenants } from './transaction.js';
import { currentRows } from './upgrade.js';

export interface ImportOptions {
  slug?: string;
  /** Under a new id, so that it can stand beside its original. */
  copy?: boolean;
  allowUnreadable?: boolean;
}

export interface Imported extends ArchiveSummary {
  id: string;
  slug: string;
  copy: boolean;
  dropped_settings: Record<string, string>;
  unreadable_secrets: string[];
}

async function planMove(connection: Connection, { manifest }: VerifiedArchive, options: ImportOptions): Promise<Move> {
  const { id: fromId = '', slug: oldSlug } = manifest.tenants[0] ?? {};
  const { slug } = parse(z.object({ slug: Slug }), { slug: options.slug ?? oldSlug });
  const here = await listTenants(connection);
  const twin = here.find(({ id }) => id === fromId);
  if (twin && !options.copy)
    throw new AppError('tenant_exists', {
      message: `This tenant is here already, as ${twin.slug}. Delete that first, or add --copy and --slug to have both.`,
    });
  if (here.some((tenant) => tenant.slug === slug))
    throw new AppError('tenant_exists', { message: `The slug ${slug} is taken. Choose another with --slug.` });
  return { fromId, id: options.copy ? randomUUID() : fromId, slug };
}

/** A key must lead to one tenant, and a remote must hear from one. Job ids are the queue's, across tenants. */
const SET_APART = `
  DELETE FROM codes WHERE tenant_id = current_tenant();
  UPDATE credentials SET secret_sha256 = NULL, revoked_at = coalesce(revoked_at, now()) WHERE tenant_id = current_tenant();
  UPDATE memory_links SET paused = true, lease_id = NULL, lease_expires_at = NULL WHERE tenant_id = current_tenant();
  UPDATE outbox SET id = id || '-' || left(tenant_id::text, 8),
                    subject_id = CASE WHEN kind LIKE 'tenant.%' THEN tenant_id::text ELSE subject_id END
   WHERE tenant_id = current_tenant()`;

async function demandOwnKeys(connection: Connection): Promise<void> {
  const { rowCount } = await connection.query(`
    SELECT FROM credentials c, find_credential(c.secret_sha256, now()) other
     WHERE c.tenant_id = current_tenant() AND other.tenant_id <> c.tenant_id LIMIT 1`);
  if (rowCount !== 0)
    throw new Error("A key in the file is another tenant's here. Add --copy, which revokes the file's keys.");
}

/** One transaction, beside running servers. */
export function importTenant(
  config: Config,
  archive: VerifiedArchive,
  options: ImportOptions = {},
  signal?: AbortSignal,
): Promise<Imported> {
  const { path, manifest, summary } = archive;
  const { copy = false, allowUnreadable = false } = options;
  return asOwner(config.databaseUrl, async (connection) => {
    await connection.query('SELECT pg_advisory_xact_lock($1)', [lockKey('migrations', '', 'import')]);
    const move = await planMove(connection, archive, options);
    const arrival = new Arrival(move, new SecretBox(config));
    await load(connection, 'public', manifest, arrival.adapt(currentRows(connection, path, manifest, signal)));
    if (arrival.unreadableSecrets.length > 0 && (copy || !allowUnreadable)) throw arrival.unreadableFailure();

    const { id, slug } = await getTenant(connection, move.slug);
    await enterTenant(connection, id);
    await (copy ? connection.query(SET_APART) : demandOwnKeys(connection));
    await audit(connection, id, 'tenant.import', { slug, exported_at: manifest.created_at, copy });
    signal?.throwIfAborted();
    const { droppedSettings, unreadableSecrets } = arrival;
    return { ...summary, id, slug, copy, dropped_settings: droppedSettings, unreadable_secrets: unreadableSecrets };
  });
}
