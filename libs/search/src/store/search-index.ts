import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Clock, Outbox, type Tx } from '#libs/platform';
import { TOKENIZER_VERSION } from '../text/tokenizer.js';
import { lockCollection, type Collection } from './collection.js';
import { countTerms, type SearchDocument } from './document.js';
import { repost, type Counts } from './postings.js';

interface Posted extends Pick<SearchDocument, 'subjectId' | 'part'> {
  number: number;
  length: number;
  terms: string;
}

interface Change {
  number: number;
  from?: Posted;
  to?: Counts;
}

const NOTHING: Counts = { frequencies: new Map(), length: 0 };
/** Removed at a time, which bounds the memory that a very long session takes. */
const REMOVAL_BATCH = 500;
const LONG_TEXT = 10_000;

/**
 * The writing side of the index. Each change locks its collection's row until commit, so callers make it late, and
 * change several collections only in the order of their ids.
 */
@Injectable()
export class SearchIndex {
  /** By subject, what `gather` is holding back. */
  private readonly gathered = new WeakMap<Tx, { collectionId: string; documents: Map<string, SearchDocument> }>();

  constructor(
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  /** Unless it is there. Only an embeddable one's text is ever sent to the workspace's embedding model. */
  async createCollection(tx: Tx, id: string, workspaceId: string, { isEmbeddable = false } = {}): Promise<void> {
    await tx.sql`
      INSERT INTO search_collections (id, workspace_id, tokenizer, is_embeddable, model_key)
      VALUES (${id}, ${workspaceId}, ${TOKENIZER_VERSION}, ${isEmbeddable},
              (SELECT key FROM embedding_models WHERE workspace_id = ${workspaceId} AND ${isEmbeddable}))
      ON CONFLICT DO NOTHING`;
  }

  async deleteCollection(tx: Tx, id: string): Promise<void> {
    await tx.sql`DELETE FROM search_collections WHERE id = ${id}`;
  }

  /**
   * Runs `work`, and only then posts the latest document that it put for each subject. Put one by one, many would each
   * rewrite the rows of the common terms, and one transaction's dead rows cannot be reclaimed.
   */
  async gather<Result>(tx: Tx, collectionId: string, work: () => Promise<Result>): Promise<Result> {
    await lockCollection(tx, collectionId);
    const documents = new Map<string, SearchDocument>();
    this.gathered.set(tx, { collectionId, documents });
    const result = await work().finally(() => this.gathered.delete(tx));
    await this.put(tx, collectionId, [...documents.values()]);
    return result;
  }

  /** Adds documents, or replaces those of the same subject and part. */
  async put(tx: Tx, collectionId: string, documents: SearchDocument[]): Promise<void> {
    const held = this.heldFor(tx, collectionId);
    for (const document of documents) held?.set(document.subjectId, document);
    if (held || documents.length === 0) return;
    const counted: { document: SearchDocument; to: Counts }[] = [];
    for (const document of documents) {
      // Many long texts must not keep every other request waiting.
      if (counted.length > 0 && document.text.length > LONG_TEXT) await setImmediate();
      counted.push({ document, to: countTerms(document) });
    }
    const [collection, earlier] = await Promise.all([
      lockCollection(tx, collectionId),
      // The subqueries hide the arrays' length, or the statement would be planned anew each time.
      tx.sql<Posted>`
        SELECT k.*, d.* FROM unnest((SELECT ${documents.map(({ subjectId }) => subjectId)}::text[]),
                                    (SELECT ${documents.map(({ part }) => part)}::int[])) k(subject_id, part),
               LATERAL (SELECT number, length, terms FROM search_documents
                         WHERE collection_key = (SELECT key FROM search_collections WHERE id = ${collectionId})
                           AND subject_id = k.subject_id AND part = k.part LIMIT 1) d`,
    ]);
    if (!collection) throw new Error('Cannot index into a collection that does not exist.');
    let { nextNumber } = collection;
    const changes = counted.map(({ document, to }) => {
      const from = earlier.find(({ subjectId, part }) => subjectId === document.subjectId && part === document.part);
      return { document, to, from, number: from?.number ?? nextNumber++ };
    });
    saveDocuments(tx, collection, changes);
    await apply(tx, { ...collection, nextNumber }, changes);
    if (collection.modelKey !== null) await this.oweVectors(tx, collection, changes);
  }

  /** Removes every part of the subjects, or only the one named. */
  async remove(tx: Tx, collectionId: string, subjectIds: string[], part?: number): Promise<void> {
    for (const id of subjectIds) this.heldFor(tx, collectionId)?.delete(id);
    const collection = subjectIds.length > 0 && (await lockCollection(tx, collectionId));
    for (let more = true; collection && more;) {
      const removed = await tx.sql<Posted>`
        DELETE FROM search_documents WHERE ctid = ANY(ARRAY(
          SELECT d.ctid FROM unnest(${subjectIds}::text[]) s(id),
                 LATERAL (SELECT ctid FROM search_documents
                           WHERE collection_key = ${collection.key} AND subject_id = s.id AND part = coalesce(${part}, part)
                           LIMIT ${REMOVAL_BATCH}) d
           LIMIT ${REMOVAL_BATCH}))
        RETURNING subject_id, part, number, length, terms`;
      if (removed.length > 0)
        await apply(
          tx,
          collection,
          removed.map((from) => ({ number: from.number, from })),
        );
      more = removed.length === REMOVAL_BATCH;
    }
  }

  private heldFor(tx: Tx, collectionId: string): Map<string, SearchDocument> | undefined {
    const gathered = this.gathered.get(tx);
    return gathered?.collectionId === collectionId ? gathered.documents : undefined;
  }

  /** To those that have none. A trigger has just dropped those of any text that changed. */
  private async oweVectors(tx: Tx, { key, workspaceId }: Collection, changes: Change[]): Promise<void> {
    const now = this.clock.now();
    const owed = await tx.sql`
      INSERT INTO embedding_backlog (collection_key, number, due_at)
      SELECT ${key}, k.number, ${now} FROM unnest(${changes.map(({ number }) => number)}::int[]) k(number)
       WHERE (SELECT true FROM search_vectors WHERE collection_key = ${key} AND number = k.number LIMIT 1) IS NULL
      ON CONFLICT DO NOTHING RETURNING number`;
    if (owed.length > 0) await this.outbox.schedule(tx, 'search.embed', workspaceId, now);
  }
}

function saveDocuments(
  tx: Tx,
  { key }: Collection,
  changes: { number: number; document: SearchDocument; to: Counts }[],
): void {
  const rows = changes.map(({ number, document, to }) => ({
    ...document,
    tags: document.tags?.map((tag) => tag.toLowerCase()),
    number,
    length: to.length,
    terms: [...to.frequencies.keys()].join('\n'),
  }));
  tx.defer`
    INSERT INTO search_documents (collection_key, tokenizer, number, subject_id, part, turn, project_id, member_id, harness,
                                  branch, tier, tags, expires_at, updated_at, length, path, title, text, terms)
    SELECT ${key}, ${TOKENIZER_VERSION}, number, "subjectId", part, turn, "projectId", "memberId", harness,
           branch, tier, coalesce(tags, '{}'), "expiresAt", "updatedAt", length, path, title, text, terms
      FROM json_to_recordset(${JSON.stringify(rows)}) AS d(
             number int, "subjectId" text, part int, turn int, "projectId" text, "memberId" text, harness text, branch text,
             tier text, tags text[], "expiresAt" timestamptz, "updatedAt" timestamptz, length int, path text, title text,
             text text, terms text)
    ON CONFLICT (tenant_id, collection_key, number) DO UPDATE
       SET (tokenizer, turn, project_id, member_id, harness, branch, tier, tags, expires_at, updated_at, length, path, title, text, terms)
         = (excluded.tokenizer, excluded.turn, excluded.project_id, excluded.member_id, excluded.harness, excluded.branch,
            excluded.tier, excluded.tags, excluded.expires_at, excluded.updated_at, excluded.length, excluded.path,
            excluded.title, excluded.text, excluded.terms)`;
}

async function apply(tx: Tx, { key, nextNumber }: Collection, changes: Change[]): Promise<void> {
  const sum = (of: (change: Change) => number): number => changes.reduce((total, change) => total + of(change), 0);
  const repostings = changes.map(({ number, from, to = NOTHING }) => ({
    number,
    from: from?.terms.split('\n') ?? [],
    to,
  }));
  await repost(tx, key, repostings);
  tx.defer`
    UPDATE search_collections
       SET next_number = ${nextNumber}, tokenizer = least(tokenizer, ${TOKENIZER_VERSION}),
           document_count = document_count + ${sum(({ from, to }) => Number(!from) - Number(!to))},
           total_length = total_length + ${sum(({ from, to }) => (to?.length ?? 0) - (from?.length ?? 0))}
     WHERE key = ${key}`;
}
