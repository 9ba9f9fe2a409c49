import { setImmediate } from 'node:timers/promises';
import { AppError } from '../errors.js';
import type { Sql } from './sql.js';
import type { Reader } from './transaction.js';

type Read = (reader: Reader) => Promise<unknown[]>;
type Reading = <Result>(tenantId: string, work: (reader: Reader) => Promise<Result>) => Promise<Result>;

interface Gathering {
  reads: Read[];
  results: Promise<unknown[][]>;
}

/**
 * Sends a tenant's reads from one turn of the event loop in one round trip. Each is run, and only after it was asked for,
 * so none is stale.
 */
export class SharedReads {
  private readonly gatherings = new Map<string, Gathering>();

  constructor(private readonly reading: Reading) {}

  readerFor(tenantId: string): Reader {
    const sql: Sql = (strings, ...values) =>
      this.add(tenantId, (reader) => reader.sql(strings, ...values)) as Promise<never[]>;
    return { sql };
  }

  private add(tenantId: string, read: Read): Promise<unknown[] | undefined> {
    const { reads, results } = this.gatherings.get(tenantId) ?? this.gather(tenantId);
    const place = reads.push(read) - 1;
    return results.then(
      (all) => all[place],
      (error: unknown) => {
        if (error instanceof AppError || reads.length === 1) throw error;
        // The fault may be another's.
        return this.reading(tenantId, read);
      },
    );
  }

  private gather(tenantId: string): Gathering {
    const reads: Read[] = [];
    const results = setImmediate().then(() => {
      this.gatherings.delete(tenantId);
      return this.reading(tenantId, (reader) => Promise.all(reads.map((read) => read(reader))));
    });
    const gathering = { reads, results };
    this.gatherings.set(tenantId, gathering);
    return gathering;
  }
}
