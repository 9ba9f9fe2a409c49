import { Injectable } from '@nestjs/common';
import { Clock, Handles, Outbox, type Job, type JobHandler, type Tx } from '#libs/platform';
import { TOKENIZER_VERSION } from '../text/tokenizer.js';
import { lockCollection } from './collection.js';
import type { SearchDocument } from './document.js';
import { SearchIndex } from './search-index.js';

/** A collection's writers wait for one batch. */
const BATCH_DOCUMENTS = 200;
const BATCH_CHARACTERS = 300_000;

/**
 * Posts again what an older tokenizer has read, a batch at a time and in place. Meanwhile the rest is still found by
 * every term that the two agree on.
 */
@Injectable()
@Handles('search.rebuild')
export class RebuildJob implements JobHandler {
  constructor(
    private readonly index: SearchIndex,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  /** For each of the tenant's collections that needs it. */
  async scheduleOwed(tx: Tx): Promise<void> {
    const outdated = await tx.sql<{
      id: string;
    }>`SELECT id FROM search_collections WHERE tokenizer < ${TOKENIZER_VERSION}`;
    for (const { id } of outdated) await this.outbox.schedule(tx, 'search.rebuild', id, this.clock.now());
  }

  run(job: Job): Promise<void> {
    return this.outbox.complete(job, async (tx, id) => {
      const collection = await lockCollection(tx, id);
      if (!collection) return;
      const outdated = await tx.sql<SearchDocument>`
        SELECT * FROM (
          SELECT *, sum(length(text)) OVER (ORDER BY number) - length(text) AS before FROM search_documents
           WHERE collection_key = ${collection.key} AND tokenizer < ${TOKENIZER_VERSION}
           ORDER BY number LIMIT ${BATCH_DOCUMENTS}) d
         WHERE before < ${BATCH_CHARACTERS}`;
      await this.index.put(tx, id, outdated);
      if (outdated.length > 0) await this.outbox.schedule(tx, job.kind, id, this.clock.now());
      else await tx.sql`UPDATE search_collections SET tokenizer = ${TOKENIZER_VERSION} WHERE key = ${collection.key}`;
    });
  }
}
