import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import {
  LinkTargets,
  MemoryPath,
  splitFrontMatter,
  stemOf,
  type ConflictCounts,
  type ListOutline,
  type MemoryName,
  type OutlineEntry,
  type Page,
} from '#libs/contract';
import { Clock, Database, notFound, readCursor, toPage, type Tx } from '#libs/platform';
import type { Memory } from './memories.repository.js';
import { MemoryStores } from './stores.js';
import { Supersessions } from './supersessions.js';

const MOST_MENTIONS = 1000;

/** Views of a whole store, for someone who browses it. */
@Injectable()
export class OutlineService {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
    private readonly supersessions: Supersessions,
    private readonly clock: Clock,
  ) {}

  list(actor: Actor, storeId: string, { page, limit }: ListOutline): Promise<Page<OutlineEntry>> {
    const last = readCursor(page, MemoryPath) ?? '';
    return this.db.inTenant(actor.tenantId, async (tx) => {
      await this.stores.get(tx, actor, storeId);
      const successors = await this.supersessions.of(tx, [storeId]);
      const rows = await tx.sql<Omit<OutlineEntry, 'superseded_by'>>`
        SELECT id, path, title, pinned, coalesce(expires_at <= ${this.clock.now()}, false) AS expired
          FROM memories WHERE store_id = ${storeId} AND path > ${last} ORDER BY path LIMIT ${limit + 1}`;
      const entries = rows.map((row) => ({ ...row, superseded_by: successors.get(row.id) ?? null }));
      return toPage(entries, limit, ({ path }) => path);
    });
  }

  /** Worked out when asked, since what a link means changes whenever another memory comes, goes or moves. */
  backlinks(actor: Actor, storeId: string, id: string): Promise<MemoryName[]> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      await this.stores.get(tx, actor, storeId);
      const targets = new LinkTargets(
        await tx.sql<MemoryName>`SELECT id, path, title FROM memories WHERE store_id = ${storeId} ORDER BY path`,
      );
      const target = targets.get(id);
      if (target?.id !== id) throw notFound('Memory');
      const linksHere = ({ path, links, content }: Mention): boolean =>
        links.some((name) => targets.called(path, name) === target) ||
        targets.within(path, splitFrontMatter(content).body).includes(target);
      const linking = (await mentionsOf(tx, storeId, target)).filter(linksHere);
      return linking.map((memory) => ({ id: memory.id, path: memory.path, title: memory.title }));
    });
  }

  conflictCounts(actor: Actor): Promise<ConflictCounts['data']> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const where = { store: { workspaceId: actor.workspaceId } };
      const groups = await tx.prisma.memoryConflict.groupBy({ by: 'storeId', where, _count: true });
      return groups.map(({ storeId, _count: count }) => ({ memory_store_id: storeId, count }));
    });
  }
}

type Mention = Pick<Memory, 'id' | 'path' | 'title' | 'links' | 'content'>;

/** Only a memory that holds one of its names can link to it. */
function mentionsOf(tx: Tx, storeId: string, { id, path, title }: MemoryName): Promise<Mention[]> {
  const stem = stemOf(path);
  const names = new Set([
    id,
    stem,
    encodeURI(stem),
    encodeURIComponent(stem),
    stem.replaceAll(' ', '%20'),
    title ?? id,
  ]);
  const patterns = [...names].map((name) => `%${name.replace(/[\\%_]/g, '\\$&')}%`);
  return tx.sql`
    SELECT m.id, m.path, m.title, m.links, v.content
      FROM memories m, LATERAL (SELECT content FROM memory_versions WHERE id = m.version_id LIMIT 1) v
     WHERE m.store_id = ${storeId} AND m.id <> ${id} AND v.content ILIKE ANY (${patterns}::text[])
     ORDER BY m.path LIMIT ${MOST_MENTIONS}`;
}
