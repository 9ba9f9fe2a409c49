import { randomBytes } from 'node:crypto';
import pg from 'pg';

export interface TestDatabase {
  /** As its owner, who has CREATEROLE and is no superuser: the least that an operator must give us. */
  url: string;
  superuserUrl: string;
  name: string;
}

export async function query(url: string, text: string, values: unknown[] = []) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

const pools = new Map<string, pg.Pool>();

/** For what tests ask again and again: a new connection costs many times what the query does. */
export async function queryOften(url: string, text: string, values: unknown[] = []) {
  if (!pools.has(url))
    pools.set(
      url,
      new pg.Pool({ connectionString: url, idleTimeoutMillis: 500, allowExitOnIdle: true }).on('error', () => {}),
    );
  const client = await pools.get(url)!.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    // One that may have had its settings changed is not used again.
    client.release(!/^\s*(SELECT|WITH)\b/.test(text));
  }
}

/** An empty database on the test run's throwaway server. */
export async function createDatabase(serverUrl = process.env.TEST_POSTGRES_URL!): Promise<TestDatabase> {
  const name = `test_${randomBytes(6).toString('hex')}`;
  const password = randomBytes(12).toString('hex');
  await query(serverUrl, `CREATE ROLE ${name} LOGIN CREATEROLE PASSWORD '${password}'`);
  await query(serverUrl, `CREATE DATABASE ${name} OWNER ${name}`);
  return {
    name,
    url: Object.assign(new URL(serverUrl), { username: name, password, pathname: name }).href,
    superuserUrl: Object.assign(new URL(serverUrl), { pathname: name }).href,
  };
}
