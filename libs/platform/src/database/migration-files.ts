import { readdirSync, readFileSync } from 'node:fs';
import type pg from 'pg';
import { sha256 } from '../hash.js';
import { PACKAGE_ROOT, VERSION } from '../package-root.js';

export interface Migration {
  name: string;
  sql: string;
  checksum: string;
}

const FOLDER = new URL('prisma/migrations/', PACKAGE_ROOT);

export function readMigrations(): Migration[] {
  const folders = readdirSync(FOLDER, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return folders
    .map(({ name }) => name)
    .toSorted()
    .map((name) => {
      // A checkout on Windows may have changed the line ends, and that is no change to the migration.
      const sql = readFileSync(new URL(`${name}/migration.sql`, FOLDER), 'utf8').replaceAll('\r\n', '\n');
      return { name, sql, checksum: sha256(sql) };
    });
}

async function appliedChecksums(connection: pg.Client): Promise<Map<string, string>> {
  const ledger = await connection.query(`SELECT WHERE to_regclass('public._prisma_migrations') IS NOT NULL`);
  if (ledger.rowCount === 0) return new Map();
  const { rows } = await connection.query<[string, string]>({
    text: 'SELECT migration_name, checksum FROM _prisma_migrations WHERE finished_at IS NOT NULL',
    rowMode: 'array',
  });
  return new Map(rows);
}

/** Those not yet applied. It throws if the database has had any migration that this version does not have. */
export async function pendingMigrations(connection: pg.Client): Promise<Migration[]> {
  const migrations = readMigrations();
  const applied = await appliedChecksums(connection);
  for (const [name, checksum] of applied) {
    const known = migrations.find((migration) => migration.name === name);
    if (!known) {
      const advice = `Upgrade this one, which is ${VERSION}, or restore a backup from before that migration.`;
      throw new Error(`The database has the migration ${name}, of a newer Carryover or another program. ${advice}`);
    }
    if (known.checksum !== checksum) throw new Error(`The migration ${name} differs from the one that was applied.`);
  }
  return migrations.filter(({ name }) => !applied.has(name));
}
