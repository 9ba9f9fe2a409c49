import { Injectable } from '@nestjs/common';
import type { Tx } from '#libs/platform';

/** A memory is superseded for as long as another in its store names its path or id under `supersedes`. */
@Injectable()
export class Supersessions {
  /** From each superseded memory's id to its successor's. Of two that name each other, the later stands. */
  async of(tx: Tx, storeIds: string[]): Promise<Map<string, string>> {
    const pairs = await tx.sql<{ id: string; successorId: string }>`
      SELECT old.id, new.id AS successor_id FROM unnest(${storeIds}::text[]) store,
             LATERAL (SELECT * FROM memories WHERE store_id = store AND supersedes <> '{}' OFFSET 0) new,
             unnest(new.supersedes) name,
             LATERAL ((SELECT * FROM memories WHERE store_id = store AND path = name COLLATE "C" LIMIT 1)
                      UNION ALL (SELECT * FROM memories WHERE id = name LIMIT 1)) old
       WHERE old.store_id = store
         AND NOT (old.supersedes && ARRAY[new.path COLLATE "default", new.id] AND (old.updated_at, old.id) >= (new.updated_at, new.id))
       ORDER BY new.updated_at`;
    return new Map(pairs.map(({ id, successorId }) => [id, successorId]));
  }
}
