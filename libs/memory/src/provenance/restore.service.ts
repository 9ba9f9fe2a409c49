import { Injectable } from '@nestjs/common';
import { AuditLog, type Actor } from '#libs/auth';
import type { MemoryDiff, RestoredMemory, RestoreVersion } from '#libs/contract';
import { AppError, Database, invalid, type Tx } from '#libs/platform';
import type { Author } from '../author.js';
import { MemoriesRepository, type Memory } from '../memories.repository.js';
import { MemoryWriter } from '../memory-writer.js';
import { pathConflict } from '../refusals.js';
import { toMemoryResource, toVersionResource } from '../resources.js';
import { demandInUse, MemoryStores } from '../stores.js';
import { getVersion, type MemoryVersion } from '../versions.service.js';
import { patchBetween, type Text } from './line-diff.js';

/** Compares versions, and makes an earlier one current again. */
@Injectable()
export class RestoreService {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
    private readonly memories: MemoriesRepository,
    private readonly writer: MemoryWriter,
    private readonly audit: AuditLog,
  ) {}

  async diff(actor: Actor, id: string, fromId?: string): Promise<MemoryDiff> {
    const { from, to } = await this.db.inTenant(actor.tenantId, async (tx) => {
      const version = await getVersion(tx, actor, id);
      const otherId = fromId ?? (await idBefore(tx, version));
      return { from: otherId ? await getVersion(tx, actor, otherId) : null, to: version };
    });
    const { patch, linesAdded, linesRemoved, isMinimal } = patchBetween(from && textOf(from), textOf(to));
    return {
      type: 'memory_diff',
      from: from && toVersionResource(from, 'basic'),
      to: toVersionResource(to, 'basic'),
      patch,
      lines_added: linesAdded,
      lines_removed: linesRemoved,
      minimal: isMinimal,
    };
  }

  /** As a new version of the same memory, which keeps its id even if it was deleted. */
  restore(author: Author, id: string, request: RestoreVersion): Promise<RestoredMemory> {
    return this.db.inTenant(author.tenantId, async (tx) => {
      const { storeId, memoryId } = await getVersion(tx, author, id);
      demandInUse(await this.stores.lock(tx, author, storeId, 'exclusive'));
      // Read again, since it may have been redacted during the wait.
      const text = textOf(await getVersion(tx, author, id));
      if (!text && request.path) throw invalid([{ path: ['path'], message: 'does not go with a deletion' }]);
      const target = text && { storeId, path: request.path ?? text.path, content: text.content };
      const current = await this.memories.findById(tx, memoryId);
      if (target?.path === current?.path && target?.content === current?.content) return resultOf('unchanged', current);
      if (request.expected_version_id) await demandLatest(tx, memoryId, request.expected_version_id);

      await this.audit.record(tx, author, 'memory.restore', memoryId, { memory_version_id: id });
      if (!target) {
        if (current) await this.writer.erase(tx, author, current);
        return resultOf('deleted', undefined);
      }
      const other = await this.memories.findInTheWay(tx, storeId, target.path, [memoryId]);
      if (other) throw pathConflict(other);
      const memory = await this.writer.save(tx, author, target, current, { id: memoryId });
      return resultOf(current ? 'modified' : 'created', memory);
    });
  }
}

function resultOf(outcome: RestoredMemory['outcome'], memory: Memory | undefined): RestoredMemory {
  return { outcome, memory: memory ? toMemoryResource(memory, 'basic') : null };
}

/** Null for a deletion. */
function textOf({ id, operation, path, content }: MemoryVersion): Text | null {
  if (operation === 'deleted') return null;
  if (path !== null && typeof content === 'string') return { path, content };
  throw new AppError('memory_version_unavailable', { message: `Version ${id} has been redacted.` });
}

async function idBefore(tx: Tx, { memoryId, change, operation }: MemoryVersion): Promise<string | undefined> {
  if (operation === 'created') return undefined;
  const [before] = await tx.sql<{ id: string }>`
    SELECT id FROM memory_versions WHERE memory_id = ${memoryId} AND change < ${change} ORDER BY change DESC LIMIT 1`;
  if (before) return before.id;
  throw new AppError('memory_version_unavailable', { message: 'Retention has deleted the version before this one.' });
}

async function demandLatest(tx: Tx, memoryId: string, expectedId: string): Promise<void> {
  const [latest] = await tx.sql<{ id: string; contentSha256: string | null }>`
    SELECT id, content_sha256 FROM memory_versions WHERE memory_id = ${memoryId} ORDER BY change DESC LIMIT 1`;
  if (latest?.id === expectedId) return;
  throw new AppError('memory_precondition_failed', {
    details: { current_memory_version_id: latest?.id ?? null, current_content_sha256: latest?.contentSha256 ?? null },
  });
}
