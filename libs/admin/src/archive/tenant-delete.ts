import { sqlStateOf, type Config, type Connection } from '#libs/platform';
import { tablesOf, type Table } from './catalog.js';
import { asOwner, enterTenant, getTenant } from './transaction.js';

export interface Deleted {
  id: string;
  slug: string;
  deleted: true;
  rows: number;
}

const ATTEMPTS = 5;
/** A request or job that was under way added a row, or held one: a foreign key's violation, or a deadlock. */
const OVERTAKEN = ['23503', '40P01'];

async function endAccess(connection: Connection, slug: string): Promise<string> {
  const { id } = await getTenant(connection, slug);
  await enterTenant(connection, id);
  await connection.query('UPDATE credentials SET revoked_at = now() WHERE tenant_id = $1 AND revoked_at IS NULL', [id]);
  return id;
}

const isJobs = ({ name }: Table): boolean => name === 'outbox';

async function deleteRows(connection: Connection, id: string): Promise<number> {
  await enterTenant(connection, id);
  await connection.query('SET CONSTRAINTS ALL DEFERRED');
  // Jobs first. Those that triggers add on the way then go with the tenant's own row, and are not counted.
  const tables = (await tablesOf(connection)).toReversed().sort((a, b) => Number(isJobs(b)) - Number(isJobs(a)));
  let rows = 0;
  for (const { qualified, tenantColumn } of tables)
    if (tenantColumn)
      rows += (await connection.query(`DELETE FROM ${qualified} WHERE ${tenantColumn} = $1`, [id])).rowCount ?? 0;
  return rows;
}

async function persistently<Result>(url: string, work: (connection: Connection) => Promise<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await asOwner(url, work);
    } catch (error) {
      if (attempt === ATTEMPTS || !OVERTAKEN.includes(sqlStateOf(error) ?? '')) throw error;
    }
  }
}

/** Access ends first, which stops the writers. The rows then go all at once, or not at all. */
export async function deleteTenant({ databaseUrl }: Config, slug: string): Promise<Deleted> {
  const id = await persistently(databaseUrl, (connection) => endAccess(connection, slug));
  return { id, slug, deleted: true, rows: await persistently(databaseUrl, (connection) => deleteRows(connection, id)) };
}
