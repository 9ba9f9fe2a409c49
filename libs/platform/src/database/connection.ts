import pg from 'pg';

type Connected = (error: Error | null, connection?: Connection) => void;

/**
 * A connection that finds out whether it leads to a pooler such as PgBouncer. There each transaction may run on another
 * of Postgres's connections, so nothing may outlive one: no named statement, no LISTEN and no setting.
 */
export class Connection extends pg.Client {
  declare private readonly processID: number;
  isPooled = false;
  readonly closed = new Promise<void>((resolve) => this.once('end', resolve));

  constructor(options?: pg.ClientConfig) {
    super(options);
    // A connection that breaks fails its query. With no listener it would end the process as well.
    this.on('error', () => undefined);
  }

  override connect(): Promise<this>;
  override connect(callback: unknown): void;
  override connect(callback?: unknown): Promise<this> | void {
    const opened = this.open();
    if (!callback) return opened;
    const connected = callback as Connected;
    opened.then(() => connected(null, this), connected);
  }

  private async open(): Promise<this> {
    await super.connect();
    const { rows } = await this.query<{ pid: number }>('SELECT pg_backend_pid() AS pid').catch((error: unknown) => {
      void this.end();
      throw error;
    });
    // Postgres greets a client with its process id. A pooler has to make one up.
    this.isPooled = rows[0]?.pid !== this.processID;
    return this;
  }
}

/** For a `Connection`, or a pool of them. */
export function connectionOptions(url: string) {
  return {
    Client: Connection,
    connectionString: url,
    application_name: 'carryover',
    connectionTimeoutMillis: 5000,
    keepAlive: true,
  };
}

/** A connection with the login's own rights, for start-up and migrations. Its errors are for an operator to read. */
export async function withConnection<Result>(
  url: string,
  work: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  const connection = new Connection(connectionOptions(url));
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
