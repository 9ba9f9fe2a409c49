import pg from 'pg';
import type { Config } from '../config.js';
import { AppError } from '../errors.js';
import { FairShares } from '../fair-shares.js';
import type { Log } from '../log.js';
import { connectionOptions } from './connection.js';
import { CONNECTION_LIFETIME_SECONDS } from './prisma.js';
import { Watchdog } from './watchdog.js';

const PATIENCE_MS = 10_000;

export interface PoolUse {
  size: number;
  busy: number;
  waiting: number;
}

const hung = (): AppError => new AppError('dependency_unavailable', { cause: new Error('Postgres does not answer.') });

/** A process's connections, and who gets the next. Work of no tenant, such as finding a key, counts as one more tenant. */
export class Pool {
  private readonly pool: pg.Pool;
  private readonly shares: FairShares;
  private readonly watchdog: Watchdog;
  private readonly tenants = new Map<pg.ClientBase, string>();

  constructor(
    private readonly config: Config,
    log: Log,
  ) {
    this.shares = new FairShares('database connection', config.databasePoolSize, PATIENCE_MS);
    this.watchdog = new Watchdog(config.databaseUrl, {
      isWaiting: () => this.shares.taken > 0,
      isInUse: (connection) => this.tenants.has(connection),
      onHung: () => {
        log.error('Postgres does not answer, so requests are refused until it does');
        this.shares.refuseWaiting(hung());
      },
      onAnswering: () => log.info('Postgres answers again'),
    });
    this.pool = new pg.Pool({
      ...connectionOptions(config.databaseUrl),
      max: config.databasePoolSize,
      idleTimeoutMillis: 300_000,
      maxLifetimeSeconds: CONNECTION_LIFETIME_SECONDS,
      pipeline: true,
    });
    this.pool.on('error', (error) => log.warn('lost an idle database connection', { error }));
    this.pool.on('connect', (connection) => this.watchdog.watch(connection as pg.Client));
    this.pool.on('release', (_, connection) => this.onRelease(connection));
  }

  get use(): PoolUse {
    return { size: this.config.databasePoolSize, busy: this.shares.taken, waiting: this.shares.waiting };
  }

  async connect(tenantId: string): Promise<pg.PoolClient> {
    if (this.watchdog.isHung) throw hung();
    const turn = this.shares.take(tenantId);
    if (turn) await turn;
    try {
      const connection = await this.pool.connect();
      this.tenants.set(connection, tenantId);
      return connection;
    } catch (cause) {
      this.shares.giveBack(tenantId);
      throw new AppError('dependency_unavailable', { cause });
    }
  }

  end(): Promise<void> {
    return this.pool.end().finally(() => this.watchdog.stop());
  }

  private onRelease(connection: pg.PoolClient): void {
    const tenantId = this.tenants.get(connection);
    if (tenantId === undefined) return;
    this.tenants.delete(connection);
    this.shares.giveBack(tenantId);
  }
}
