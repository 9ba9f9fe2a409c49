import { Injectable } from '@nestjs/common';
import type { Tx } from '#libs/platform';
import { tokenize, TOKENIZER_VERSION } from './tokenizer.js';

export interface SearchDocument {
  id: string;
  path: string | null;
  title: string | null;
  text: string;
  /** Null lets everyone who may search the collection find it. */
  ownerId: string | null;
  expiresAt: Date | null;
  updatedAt: Date;
}

interface Counts {
  frequencies: Map<string, number>;
  length: number;
}

/** A word of the path or title counts as this many of the text. */
const HEADING_WEIGHT = 2;
const NOTHING: Counts = { frequencies: new Map(), length: 0 };

/** The writing side of the index. Callers see to it that two transactions never change one document at once. */
@Injectable()
export class SearchIndex {
  async createCollection(tx: Tx, id: string, workspaceId: string): Promise<void> {
    await tx.sql`INSERT INTO search_collections (id, workspace_id) VALUES (${id}, ${workspaceId})`;
  }

  async deleteCollection(tx: Tx, id: string): Promise<void> {
    await tx.sql`DELETE FROM search_collections WHERE id = ${id}`;
  }

  /** Adds or replaces a document. The collection's row stays locked until commit, so call this late. */
  async put(tx: Tx, collectionId: string, document: SearchDocument): Promise<void> {
    const counts = count(document);
    const [[old], [saved]] = await Promise.all([
      tx.sql<PostedRow>`
        SELECT terms, frequencies, length FROM search_documents
         WHERE collection_key = (SELECT key FROM search_collections WHERE id = ${collectionId}) AND id = ${document.id}`,
      tx.sql<Keys>`
        INSERT INTO search_documents (collection_key, id, owner_id, expires_at, updated_at, length, tokenizer,
                                      path, title, text, terms, frequencies)
        VALUES ((SELECT key FROM search_collections WHERE id = ${collectionId}), ${document.id}, ${document.ownerId},
                ${document.expiresAt}, ${document.updatedAt}, ${counts.length}, ${TOKENIZER_VERSION}, ${document.path},
                ${document.title}, ${document.text}, ${[...counts.frequencies.keys()]}, ${[...counts.frequencies.values()]})
        ON CONFLICT (tenant_id, collection_key, id) DO UPDATE
           SET owner_id = excluded.owner_id, expires_at = excluded.expires_at, updated_at = excluded.updated_at,
               length = excluded.length, tokenizer = excluded.tokenizer, path = excluded.path, title = excluded.title,
               text = excluded.text, terms = excluded.terms, frequencies = excluded.frequencies
        RETURNING key, collection_key`,
    ]);
    if (saved) await repost(tx, saved, old ? toCounts(old) : NOTHING, counts, old ? 0 : 1);
  }

  async remove(tx: Tx, collectionId: string, documentId: string): Promise<void> {
    const [old] = await tx.sql<PostedRow & Keys>`
      DELETE FROM search_documents
       WHERE collection_key = (SELECT key FROM search_collections WHERE id = ${collectionId}) AND id = ${documentId}
      RETURNING key, collection_key, terms, frequencies, length`;
    if (old) await repost(tx, old, toCounts(old), NOTHING, -1);
  }
}

interface Keys {
  key: string;
  collectionKey: string;
}

interface PostedRow {
  terms: string[];
  frequencies: number[];
  length: number;
}

function toCounts({ terms, frequencies, length }: PostedRow): Counts {
  return { frequencies: new Map(terms.map((term, index) => [term, frequencies[index] ?? 0])), length };
}

function count({ path, title, text }: SearchDocument): Counts {
  const frequencies = new Map<string, number>();
  let length = 0;
  const add = (field: string | null, weight: number): void => {
    for (const { term, kind } of tokenize(field ?? '')) {
      frequencies.set(term, (frequencies.get(term) ?? 0) + weight);
      if (kind === 'word') length += 1;
    }
  };
  add(path, HEADING_WEIGHT);
  add(title, HEADING_WEIGHT);
  add(text, 1);
  return { frequencies, length };
}

/** Writes only the postings that differ. That is why a posting does not hold its document's length. */
async function repost(tx: Tx, { key, collectionKey }: Keys, from: Counts, to: Counts, added: number): Promise<void> {
  const differing = (one: Counts, other: Counts): [string, number][] =>
    [...one.frequencies].filter(([term, frequency]) => other.frequencies.get(term) !== frequency);
  const stale = differing(from, to).map(([term]) => term);
  const fresh = differing(to, from);
  await Promise.all([
    stale.length > 0 &&
      // Row by row through the whole key. Given a list of terms, the planner may read every posting of each.
      tx.sql`
        DELETE FROM search_postings WHERE ctid = ANY(ARRAY(
          SELECT (SELECT ctid FROM search_postings
                   WHERE collection_key = ${collectionKey} AND term = stale.term AND document_key = ${key})
            FROM unnest(${stale}::text[]) stale(term)))`,
    tx.sql`
      INSERT INTO search_postings (collection_key, document_key, term, frequency)
      SELECT ${collectionKey}, ${key}, *
        FROM unnest(${fresh.map(([term]) => term)}::text[], ${fresh.map(([, frequency]) => frequency)}::int[])`,
    tx.sql`
      UPDATE search_collections
         SET document_count = document_count + ${added}, total_length = total_length + ${to.length - from.length}
       WHERE key = ${collectionKey}`,
  ]);
}
