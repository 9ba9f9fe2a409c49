import { Injectable } from '@nestjs/common';
import type { Tx } from '#libs/platform';
import { lockCollection } from './collection.js';
import type { SearchDocument } from './document.js';
import { SearchIndex } from './search-index.js';

/** Copied at a time, which bounds the memory that a very long session takes. */
const COPY_BATCH = 200;

/** For subjects that have a copy in each of several collections. The caller holds the subjects' own locks. */
@Injectable()
export class Filing {
  constructor(private readonly index: SearchIndex) {}

  /** Afterwards the collections exist, each has all of the subject's documents, and no other has any. */
  async file(tx: Tx, subjectId: string, workspaceId: string, collectionIds: string[]): Promise<void> {
    const holders = await holdersOf(tx, [subjectId]);
    const coming = collectionIds.filter((id) => !holders.includes(id));
    const leaving = holders.filter((id) => !collectionIds.includes(id));
    if (coming.length + leaving.length === 0) return;
    for (const id of [...holders, ...coming].sort()) {
      await this.index.createCollection(tx, id, workspaceId);
      await lockCollection(tx, id);
    }
    const [source] = holders;
    if (source) for (const id of coming) await this.copy(tx, subjectId, source, id);
    for (const id of leaving) await this.index.remove(tx, id, [subjectId]);
  }

  async removeEverywhere(tx: Tx, subjectIds: string[]): Promise<void> {
    for (const id of (await holdersOf(tx, subjectIds)).sort()) await this.index.remove(tx, id, subjectIds);
  }

  /** Masked, or a document could move past an erasure that is reading the index. */
  private async copy(tx: Tx, subjectId: string, fromId: string, toId: string): Promise<void> {
    const after = (part = -1): Promise<SearchDocument[]> => tx.sql`
      SELECT subject_id, part, turn, path, title, text, member_id, project_id, harness, branch, tier, tags, expires_at, updated_at
        FROM search_documents
       WHERE subject_id = ${subjectId} AND collection_key = (SELECT key FROM search_collections WHERE id = ${fromId})
         AND part > ${part}
       ORDER BY part LIMIT ${COPY_BATCH}`;
    for (let batch = await after(); batch.length > 0; batch = await after(batch.at(-1)?.part))
      await this.index.put(tx, toId, await tx.masked(batch));
  }
}

async function holdersOf(tx: Tx, subjectIds: string[]): Promise<string[]> {
  const holders = await tx.sql<{ id: string }>`
    SELECT DISTINCT (SELECT id FROM search_collections WHERE key = d.collection_key) FROM unnest(${subjectIds}::text[]) s(id),
           LATERAL (SELECT DISTINCT collection_key FROM search_documents WHERE subject_id = s.id) d`;
  return holders.map(({ id }) => id);
}
