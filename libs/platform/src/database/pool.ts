import pg from 'pg';
import type { Config } from '../config.js';
import { AppError } from '../errors.js';
import type { Log } from '../log.js';
import { connectionOptions } from './connection.js';

export interface PoolUse {
  size: number;
  busy: number;
  waiting: number;
}

/** A process's connections, and who gets the next. */
export class Pool {
  private readonly pool: pg.Pool;

  constructor(
    private readonly config: Config,
    log: Log,
  ) {
    this.pool = new pg.Pool({
      ...connectionOptions(config.databaseUrl),
      max: config.databasePoolSize,
      idleTimeoutMillis: 300_000,
      pipeline: true,
    });
    this.pool.on('error', (error) => log.warn('lost an idle database connection', { error }));
    // A connection that breaks while in use fails its query. With no listener it would end the process as well.
    this.pool.on('connect', (connection) => connection.on('error', () => undefined));
  }

  get use(): PoolUse {
    const { totalCount, idleCount, waitingCount } = this.pool;
    return { size: this.config.databasePoolSize, busy: totalCount - idleCount, waiting: waitingCount };
  }

  connect(_tenantId: string): Promise<pg.PoolClient> {
    return this.pool.connect().catch((cause: unknown) => {
      throw new AppError('dependency_unavailable', { cause });
    });
  }

  end(): Promise<void> {
    return this.pool.end();
  }
}
