import { Injectable } from '@nestjs/common';
import { LIMITS } from '#libs/contract';
import { after, Clock, type Tx } from '#libs/platform';
import { lockCollection } from '../store/collection.js';
import type { SearchDocument } from '../store/document.js';
import { packVector, signatureOf } from './encoding.js';
import { piecesOf, type Piece } from './pieces.js';

/** After one failure among others, and one alone. */
const REFUSED = 2;
const FIRST_RETRY_MS = 60_000;
const LONGEST_RETRY_MS = 86_400_000;
const WRITER_MS = 1000;

interface Owed extends Pick<SearchDocument, 'path' | 'title' | 'text'> {
  collectionId: string;
  number: number;
  ticket: string;
  setbacks: number;
}

/** For one request: documents of one collection. */
export interface Batch {
  collectionId: string;
  modelKey: string;
  documents: Pick<Owed, 'number' | 'ticket' | 'setbacks'>[];
  pieces: (Piece & { number: number })[];
}

export interface Progress {
  documents: number;
  pending: number;
  refused: number;
}

/** The documents that are owed vectors. Each change is made under the collection's lock, as a writer's is. */
@Injectable()
export class EmbeddingBacklog {
  constructor(private readonly clock: Clock) {}

  /** A collection whose vectors are not of the workspace's model, if there is one. */
  async findOutdated(tx: Tx, workspaceId: string): Promise<string | undefined> {
    const [outdated] = await tx.sql<{ id: string }>`
      SELECT id FROM search_collections WHERE workspace_id = ${workspaceId} AND is_embeddable
         AND model_key IS DISTINCT FROM (SELECT key FROM embedding_models WHERE workspace_id = ${workspaceId}) LIMIT 1`;
    return outdated?.id;
  }

  /** Drops an outdated collection's vectors and, if the workspace has a model, owes each document new ones. */
  async startOver(tx: Tx, collectionId: string): Promise<void> {
    const collection = await lockCollection(tx, collectionId);
    if (!collection) return;
    const { key, workspaceId } = collection;
    const [model] = await tx.sql<{ key: string }>`SELECT key FROM embedding_models WHERE workspace_id = ${workspaceId}`;
    const modelKey = model?.key ?? null;
    if (modelKey === collection.modelKey) return;
    await Promise.all([
      tx.sql`UPDATE search_collections SET model_key = ${modelKey} WHERE key = ${key}`,
      tx.sql`DELETE FROM search_vectors WHERE collection_key = ${key}`,
      tx.sql`DELETE FROM embedding_backlog WHERE collection_key = ${key}`,
      tx.sql`
        INSERT INTO embedding_backlog (collection_key, number, due_at)
        SELECT collection_key, number, ${this.clock.now()} FROM search_documents
         WHERE collection_key = ${key} AND ${modelKey !== null}`,
    ]);
  }

  /** What has waited longest. A document that has been in a failed request goes alone, and so holds up no other. */
  async nextBatch(tx: Tx, workspaceId: string, modelKey: string): Promise<Batch | undefined> {
    const now = this.clock.now();
    const owed = await tx.sql<Owed>`
      WITH first AS (
        SELECT c.key, c.id FROM search_collections c,
               LATERAL (SELECT min(due_at) AS due_at FROM embedding_backlog WHERE collection_key = c.key) b
         WHERE c.workspace_id = ${workspaceId} AND c.model_key = ${modelKey} AND b.due_at <= ${now}
         ORDER BY b.due_at LIMIT 1)
      SELECT c.id AS collection_id, b.*, d.* FROM first c,
             LATERAL (SELECT number, ticket, setbacks FROM embedding_backlog
                       WHERE collection_key = c.key AND due_at <= ${now} ORDER BY due_at LIMIT ${LIMITS.embeddedPieces}) b,
             LATERAL (SELECT path, title, text FROM search_documents WHERE collection_key = c.key AND number = b.number LIMIT 1) d`;
    const [first] = owed;
    if (!first) return undefined;
    const batch: Batch = { collectionId: first.collectionId, modelKey, documents: [], pieces: [] };
    for (const document of first.setbacks > 0 ? [first] : owed.filter(({ setbacks }) => setbacks === 0)) {
      const pieces = piecesOf(document).map((piece) => ({ ...piece, number: document.number }));
      if (batch.pieces.length + pieces.length > LIMITS.embeddedPieces) break;
      batch.documents.push(document);
      batch.pieces.push(...pieces);
    }
    return batch;
  }

  /** Takes a vector for each piece, and drops those whose document has changed meanwhile. */
  async settle(tx: Tx, { collectionId, modelKey, documents, pieces }: Batch, vectors: number[][]): Promise<void> {
    const [signatures, packed] = [vectors.map(signatureOf), vectors.map(packVector)];
    const collection = await lockCollection(tx, collectionId);
    if (!collection) return;
    await tx.sql`
      WITH settled AS (
        DELETE FROM embedding_backlog WHERE ctid = ANY(ARRAY(
          SELECT (SELECT ctid FROM embedding_backlog
                   WHERE collection_key = ${collection.key} AND number = k.number AND ticket = k.ticket)
            FROM unnest(${documents.map(({ number }) => number)}::int[], ${documents.map(({ ticket }) => ticket)}::uuid[]) k(number, ticket)))
        RETURNING number)
      INSERT INTO search_vectors (collection_key, model_key, number, start, signature, vector)
      SELECT ${collection.key}, ${modelKey}, p.*
        FROM unnest(${pieces.map(({ number }) => number)}::int[], ${pieces.map(({ start }) => start)}::int[],
                    ${signatures}::varbit[], ${packed}::bytea[]) p(number, start, signature, vector)
       WHERE p.number IN (SELECT number FROM settled)`;
  }

  /** The endpoint takes other text, but not this. Each document is tried alone at once, and then ever later. */
  async setBack(tx: Tx, { collectionId, documents }: Batch): Promise<void> {
    const collection = await lockCollection(tx, collectionId);
    if (!collection) return;
    const setbacks = documents[0]?.setbacks ?? 0;
    const wait = setbacks === 0 ? 0 : Math.min(FIRST_RETRY_MS * 4 ** (setbacks - 1), LONGEST_RETRY_MS);
    await tx.sql`
      UPDATE embedding_backlog SET setbacks = setbacks + 1, due_at = ${after(this.clock.now(), wait)}
       WHERE collection_key = ${collection.key} AND ticket = ANY(${documents.map(({ ticket }) => ticket)}::uuid[])`;
  }

  /** When there is next something to do, and whether all that is left has been refused. */
  async outlook(tx: Tx, workspaceId: string): Promise<{ dueAt: Date | undefined; isCaughtUp: boolean }> {
    const now = this.clock.now();
    if (await this.findOutdated(tx, workspaceId)) return { dueAt: now, isCaughtUp: false };
    // A writer that has yet to commit may count on the job that is asking.
    const writing = await tx.sql`
      SELECT key FROM search_collections WHERE workspace_id = ${workspaceId} AND model_key IS NOT NULL
      EXCEPT SELECT key FROM (SELECT key FROM search_collections
                               WHERE workspace_id = ${workspaceId} AND model_key IS NOT NULL FOR SHARE SKIP LOCKED) free`;
    const [left] = await tx.sql<{ dueAt: Date | null; isPending: boolean | null }>`
      SELECT least(min((SELECT min(due_at) FROM embedding_backlog WHERE collection_key = c.key)),
                   ${writing.length > 0 ? after(now, WRITER_MS) : null}) AS due_at,
             bool_or((SELECT true FROM embedding_backlog WHERE collection_key = c.key AND setbacks < ${REFUSED} LIMIT 1)) AS is_pending
        FROM search_collections c WHERE workspace_id = ${workspaceId} AND model_key IS NOT NULL`;
    return { dueAt: left?.dueAt ?? undefined, isCaughtUp: !left?.isPending };
  }

  async progress(tx: Tx, workspaceId: string): Promise<Progress> {
    const [progress] = await tx.sql<Progress>`
      SELECT coalesce(sum(document_count), 0)::int AS documents, coalesce(sum(refused), 0)::int AS refused,
             coalesce(sum(CASE WHEN model_key = m.key THEN owed - refused ELSE document_count END), 0)::int AS pending
        FROM search_collections c LEFT JOIN embedding_models m USING (workspace_id),
             LATERAL (SELECT count(*) AS owed, count(*) FILTER (WHERE setbacks >= ${REFUSED}) AS refused
                        FROM embedding_backlog WHERE collection_key = c.key AND c.model_key = m.key) b
       WHERE workspace_id = ${workspaceId} AND is_embeddable`;
    return progress ?? { documents: 0, pending: 0, refused: 0 };
  }
}
