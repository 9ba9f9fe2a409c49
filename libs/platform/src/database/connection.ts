import pg from 'pg';

export function connectionOptions(url: string) {
  return { connectionString: url, application_name: 'carryover', connectionTimeoutMillis: 5000, keepAlive: true };
}

/** A connection with the login's own rights, for start-up and migrations. Its errors are for an operator to read. */
export async function withConnection<Result>(
  url: string,
  work: (connection: pg.Client) => Promise<Result>,
): Promise<Result> {
  const connection = new pg.Client(connectionOptions(url));
  connection.on('error', () => undefined);
  await connection.connect().catch((cause: NodeJS.ErrnoException) => {
    const address = `${connection.host}:${connection.port}`;
    throw new Error(`Cannot connect to Postgres at ${address}: ${cause.message || cause.code}`, { cause });
  });
  try {
    return await work(connection);
  } finally {
    await connection.end();
  }
}
