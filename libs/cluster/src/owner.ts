import pg from 'pg';

/** The name of both the application's database and the role that owns it. */
export const OWNER = 'carryover';

/** Makes what an operator would make on a shared server. Each step can be repeated after a crash. */
export async function ensureOwner(superuserUrl: string, password: string): Promise<void> {
  const client = new pg.Client({ connectionString: superuserUrl, options: '-c log_min_error_statement=panic' });
  await client.connect();
  try {
    const role = await client.query('SELECT FROM pg_roles WHERE rolname = $1', [OWNER]);
    if (role.rowCount === 0) {
      await client.query(`CREATE ROLE ${OWNER} LOGIN CREATEROLE PASSWORD ${pg.escapeLiteral(password)}`);
    }
    const database = await client.query('SELECT FROM pg_database WHERE datname = $1', [OWNER]);
    if (database.rowCount === 0) await client.query(`CREATE DATABASE ${OWNER} OWNER ${OWNER}`);
    const pgvector = await client.query("SELECT FROM pg_available_extensions WHERE name = 'vector'");
    if (pgvector.rowCount !== 0) await ensurePgvector(superuserUrl);
  } finally {
    await client.end();
  }
}

async function ensurePgvector(superuserUrl: string): Promise<void> {
  const client = new pg.Client(Object.assign(new URL(superuserUrl), { pathname: OWNER }).href);
  await client.connect();
  await client.query('CREATE EXTENSION IF NOT EXISTS vector').finally(() => client.end());
}
