// An older file's rows are brought up to date by the migrations themselves, in a schema that nobody else ever sees.
import { readMigrations, type Connection, type Migration } from '#libs/platform';
import { tablesOf } from './catalog.js';
import type { Batch, Manifest } from './format.js';
import { load } from './load.js';
import { readBatches } from './reader.js';
import { scan, tenantsIn } from './scan.js';
import { enterTenant } from './transaction.js';

const scratchOf = (schema: string): string => `carryover_upgrade_${schema}`;
const SCRATCH = scratchOf('public');

function schemasOf(migrations: Migration[]): string[] {
  const created = migrations.flatMap(({ sql }) => [...sql.matchAll(/(?<=CREATE SCHEMA (?:IF NOT EXISTS )?)[a-z_]+/g)]);
  return ['public', ...created.map(([name]) => name)];
}

/** It throws if the file has had a migration that this version does not have. */
export function migrationsOf(path: string, manifest: Manifest): { had: Migration[]; lacks: Migration[] } {
  const known = readMigrations();
  for (const { name, checksum } of manifest.migrations) {
    const ours = known.find((migration) => migration.name === name);
    if (!ours)
      throw new Error(
        `${path} is from a newer Carryover (${manifest.carryover}), with the migration ${name}. Upgrade this one first.`,
      );
    if (ours.checksum !== checksum)
      throw new Error(`${path} was made with another migration ${name} than this Carryover's.`);
  }
  const had = known.filter(({ name }) => manifest.migrations.some((migration) => migration.name === name));
  return { had, lacks: known.filter((migration) => !had.includes(migration)) };
}

async function createScratch(connection: Connection): Promise<void> {
  await connection.query(`
    CREATE SCHEMA ${SCRATCH};
    CREATE TABLE ${SCRATCH}._prisma_migrations (LIKE public._prisma_migrations);
    SET LOCAL search_path = ${SCRATCH}`);
}

/** Wherever a migration names one of our schemas, it gets that one's stand-in. */
async function apply(connection: Connection, migrations: Migration[], schemas: string[]): Promise<void> {
  const name = `\\b(?:${schemas.join('|')})\\b`;
  const named = new RegExp(
    `(?<=SCHEMA (?:IF NOT EXISTS )?|search_path (?:=|TO) )${name}|${name}(?=\\.\\w|'::regnamespace)`,
    'g',
  );
  await enterTenant(connection, null);
  for (const { sql } of migrations) await connection.query(sql.replace(named, scratchOf));
}

/** The file's rows as today's schema has them. The caller's transaction is the owner's. */
export async function* currentRows(
  connection: Connection,
  path: string,
  manifest: Manifest,
  signal?: AbortSignal,
): AsyncGenerator<Batch> {
  const { had, lacks } = migrationsOf(path, manifest);
  if (lacks.length === 0) return yield* readBatches(path, manifest, signal);

  const schemas = schemasOf([...had, ...lacks]);
  await createScratch(connection);
  await apply(connection, had, schemas);
  await load(connection, SCRATCH, manifest, readBatches(path, manifest, signal));
  await apply(connection, lacks, schemas);
  await connection.query('SET CONSTRAINTS ALL IMMEDIATE; SET LOCAL search_path = public');
  for await (const batch of scan(connection, await tablesOf(connection, SCRATCH), tenantsIn(manifest))) {
    signal?.throwIfAborted();
    yield batch;
    // A copy is loaded as another tenant than it is read as.
    await enterTenant(connection, batch.tenant);
  }
  await connection.query(`DROP SCHEMA ${schemas.map(scratchOf).join()} CASCADE`);
}
