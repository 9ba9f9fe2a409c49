import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import type pg from 'pg';
import { Config } from '../config.js';
import { ErasedStrings } from '../erased/erased-strings.js';
import { AppError } from '../errors.js';
import { Log } from '../log.js';
import { Tracing } from '../monitoring/tracing.js';
import { SecretBox } from '../secret-box.js';
import { withConnection } from './connection.js';
import { inspectInstallation, type Installation } from './installation.js';
import { Pool, type PoolUse } from './pool.js';
import { sqlStateOf } from './sql-state.js';
import { Transaction, type Tx } from './transaction.js';

// Each setting is local to the transaction, so nothing outlives it on a pooled connection. Prisma misreads
// timestamps in any zone but UTC. Compiling a query that only looks costly, as a search does, takes longer
// than running it. The lock is the connection's own, and only shows `untilOthersEnd` whose transaction this is.
const SET_SCOPE = {
  name: 'set_scope',
  text: `SELECT set_config('role', $1, true), set_config('app.tenant', $2, true),
                set_config('timezone', 'UTC', true), set_config('statement_timeout', '30s', true),
                set_config('idle_in_transaction_session_timeout', '20s', true),
                set_config('jit', 'off', true), pg_advisory_xact_lock_shared($3, pg_backend_pid())`,
};

const tagOf = (tenantId: string): number => Number.parseInt(tenantId.slice(-7), 16) || 0;

/** SQLSTATEs that are the server's trouble and not the query's: connection, deadlock, resources, shutdown. */
const UNAVAILABLE = /^(08|40|53|57)/;

const IN_TRACES = { 'db.system.name': 'postgresql' };

/** The one door to the database. */
@Injectable()
export class Database implements OnModuleInit, OnApplicationShutdown {
  private readonly pool: Pool;
  private readonly erased: ErasedStrings;
  private inspected?: Installation;

  constructor(
    private readonly config: Config,
    log: Log,
    private readonly tracing: Tracing,
  ) {
    this.erased = new ErasedStrings(new SecretBox(config), log);
    this.pool = new Pool(config, log);
  }

  async onModuleInit(): Promise<void> {
    this.inspected = await withConnection(this.config.databaseUrl, inspectInstallation);
  }

  async onApplicationShutdown(): Promise<void> {
    await this.pool.end();
  }

  get poolUse(): PoolUse {
    return this.pool.use;
  }

  get installation(): Installation {
    if (!this.inspected) throw new Error('The database is not open yet.');
    return this.inspected;
  }

  /** Runs `work` in one transaction that sees this tenant's rows and no others. It makes no network call. */
  inTenant<Result>(tenantId: string, work: (tx: Tx) => Promise<Result>): Promise<Result> {
    return this.tracing.call('transaction', IN_TRACES, () => this.transact(tenantId, work));
  }

  private async transact<Result>(tenantId: string, work: (tx: Tx) => Promise<Result>): Promise<Result> {
    const connection = await this.pool.connect(tenantId);
    const tx = new Transaction(connection, tenantId, this.erased);
    let result: Result;
    try {
      // Awaited before any work: were this to fail unseen, the work would run with the login's own rights.
      await Promise.all([
        connection.query('BEGIN'),
        connection.query(SET_SCOPE, [this.installation.appRole, tenantId, tagOf(tenantId)]),
      ]);
      result = await work(tx).finally(() => tx.end());
      // After a failed statement whose error was caught, COMMIT succeeds, but as a rollback.
      const { command } = await connection.query('COMMIT');
      if (command !== 'COMMIT') throw new Error('The transaction failed and was rolled back.');
    } catch (error) {
      throw await abandon(connection, error);
    }
    connection.release();
    for (const action of tx.commitActions) action();
    return result;
  }

  /** As `inTenant`, but all that `work` changes is rolled back. */
  async rehearse<Result>(tenantId: string, work: (tx: Tx) => Promise<Result>): Promise<Result> {
    const undo = new Error('Only a rehearsal.');
    let result!: Result;
    await this.inTenant(tenantId, async (tx) => {
      result = await work(tx);
      throw undo;
    }).catch((error: unknown) => {
      if (error !== undo) throw error;
    });
    return result;
  }

  /** Returns once each of the tenant's transactions that is under way now has ended. It holds up none of them. */
  async untilOthersEnd(tenantId: string): Promise<void> {
    const tag = tagOf(tenantId);
    const others = await this.withoutTenant(
      (tx) => tx.sql<{ pid: number }>`
        SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2 AND classid = ${tag} AND mode = 'ShareLock'`,
    );
    for (const { pid } of others)
      await this.withoutTenant((tx) => tx.sql`SELECT pg_advisory_xact_lock(${tag}, ${pid})`);
  }

  /** A transaction of no tenant. It sees no rows, and can only call the functions that look across tenants. */
  withoutTenant<Result>(work: (tx: Pick<Tx, 'sql' | 'lock'>) => Promise<Result>): Promise<Result> {
    return this.inTenant('', work);
  }
}

/** Rolls back, releases the connection, and returns the error to throw. */
async function abandon(connection: pg.PoolClient, error: unknown): Promise<unknown> {
  const broken = await connection.query('ROLLBACK').then(
    () => false,
    () => true,
  );
  connection.release(broken);
  const unavailable = broken || UNAVAILABLE.test(sqlStateOf(error) ?? '');
  return unavailable ? new AppError('dependency_unavailable', { cause: error }) : error;
}
