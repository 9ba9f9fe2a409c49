import { Injectable } from '@nestjs/common';
import type { Tx } from '#libs/platform';
import { SearchIndex } from '#libs/search';
import type { Session } from '#libs/sessions';
import { handoffsCollection, sessionsCollection } from './collections.js';

/** Takes text out of the index in the transaction that takes it out of its source, and not by a job. */
@Injectable()
export class Unindexer {
  constructor(private readonly index: SearchIndex) {}

  /** Their rows are locked, or deleted. */
  dropHandoffs(tx: Tx, workspaceId: string, ids: string[]): Promise<void> {
    return this.index.remove(tx, handoffsCollection(workspaceId), ids);
  }

  /** Its lock is held. A later `session.index` job starts from the beginning. */
  async dropSession(tx: Tx, { id, workspaceId, ownerId }: Session): Promise<void> {
    await tx.sql`DELETE FROM search_marks WHERE session_id = ${id}`;
    await this.index.remove(tx, sessionsCollection(workspaceId, ownerId), [id]);
  }
}
