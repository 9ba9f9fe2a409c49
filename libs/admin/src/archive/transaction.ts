// Archives are read and written past the application's door: one transaction spans tenants, and may last for hours.
import { newId, type AuditAction } from '#libs/contract';
import { AppError, withConnection, type Connection } from '#libs/platform';
import type { Manifest } from './format.js';

type TenantName = Manifest['tenants'][number];

// Values travel as text, so whatever shapes that text is fixed. SET takes no snapshot.
const SETTINGS = `
  SET LOCAL search_path = public; SET LOCAL timezone = 'UTC'; SET LOCAL datestyle = 'ISO, YMD';
  SET LOCAL intervalstyle = 'postgres'; SET LOCAL bytea_output = 'hex'; SET LOCAL extra_float_digits = 3;
  SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL jit = off`;

/** On a failure the caller closes the connection, which rolls back. */
export async function inTransaction<Result>(
  connection: Connection,
  mode: string,
  work: () => Promise<Result>,
): Promise<Result> {
  await connection.query(`BEGIN ${mode}; ${SETTINGS}`);
  const result = await work();
  await connection.query('COMMIT');
  return result;
}

/** One transaction as the tables' owner. That may be a superuser, whom no policy binds, so each statement names its tenant. */
export function asOwner<Result>(url: string, work: (connection: Connection) => Promise<Result>): Promise<Result> {
  return withConnection(url, (connection) =>
    inTransaction(connection, 'ISOLATION LEVEL READ COMMITTED', async () => {
      const { rowCount } = await connection.query(`
        SELECT set_config('role', pg_get_userbyid(relowner), true) FROM pg_class
         WHERE oid = 'tenants'::regclass AND pg_has_role(relowner, 'MEMBER')`);
      if (rowCount === 0)
        throw new Error(`The login ${connection.user} does not own the tables. Give the owner's as DATABASE_URL.`);
      return work(connection);
    }),
  );
}

export async function enterTenant(connection: Connection, tenantId: string | null): Promise<void> {
  await connection.query(`SELECT set_config('app.tenant', $1, true)`, [tenantId ?? '']);
}

export async function listTenants(connection: Connection, slug: string | null = null): Promise<TenantName[]> {
  return (await connection.query<TenantName>('SELECT id, slug FROM list_tenants($1)', [slug])).rows;
}

export async function getTenant(connection: Connection, slug: string): Promise<TenantName> {
  const [tenant] = await listTenants(connection, slug);
  if (!tenant) throw new AppError('not_found', { message: `There is no tenant ${slug}.` });
  return tenant;
}

export async function audit(
  connection: Connection,
  tenantId: string,
  action: AuditAction,
  details = {},
): Promise<void> {
  await enterTenant(connection, tenantId);
  await connection.query(
    `INSERT INTO audit_entries (id, created_at, action, actor, details) VALUES ($1, clock_timestamp(), $2, 'operator', $3)`,
    [newId('auditEntry'), action, details],
  );
}
