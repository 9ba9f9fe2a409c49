import { Injectable } from '@nestjs/common';
import { AuditLog, type Actor } from '#libs/auth';
import type { ConflictComparison, ResolveConflict } from '#libs/contract';
import { AppError, Database, invalid, notFound, type Tx } from '#libs/platform';
import type { Author } from './author.js';
import { checkedContent } from './checks.js';
import type { MemoryConflict } from './conflicts.js';
import { appended, demandNoNewMarkers } from './guarded-writes.js';
import { MemoriesRepository, type Memory } from './memories.repository.js';
import { MemoryWriter } from './memory-writer.js';
import { merge, type Merge } from './merge.js';
import { pathConflict, preconditionFailed, refuseSecrets } from './refusals.js';
import { toConflictResource, toMemoryResource } from './resources.js';
import { demandInUse, MemoryStores } from './stores.js';

interface Comparison {
  conflict: MemoryConflict & { content: string };
  current: Memory | undefined;
  base: string | undefined;
  merged: Merge;
}

@Injectable()
export class ConflictService {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
    private readonly memories: MemoriesRepository,
    private readonly writer: MemoryWriter,
    private readonly audit: AuditLog,
  ) {}

  /** In any store that the caller can see, or only in the one named. */
  compare(actor: Actor, id: string, storeId?: string): Promise<ConflictComparison> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const { conflict, current, base, merged } = await this.comparison(tx, actor, id, storeId);
      return {
        ...toConflictResource(conflict, 'full'),
        current: current ? toMemoryResource(current, 'full') : null,
        base_content: base ?? null,
        proposal: merged.text,
        merges_cleanly: merged.isClean,
      };
    });
  }

  /** The conflict is gone afterwards. If the resolution is refused, it stays as it was. */
  resolve(author: Author, id: string, request: ResolveConflict, storeId?: string): Promise<Memory | undefined> {
    return this.db.inTenant(author.tenantId, async (tx) => {
      const store = await this.stores.lock(tx, author, (await get(tx, author, id, storeId)).storeId, 'exclusive');
      const comparison = await this.comparison(tx, author, id, store.id);
      const { current } = comparison;
      const { resolution, expected_content_sha256: expected } = request;
      if (expected && expected !== current?.contentSha256) throw preconditionFailed(current);
      if (resolution !== 'keep_current') demandInUse(store);

      const memory = resolution === 'keep_current' ? current : await this.save(tx, author, comparison, request);
      await tx.prisma.memoryConflict.deleteMany({ where: { id } });
      await this.audit.record(tx, author, 'memory.resolve', id, { resolution, memory_id: memory?.id });
      return memory;
    });
  }

  private async save(tx: Tx, author: Author, comparison: Comparison, request: ResolveConflict): Promise<Memory> {
    const { conflict, merged } = comparison;
    const { storeId } = conflict;
    if (request.resolution === 'merge' && request.content === undefined && !merged.isClean) {
      throw invalid([{ path: ['content'], message: 'is needed, since the two texts overlap' }]);
    }
    if (request.refuse_secrets) refuseSecrets(request.path ?? '', request.content ?? '');
    const isWhole = request.resolution === 'use_conflict' && (!conflict.append || request.path);
    const content = checkedContent(request.content ?? (isWhole ? conflict.content : merged.text));
    const current = request.path ? undefined : comparison.current;
    demandNoNewMarkers(content, current);
    if (current?.content === content) return current;

    const path = await tx.masked(request.path ?? current?.path ?? conflict.path);
    const other = current ? undefined : await this.memories.findInTheWay(tx, storeId, path);
    if (other) throw pathConflict(other);
    return this.writer.save(tx, author, { storeId, path, content }, current);
  }

  private async comparison(tx: Tx, actor: Actor, id: string, storeId: string | undefined): Promise<Comparison> {
    const conflict = await get(tx, actor, id, storeId);
    const current =
      (conflict.memoryId ? await this.memories.findById(tx, conflict.memoryId) : undefined) ??
      (await this.memories.findByPath(tx, conflict.storeId, conflict.path));
    const [version] = await tx.sql<{ content: string }>`
      SELECT content FROM memory_versions WHERE memory_id = ${current?.id} AND content_sha256 = ${conflict.expectedSha256} LIMIT 1`;
    return { conflict, current, base: version?.content, merged: mergeOf(conflict, current, version?.content) };
  }
}

function mergeOf({ append, content }: Comparison['conflict'], current: Memory | undefined, base = ''): Merge {
  if (!current) return { text: content, isClean: true };
  if (!append) return merge(base, current.content, content);
  try {
    return { text: appended(current.content, content), isClean: true };
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
    // Together they are over the limit.
    return { text: current.content + content, isClean: false };
  }
}

async function get(tx: Tx, actor: Actor, id: string, storeId: string | undefined): Promise<Comparison['conflict']> {
  const conflict = await tx.prisma.memoryConflict.findFirst({
    where: { id, storeId, store: { workspaceId: { in: actor.workspaceIds } } },
    include: { member: { select: { id: true, email: true } } },
  });
  if (!conflict) throw notFound('Conflict');
  return conflict as Comparison['conflict'];
}
