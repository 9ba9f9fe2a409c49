import { Injectable } from '@nestjs/common';
import type { Tx } from '#libs/platform';
import { Unindexer } from '#libs/recall';
import { SearchIndex, type SearchDocument } from '#libs/search';
import { EventLog, IndexRequests, maskDraft, SessionsRepository, type EventDraft } from '#libs/sessions';
import type { Cleaner, Cleaning } from './cleaner.js';
import type { Values } from './rows.js';

const lockSession = (tx: Tx, row: Values): Promise<void> => tx.lock('session', String(row.session_id ?? row.id));

/** The index has a string in parts and in lower case, so what held it is dropped from there at once and indexed anew. */
@Injectable()
export class SessionCleaners {
  readonly events: Cleaner = { lock: lockSession, clean: (tx, cleaning) => this.cleanEvent(tx, cleaning) };
  readonly notes: Cleaner = { lock: lockSession };

  readonly sessions: Cleaner = {
    lock: lockSession,
    clean: async (tx, { row, changes, save }) => {
      await save(changes);
      await this.reindex(tx, String(row.id));
    },
  };

  readonly handoffs: Cleaner = {
    clean: async (tx, { row, changes, save }) => {
      await save(changes);
      await this.unindexer.dropHandoffs(tx, [String(row.id)]);
      this.indexing.changed(tx, 'handoff', String(row.id));
    },
  };

  /** For a document whose source spells the string otherwise, as with a terminal's codes inside it. */
  readonly documents: Cleaner = {
    lock: (tx, row) => tx.sql`SELECT FROM search_collections WHERE key = ${row.collection_key} FOR NO KEY UPDATE`,
    clean: async (tx, { row, changes }) => {
      const [document] = await tx.sql<SearchDocument & { collectionId: string }>`
        SELECT d.*, c.id AS collection_id FROM search_documents d JOIN search_collections c ON c.key = d.collection_key
         WHERE d.collection_key = ${row.collection_key} AND d.number = ${row.number}`;
      if (document) await this.index.put(tx, document.collectionId, [{ ...document, ...changes }]);
    },
  };

  constructor(
    private readonly repository: SessionsRepository,
    private readonly log: EventLog,
    private readonly index: SearchIndex,
    private readonly unindexer: Unindexer,
    private readonly indexing: IndexRequests,
  ) {}

  private async cleanEvent(tx: Tx, { row, changes, mask, save }: Cleaning): Promise<void> {
    const sessionId = String(row.session_id);
    const { fields } = maskDraft({ type: String(row.type), fields: row.payload as EventDraft['fields'] }, mask);
    // A replay may have brought the same event again, under its masked key.
    const isRepeated = typeof changes.key === 'string' && (await this.log.findByKey(tx, sessionId, changes.key));
    const bytes = Buffer.byteLength(JSON.stringify(fields));
    await save({ ...changes, ...(isRepeated && { key: null }), payload: fields, bytes });
    await this.reindex(tx, sessionId);
  }

  private async reindex(tx: Tx, sessionId: string): Promise<void> {
    const session = await this.repository.find(tx, sessionId);
    if (!session) return;
    await this.unindexer.dropSession(tx, session.id);
    this.indexing.changed(tx, 'session', sessionId);
  }
}
