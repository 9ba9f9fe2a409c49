import { plural } from '#libs/contract';
import { lockKey, SecretBox, type Config, type Connection } from '#libs/platform';
import { tablesOf } from './catalog.js';
import type { Batch } from './format.js';
import { load } from './load.js';
import { sealedIn } from './sealed.js';
import type { ArchiveSummary, VerifiedArchive } from './summary.js';
import { asOwner, listTenants } from './transaction.js';
import { currentRows } from './upgrade.js';

export interface Restored extends ArchiveSummary {
  secret_key_differs: boolean;
  /** How many stored secrets no key of this process opens. They are restored as they were. */
  unreadable_secrets: number;
}

async function demandEmpty(connection: Connection): Promise<void> {
  // A server that starts meanwhile waits here, and so makes no first tenant of its own.
  await connection.query('SELECT pg_advisory_xact_lock($1)', [lockKey('migrations')]);
  await connection.query('LOCK tenants IN EXCLUSIVE MODE');
  const tenants = await listTenants(connection);
  if (tenants.length === 0) return;
  throw new Error(
    `This installation is not empty: it has ${plural(tenants.length, 'tenant')}, such as ${tenants[0]?.slug}. ` +
      'Restore into a new data folder (CARRYOVER_HOME) or a new database (DATABASE_URL), before any server starts on it.',
  );
}

/** Fills a migrated database that has no tenant, in one transaction. */
export function restore(config: Config, archive: VerifiedArchive, signal?: AbortSignal): Promise<Restored> {
  const { path, manifest, summary } = archive;
  const box = new SecretBox(config);
  let unreadable = 0;

  async function* rows(connection: Connection): AsyncGenerator<Batch> {
    for await (const batch of currentRows(connection, path, manifest, signal)) {
      unreadable += sealedIn(batch).filter(({ sealed }) => box.standingOf(sealed) === 'unknown').length;
      yield batch;
    }
  }

  return asOwner(config.databaseUrl, async (connection) => {
    await demandEmpty(connection);
    await load(connection, 'public', manifest, rows(connection));
    await connection.query(`ANALYZE ${(await tablesOf(connection)).map(({ qualified }) => qualified).join()}`);
    signal?.throwIfAborted();
    const differs = manifest.secret_key_id !== null && manifest.secret_key_id !== box.keyId;
    return { ...summary, secret_key_differs: differs, unreadable_secrets: unreadable };
  });
}
