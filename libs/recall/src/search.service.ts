import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import type { SearchHit } from '#libs/contract';
import { MemoryStores } from '#libs/memory';
import { Database, type Tx } from '#libs/platform';
import { Searcher, type Hit } from '#libs/search';

export interface MemorySearch {
  text: string;
  /** By default, every store of the workspace that is not archived. */
  storeIds?: string[];
  limit: number;
}

@Injectable()
export class SearchService {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
    private readonly searcher: Searcher,
  ) {}

  /** Best first. */
  searchMemories(actor: Actor, { text, storeIds, limit }: MemorySearch): Promise<SearchHit[]> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const collectionIds = await this.chooseStores(tx, actor, storeIds);
      const hits = await this.searcher.search(tx, { text, collectionIds, memberId: actor.memberId, limit });
      return hits.map(toMemoryHit);
    });
  }

  private async chooseStores(tx: Tx, actor: Actor, named: string[] = []): Promise<string[]> {
    if (named.length === 0) return this.stores.idsInUse(tx, actor.workspaceId);
    await Promise.all(named.map((id) => this.stores.get(tx, actor, id)));
    return named;
  }
}

function toMemoryHit(hit: Hit): SearchHit {
  return {
    type: 'memory',
    id: hit.id,
    memory_store_id: hit.collectionId,
    path: hit.path ?? '',
    title: hit.title,
    score: Number(hit.score.toPrecision(6)),
    snippet: hit.snippet,
    updated_at: hit.updatedAt.toISOString(),
  };
}
