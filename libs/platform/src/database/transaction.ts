import type pg from 'pg';
import type { ErasedStrings } from '../erased/erased-strings.js';
import type { Mask } from '../erased/mask.js';
import { lockKey, LOCKS, type LockName } from './locks.js';
import { modelsOn, type Guard, type Models } from './prisma.js';
import { runSql, type Sql } from './sql.js';

/** One transaction of one tenant. Every use after its end throws, for by then its connection serves another. */
export interface Tx {
  readonly tenantId: string;
  readonly prisma: Models;
  readonly sql: Sql;
  /** Holds an advisory lock until the transaction ends. */
  lock(name: LockName, subject: string, mode?: 'exclusive' | 'shared'): Promise<void>;
  /** Takes out the strings that the tenant has erased. Text from outside passes it before anything is made of it. */
  mask(): Promise<Mask>;
  masked<Value>(value: Value): Promise<Value>;
  afterCommit(action: () => void): void;
}

export class Transaction implements Tx {
  readonly commitActions: (() => void)[] = [];
  private readonly running = new Set<Promise<unknown>>();
  private readonly held = new Set<string>();
  private lastLock: LockName = LOCKS[0];
  private ended = false;
  private loadedMask?: Promise<Mask>;

  constructor(
    private readonly connection: pg.PoolClient,
    readonly tenantId: string,
    private readonly erased: ErasedStrings,
  ) {}

  get prisma(): Models {
    return modelsOn(this.connection, this.guard);
  }

  readonly sql: Sql = (strings, ...values) => this.guard(() => runSql(this.connection, strings, values));

  async lock(name: LockName, subject: string, mode: 'exclusive' | 'shared' = 'exclusive'): Promise<void> {
    const key = lockKey(name, this.tenantId, subject);
    if (this.held.has(key) || this.held.has(`${key}/${mode}`)) return;
    if (LOCKS.indexOf(name) < LOCKS.indexOf(this.lastLock)) {
      throw new Error(`The ${name} lock must be taken before the ${this.lastLock} lock.`);
    }
    this.lastLock = name;
    // In a statement of its own: one that also read would see the rows as they were before the wait.
    if (mode === 'shared') {
      await this.sql`SELECT pg_advisory_xact_lock_shared(${key})`;
      this.held.add(`${key}/shared`);
    } else {
      await this.sql`SELECT pg_advisory_xact_lock(${key})`;
      this.held.add(key);
    }
  }

  mask(): Promise<Mask> {
    return (this.loadedMask ??= this.erased.maskFor(this));
  }

  async masked<Value>(value: Value): Promise<Value> {
    return (await this.mask())(value);
  }

  afterCommit(action: () => void): void {
    this.commitActions.push(action);
  }

  /** Refuses new queries and waits for those under way, such as the siblings of a failed `Promise.all`. */
  async end(): Promise<void> {
    this.ended = true;
    await Promise.allSettled(this.running);
  }

  private readonly guard: Guard = async (query) => {
    if (this.ended) throw new Error('This transaction has ended.');
    const result = Promise.resolve(query());
    this.running.add(result);
    try {
      return await result;
    } finally {
      this.running.delete(result);
    }
  };
}
