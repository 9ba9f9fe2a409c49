import type pg from 'pg';
import type { ErasedStrings } from '../erased/erased-strings.js';
import type { Mask } from '../erased/mask.js';
import { lockKey, LOCKS, type LockName } from './locks.js';
import type { Pipeline } from './pipeline.js';
import { modelsOn, type Guard, type Models } from './prisma.js';
import type { Defer, Sql } from './sql.js';

/** All that a function needs if it only reads. Statements that are asked for together share a round trip. */
export interface Reader {
  readonly sql: Sql;
}

/** One transaction of one tenant. Every use after its end throws, for by then its connection serves another. */
export interface Tx extends Reader {
  readonly tenantId: string;
  readonly prisma: Models;
  /**
   * For SQL whose result is not needed. It goes with the next statement or the commit, and its failure is theirs. Its
   * values must not be changed meanwhile.
   */
  readonly defer: Defer;
  /** Holds an advisory lock until the transaction ends. */
  lock(name: LockName, subject: string, mode?: 'exclusive' | 'shared'): Promise<void>;
  /** Takes out the strings that the tenant has erased. Text from outside passes it before anything is made of it. */
  mask(): Promise<Mask>;
  masked<Value>(value: Value): Promise<Value>;
  afterCommit(action: () => void): void;
}

export class Transaction implements Tx {
  readonly sql: Sql;
  readonly defer: Defer;
  readonly commitActions: (() => void)[] = [];
  private readonly running = new Set<Promise<unknown>>();
  private readonly held = new Set<string>();
  private lastLock: LockName = LOCKS[0];
  private loadedMask?: Promise<Mask>;

  constructor(
    private readonly connection: pg.PoolClient,
    private readonly pipeline: Pipeline,
    readonly tenantId: string,
    private readonly erased: ErasedStrings,
  ) {
    this.sql = pipeline.sql;
    this.defer = pipeline.defer;
  }

  get prisma(): Models {
    return modelsOn(this.connection, this.guard);
  }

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
    await Promise.allSettled([this.pipeline.end(), ...this.running]);
  }

  private readonly guard: Guard = async (query) => {
    this.pipeline.demandNotEnded();
    const result = this.pipeline.catchUp().then(query);
    this.running.add(result);
    try {
      return await result;
    } finally {
      this.running.delete(result);
    }
  };
}
