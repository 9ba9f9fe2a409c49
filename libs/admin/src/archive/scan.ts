import type { Connection } from '#libs/platform';
import type { Table } from './catalog.js';
import { BATCH_CHARACTERS, type Batch, type Cells } from './format.js';
import { enterTenant } from './transaction.js';

const FIRST_FETCH = 16;
/** Few, since rows of a megabyte may follow small ones with no warning. */
const LARGEST_FETCH = 32;

const sizeOf = (row: Cells): number => row.reduce((size, cell) => size + (cell?.length ?? 0), 1);

async function* scanTable(connection: Connection, table: Table, tenant: string | null): AsyncGenerator<Batch> {
  const columns = table.columns.map(({ name }) => name);
  const values = columns.map((name) => `${connection.escapeIdentifier(name)}::text`);
  // Spelt out, since a superuser passes the policies.
  const filter = tenant ? `WHERE ${table.tenantColumn} = ${connection.escapeLiteral(tenant)}` : '';
  await connection.query(`DECLARE scan NO SCROLL CURSOR FOR SELECT ${values.join()} FROM ${table.qualified} ${filter}`);
  for (let count = FIRST_FETCH; ;) {
    const { rows } = await connection.query<Cells>({ text: `FETCH ${count} FROM scan`, rowMode: 'array' });
    if (rows.length > 0) yield { table: table.name, tenant, columns, rows };
    if (rows.length < count) break;
    count = Math.min(Math.ceil(BATCH_CHARACTERS / Math.max(...rows.map(sizeOf))), LARGEST_FETCH);
  }
  await connection.query('CLOSE scan');
}

/** The rows of each tenant in turn. Null stands for the installation's own. */
export async function* scan(
  connection: Connection,
  tables: Table[],
  tenants: (string | null)[],
): AsyncGenerator<Batch> {
  for (const tenant of tenants) {
    await enterTenant(connection, tenant);
    for (const table of tables)
      if (table.isCarried && (table.tenantColumn === null) === (tenant === null))
        yield* scanTable(connection, table, tenant);
  }
}

export function tenantsIn({ kind, tenants }: { kind: string; tenants: { id: string }[] }): (string | null)[] {
  return [...(kind === 'backup' ? [null] : []), ...tenants.map(({ id }) => id)];
}
