import type pg from 'pg';
import { runBatch } from './batch.js';
import { statement, type Defer, type Sql, type Statement } from './sql.js';

interface Waiting {
  statement: Statement;
  resolve?(rows: object[]): void;
  reject?(error: unknown): void;
}

/** What goes before the work's own statements: before the first batch of them, and before each later one. */
export interface Preamble {
  first: Statement[];
  later: Statement[];
}

/**
 * Sends the statements that are asked for together, as in a `Promise.all`, in one batch and in their order. One batch
 * is under way at a time and none follows a failure, so no statement runs unless the preamble has succeeded.
 */
export class Pipeline {
  hasStarted = false;
  failure?: Error;
  private waiting: Waiting[] = [];
  /** Some of `waiting` are awaited, and not merely deferred. */
  private isDue = false;
  private sending?: Promise<void>;
  private ended = false;

  constructor(
    private readonly connection: pg.ClientBase,
    private readonly preamble: Preamble,
  ) {}

  readonly sql: Sql = (strings, ...values) =>
    new Promise<object[]>((resolve, reject) => {
      this.demandNotEnded();
      this.waiting.push({ statement: statement(strings, ...values), resolve, reject });
      this.flush();
    }).catch(retrace) as Promise<never[]>;

  readonly defer: Defer = (strings, ...values) => {
    this.demandNotEnded();
    this.waiting.push({ statement: statement(strings, ...values) });
  };

  /** For one who goes on to use the connection directly: the preamble, and all that was asked for before, has succeeded. */
  async catchUp(): Promise<void> {
    if (!this.hasStarted || this.waiting.length > 0) this.flush();
    await this.sending;
    if (this.failure) throw this.failure;
  }

  demandNotEnded(): void {
    if (this.ended) throw new Error('This transaction has ended.');
  }

  /** Refuses new statements, and waits for those under way. */
  end(): Promise<void> | undefined {
    this.ended = true;
    return this.sending;
  }

  /** After `end`. The commit shares the round trip of what was deferred. */
  async commit(): Promise<void> {
    if (!this.failure && this.waiting.length > 0) {
      this.waiting.push({ statement: statement`COMMIT` });
      return this.catchUp().catch(retrace);
    }
    // After a failed statement whose error was caught, COMMIT would succeed, but as a rollback.
    if (!this.failure && (!this.hasStarted || (await this.connection.query('COMMIT')).command === 'COMMIT')) return;
    throw new Error('The transaction failed and was rolled back.', { cause: this.failure });
  }

  private flush(): void {
    this.isDue = true;
    this.sending ??= this.send();
  }

  private async send(): Promise<void> {
    // After every promise that is ready, so that statements some calls apart still go together.
    await new Promise((resolve) => process.nextTick(resolve));
    do {
      const batch = this.waiting;
      const before = this.hasStarted ? this.preamble.later : this.preamble.first;
      this.waiting = [];
      this.isDue = false;
      this.hasStarted = true;
      const { results, error } = this.failure
        ? { results: [], error: this.failure }
        : await runBatch(this.connection, [...before, ...batch.map((one) => one.statement)]);
      this.failure = error;
      batch.forEach((one, index) => {
        const rows = results[before.length + index];
        if (rows) one.resolve?.(rows);
        else one.reject?.(error);
      });
    } while (this.isDue);
    this.sending = undefined;
  }
}

/** Or its stack would lead to the socket, and not to the code that asked. */
function retrace(error: Error): never {
  Error.captureStackTrace(error);
  throw error;
}
