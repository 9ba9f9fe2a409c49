import { setImmediate } from 'node:timers/promises';
import { NO_TENANT, type Database } from './database.js';
import type { Sql } from './sql.js';
import type { Reader } from './transaction.js';

type Read = (reader: Reader) => Promise<unknown[]>;

/**
 * Reads of no tenant that share a round trip with others from the same turn of the event loop. Each is run, and only after it
 * was asked for, so none is stale. If one fails they all do.
 */
export class SharedReader implements Reader {
  private next?: { reads: Read[]; results: Promise<unknown[][]> };

  constructor(private readonly db: Database) {}

  readonly sql: Sql = async (strings, ...values) => {
    const { reads, results } = (this.next ??= this.gather());
    const place = reads.push(({ sql }) => sql(strings, ...values)) - 1;
    return (await results)[place] as never[];
  };

  private gather(): NonNullable<SharedReader['next']> {
    const reads: Read[] = [];
    const results = setImmediate().then(() => {
      this.next = undefined;
      return this.db.reading(NO_TENANT, (reader) => Promise.all(reads.map((read) => read(reader))));
    });
    return { reads, results };
  }
}
