import { Injectable } from '@nestjs/common';
import { Database } from '../database/database.js';

/** Whether a proxy should send this process requests. */
@Injectable()
export class Readiness {
  private withdrawn = false;
  private probe?: Promise<unknown>;

  constructor(private readonly db: Database) {}

  get isWithdrawn(): boolean {
    return this.withdrawn;
  }

  withdraw(): void {
    this.withdrawn = true;
  }

  /** Callers that ask at once share one query, since a proxy may ask before every write. */
  async demandDatabase(): Promise<void> {
    this.probe ??= this.db.withoutTenant((tx) => tx.sql`SELECT`).finally(() => (this.probe = undefined));
    await this.probe;
  }
}
