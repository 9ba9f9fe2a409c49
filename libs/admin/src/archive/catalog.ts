// What there is to carry, as Postgres's own catalog has it, so that a new table cannot be forgotten.
import type { Connection } from '#libs/platform';

export interface Column {
  name: string;
  type: string;
  /** The one that numbers it, as a name for SQL. */
  sequence: string | null;
}

export interface Table {
  name: string;
  /** For SQL, with its schema. */
  qualified: string;
  /** Null in a table of the installation's. */
  tenantColumn: string | null;
  /** Less the tenant's, and those that Postgres computes. */
  columns: Column[];
  isCarried: boolean;
  /** The tables whose rows must be there first. */
  parents: string[];
}

/** These describe the database that they are in, and not the data. */
const STAYS = ['_prisma_migrations', 'installation', 'maintenance'];

/** Triggers fill it as other tables are loaded, so it comes last and replaces what they wrote. */
export const COUNTERS = 'storage_counters';

// A table that the application may not read is an operator's or an extension's. An unlogged one holds nothing that
// need outlast a crash.
const TABLES = `
  SELECT c.relname AS name, format('%I.%I', $1::text, c.relname) AS qualified, tenant.attname AS "tenantColumn",
         c.relpersistence = 'p' AND c.relname <> ALL ($2) AS "isCarried",
         (SELECT coalesce(json_agg(json_build_object(
                   'name', attname, 'type', format_type(atttypid, atttypmod),
                   'sequence', pg_get_serial_sequence(format('%I.%I', $1::text, c.relname), attname)) ORDER BY attnum), '[]')
            FROM pg_attribute
           WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
             AND attname IS DISTINCT FROM tenant.attname) AS columns,
         ARRAY(SELECT p.relname::text FROM pg_constraint JOIN pg_class p ON p.oid = confrelid
                WHERE conrelid = c.oid AND NOT condeferrable AND NOT p.relispartition) AS parents
    FROM pg_class c
    LEFT JOIN pg_attribute tenant
      ON tenant.attrelid = c.oid AND tenant.attname = CASE c.relname WHEN 'tenants' THEN 'id' ELSE 'tenant_id' END
   WHERE c.relnamespace = to_regnamespace($1) AND c.relkind IN ('r', 'p') AND NOT c.relispartition
     AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
     AND (c.relrowsecurity OR has_any_column_privilege((SELECT app_role FROM public.installation), c.oid, 'SELECT'))
   ORDER BY c.relname COLLATE "C"`;

function parentsFirst(tables: Table[]): Table[] {
  const ordered: Table[] = [];
  const waiting = new Map(tables.map((table) => [table.name, table]));
  while (waiting.size > 0) {
    const ready = [...waiting.values()].filter(({ parents }) => !parents.some((name) => waiting.has(name)));
    if (ready.length === 0)
      throw new Error(`Foreign keys form a cycle among ${[...waiting.keys()].join(', ')}. One must be DEFERRABLE.`);
    for (const table of ready) waiting.delete(table.name);
    ordered.push(...ready);
  }
  return ordered.toSorted((a, b) => Number(a.name === COUNTERS) - Number(b.name === COUNTERS));
}

/** In an order in which they can be loaded. */
export async function tablesOf(connection: Connection, schema = 'public'): Promise<Table[]> {
  return parentsFirst((await connection.query<Table>(TABLES, [schema, STAYS])).rows);
}

/** By `table.column`, which is the same in every database. */
export function sequencesOf(tables: Table[]): { key: string; sequence: string }[] {
  return tables.flatMap((table) =>
    table.columns.flatMap(({ name, sequence }) => (sequence ? [{ key: `${table.name}.${name}`, sequence }] : [])),
  );
}
