import type pg from 'pg';
import type { Connection } from './connection.js';
import { pendingMigrations } from './migration-files.js';

export interface Installation {
  id: string;
  appRole: string;
  /** Whether DATABASE_URL leads to a pooler. */
  isPooled: boolean;
}

/** Reads the installation's row, and refuses a database in which one tenant could see another. */
export async function inspectInstallation(connection: Connection): Promise<Installation> {
  if ((await pendingMigrations(connection)).length > 0) {
    throw new Error('The database needs migrating. Run `carryover admin migrate` as its owner.');
  }
  const { rows } = await connection.query<Omit<Installation, 'isPooled'>>(
    'SELECT id, app_role AS "appRole" FROM installation',
  );
  const [installation] = rows;
  if (!installation) throw new Error('The table `installation` is empty.');

  const holes = await isolationHoles(connection);
  if (holes.length > 0) throw new Error(`Refusing to serve, since tenants would not be isolated: ${holes.join('; ')}.`);
  return { ...installation, isPooled: connection.isPooled };
}

async function isolationHoles(connection: pg.Client): Promise<string[]> {
  const { rows } = await connection.query<{ hole: string }>(`
    WITH tenant_tables AS (
      SELECT c.* FROM pg_class c
       WHERE c.relnamespace = 'public'::regnamespace AND c.relkind IN ('r', 'p')
         AND (c.relname = 'tenants' OR EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant_id'))
    )
    SELECT format('the role %s bypasses row-level security', app_role) AS hole
      FROM installation JOIN pg_roles ON rolname = app_role WHERE rolsuper OR rolbypassrls
    UNION
    SELECT format('the role %s is a member of %s', app_role, system_role)
      FROM installation WHERE pg_has_role(app_role, system_role, 'MEMBER')
    UNION
    SELECT format('the role %s has the rights of a table''s owner', app_role)
      FROM installation, tenant_tables WHERE pg_has_role(app_role, relowner, 'MEMBER')
    UNION
    SELECT format('row-level security is not forced on %s', relname)
      FROM tenant_tables WHERE NOT (relrowsecurity AND relforcerowsecurity)
    ORDER BY hole`);
  return rows.map(({ hole }) => hole);
}
