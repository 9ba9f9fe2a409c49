// Backups and exports. Neither migrates, so either can be taken just before an upgrade.
import { pendingMigrations, readMigrations, SecretBox, VERSION, withConnection } from '#libs/platform';
import type { Config, Connection } from '#libs/platform';
import { sequencesOf, tablesOf, type Table } from './catalog.js';
import { FORMAT, FORMAT_VERSION, type Manifest } from './format.js';
import { scan, tenantsIn } from './scan.js';
import { summarise, type ArchiveSummary } from './summary.js';
import { audit, getTenant, inTransaction, listTenants } from './transaction.js';
import { writeArchive, type Write } from './writer.js';

async function appliedMigrations(connection: Connection): Promise<Manifest['migrations']> {
  const pending = new Set((await pendingMigrations(connection)).map(({ name }) => name));
  const applied = readMigrations().filter(({ name }) => !pending.has(name));
  if (applied.length === 0) throw new Error(`The database ${connection.database} holds no Carryover installation.`);
  return applied.map(({ name, checksum }) => ({ name, checksum }));
}

async function lastNumbers(connection: Connection, tables: Table[]): Promise<Manifest['sequences']> {
  const numbers: Manifest['sequences'] = {};
  for (const { key, sequence } of sequencesOf(tables)) {
    const { rows } = await connection.query<{ last: string | null }>(
      `SELECT last_value AS last FROM pg_sequences WHERE format('%I.%I', schemaname, sequencename) = $1`,
      [sequence],
    );
    if (rows[0]?.last) numbers[key] = rows[0].last;
  }
  return numbers;
}

async function writeSnapshot(connection: Connection, config: Config, slug: string | null, write: Write): Promise<void> {
  const names = (await tablesOf(connection)).map(({ qualified }) => qualified);
  await inTransaction(connection, 'ISOLATION LEVEL REPEATABLE READ READ ONLY', async () => {
    // Before the snapshot: a table that a migration rewrote after it would look empty. Only migrations wait for this.
    await connection.query(`LOCK ${names.join()} IN ACCESS SHARE MODE`);
    const tables = await tablesOf(connection);
    const { rows } = await connection.query<{ server_version: string }>('SHOW server_version');
    const manifest: Manifest = {
      format: FORMAT,
      version: FORMAT_VERSION,
      kind: slug === null ? 'backup' : 'tenant',
      created_at: new Date().toISOString(),
      carryover: VERSION,
      postgres: rows[0]?.server_version.split(' ')[0] ?? '',
      secret_key_id: new SecretBox(config).keyId,
      migrations: await appliedMigrations(connection),
      sequences: await lastNumbers(connection, tables),
      tenants: slug === null ? await listTenants(connection) : [await getTenant(connection, slug)],
    };
    await write(manifest, scan(connection, tables, tenantsIn(manifest)));
  });
}

export async function backUp(config: Config, path: string, signal?: AbortSignal): Promise<ArchiveSummary> {
  const fill = (write: Write): Promise<void> =>
    withConnection(config.databaseUrl, async (connection) => {
      await appliedMigrations(connection);
      await writeSnapshot(connection, config, null, write);
    });
  return summarise(path, await writeArchive(path, 'backup', fill, signal));
}

export async function exportTenant(
  config: Config,
  slug: string,
  path: string,
  signal?: AbortSignal,
): Promise<ArchiveSummary> {
  const fill = (write: Write): Promise<void> =>
    withConnection(config.databaseUrl, async (connection) => {
      await appliedMigrations(connection);
      // First, so that there is no export of which the tenant's admins cannot learn.
      await inTransaction(connection, '', async () =>
        audit(connection, (await getTenant(connection, slug)).id, 'tenant.export'),
      );
      await writeSnapshot(connection, config, slug, write);
    });
  return summarise(path, await writeArchive(path, 'tenant', fill, signal));
}
