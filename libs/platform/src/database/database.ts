import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import pg from 'pg';
import { Config } from '../config.js';
import { ErasedStrings } from '../erased/erased-strings.js';
import { AppError } from '../errors.js';
import { Log } from '../log.js';
import { Tracing } from '../monitoring/tracing.js';
import { SecretBox } from '../secret-box.js';
import { withConnection } from './connection.js';
import { inspectInstallation, type Installation } from './installation.js';
import { Pipeline } from './pipeline.js';
import { Pool, type PoolUse } from './pool.js';
import { readingScope, tagOf, transactionScope } from './scope.js';
import { SharedReads } from './shared-reads.js';
import { sqlStateOf } from './sql-state.js';
import { Transaction, type Reader, type Tx } from './transaction.js';

/** SQLSTATEs that are the server's trouble and not the query's: connection, deadlock, resources, shutdown. */
const UNAVAILABLE = /^(08|40|53|57)/;

const IN_TRACES = { 'db.system.name': 'postgresql' };

export const NO_TENANT = '';

/** The one door to the database. */
@Injectable()
export class Database implements OnModuleInit, OnApplicationShutdown {
  private readonly pool: Pool;
  private readonly erased: ErasedStrings;
  private readonly shared = new SharedReads((tenantId, work) => this.read(tenantId, work));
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

  /** As `inTenant`, but every statement sees the same moment. `work` may insert rows, and changes or locks none. */
  inSnapshot<Result>(tenantId: string, work: (tx: Tx) => Promise<Result>): Promise<Result> {
    return this.tracing.call('transaction', IN_TRACES, () => this.transact(tenantId, work, true));
  }

  private async transact<Result>(
    tenantId: string,
    work: (tx: Tx) => Promise<Result>,
    isSnapshot = false,
  ): Promise<Result> {
    const connection = await this.pool.connect(tenantId);
    const pipeline = new Pipeline(connection, transactionScope(this.installation.appRole, tenantId, isSnapshot));
    const tx = new Transaction(connection, pipeline, tenantId, this.erased);
    let result: Result;
    try {
      result = await work(tx).finally(() => tx.end());
      await pipeline.commit();
    } catch (error) {
      throw await abandon(connection, error);
    }
    connection.release();
    for (const action of tx.commitActions) action();
    return result;
  }

  /**
   * For `work` that only reads, and takes no lock. It sees what it would in `inTenant`, where each statement has its own
   * snapshot too, and saves the round trip of a commit.
   */
  reading<Result>(tenantId: string, work: (reader: Reader) => Promise<Result>): Promise<Result> {
    return this.tracing.call('transaction', IN_TRACES, () => this.read(tenantId, work));
  }

  private async read<Result>(tenantId: string, work: (reader: Reader) => Promise<Result>): Promise<Result> {
    const connection = await this.pool.connect(tenantId);
    const pipeline = new Pipeline(connection, readingScope(this.installation.appRole, tenantId));
    try {
      return await work({ sql: pipeline.sql }).finally(() => pipeline.end());
    } catch (error) {
      const isBroken = error === pipeline.failure && !(error instanceof pg.DatabaseError);
      throw explained(error, isBroken);
    } finally {
      // After a failure the rest of its answer may still be due, and a pooler would give that to another client.
      connection.release(pipeline.failure);
    }
  }

  /** As `reading`, for quick lookups by key. Those of a tenant's requests that arrive together share a round trip. */
  lookUp<Result>(tenantId: string, work: (reader: Reader) => Promise<Result>): Promise<Result> {
    return this.tracing.call('transaction', IN_TRACES, () => work(this.shared.readerFor(tenantId)));
  }

  /** As `inTenant`, but all that `work` changes is rolled back. */
  async rehearse<Result>(tenantId: string, work: (tx: Tx) => Promise<Result>): Promise<Result> {
    const undo = new Error('Only a rehearsal.');
    let result!: Result;
    await this.inTenant(tenantId, async (tx) => {
      result = await work(tx);
      // What was deferred must have its chance to fail.
      await tx.sql`SELECT`;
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
    return this.inTenant(NO_TENANT, work);
  }
}

/** Rolls back, releases the connection, and returns the error to throw. */
async function abandon(connection: pg.PoolClient, error: unknown): Promise<unknown> {
  const broken = await connection.query('ROLLBACK').then(
    () => false,
    () => true,
  );
  connection.release(broken);
  return explained(error, broken);
}

function explained(error: unknown, isBroken: boolean): unknown {
  const unavailable = isBroken || UNAVAILABLE.test(sqlStateOf(error) ?? '');
  return unavailable ? new AppError('dependency_unavailable', { cause: error }) : error;
}
