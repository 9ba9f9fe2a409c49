import { Injectable } from '@nestjs/common';
import type { Tx } from '#libs/platform';
import { Filing } from '#libs/search';

/** Takes text out of the index in the transaction that takes it out of its source, and not by a job. */
@Injectable()
export class Unindexer {
  constructor(private readonly filing: Filing) {}

  /** Their rows are locked, or deleted. */
  dropHandoffs(tx: Tx, ids: string[]): Promise<void> {
    return this.filing.removeEverywhere(tx, ids);
  }

  /** Its lock is held. A later `session.index` job starts from the beginning. */
  async dropSession(tx: Tx, id: string): Promise<void> {
    await tx.sql`DELETE FROM search_marks WHERE session_id = ${id}`;
    await this.filing.removeEverywhere(tx, [id]);
  }
}
