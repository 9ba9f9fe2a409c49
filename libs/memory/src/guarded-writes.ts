import { Injectable } from '@nestjs/common';
import { BatchWrite, LIMITS, type BatchResult, type WrittenMemory } from '#libs/contract';
import { AppError, parse, sha256, type Row, type Tx } from '#libs/platform';
import { SearchIndex } from '#libs/search';
import type { Signer } from './author.js';
import { checkedContent, checkedPath } from './checks.js';
import { Conflicts, type Write } from './conflicts.js';
import { MemoriesRepository, type Memory } from './memories.repository.js';
import { MemoryWriter } from './memory-writer.js';
import { hasConflictMarkers, merge } from './merge.js';
import { pathConflict, preconditionFailed, refuseSecrets } from './refusals.js';
import { toMemoryResource } from './resources.js';

export interface Written {
  outcome: WrittenMemory['outcome'];
  memory: Memory;
}

type BaseVersion = Pick<Row.MemoryVersion, 'path' | 'content' | 'contentSha256'>;

/**
 * Decides what becomes of a write, under the store's lock. A refusal whose text is kept is returned and not thrown,
 * so that it is committed.
 */
@Injectable()
export class GuardedWrites {
  constructor(
    private readonly memories: MemoriesRepository,
    private readonly writer: MemoryWriter,
    private readonly conflicts: Conflicts,
    private readonly index: SearchIndex,
  ) {}

  async apply(tx: Tx, author: Signer, sent: Write, current: Memory | undefined): Promise<Written | AppError> {
    const write = await maskedWrite(tx, sent);
    const content = write.append ? appended(current?.content ?? '', write.content) : write.content;
    // Before the precondition: this may be the repeat of a write whose answer was lost.
    if (current?.path === write.path && current.content === content) return { outcome: 'unchanged', memory: current };
    if (write.expectedSha256 && write.expectedSha256 !== current?.contentSha256) {
      return this.refuse(tx, author, write, content === current?.content, current);
    }
    return this.save(tx, author, write, { path: write.path, content }, current);
  }

  /** For a writer that names the version that it started from. Its move and its text are each merged with the head's. */
  async applyOnBase(
    tx: Tx,
    author: Signer,
    write: Write,
    baseId: string,
    current: Memory | undefined,
  ): Promise<Written | AppError> {
    if (current?.path === write.path && current.content === write.content)
      return { outcome: 'unchanged', memory: current };
    const base = await findBase(tx, write.storeId, baseId, current);
    const guarded = { ...write, expectedSha256: base?.contentSha256 };
    const merged =
      current && typeof base?.content === 'string' ? merge(base.content, current.content, write.content) : undefined;
    if (!current || !merged?.isClean || Buffer.byteLength(merged.text) > LIMITS.memoryBytes) {
      return this.refuse(tx, author, guarded, write.content === current?.content, current);
    }

    const path = base?.path === current.path ? write.path : current.path;
    const isMerged = merged.text !== write.content;
    const result =
      path === current.path && merged.text === current.content
        ? ({ outcome: 'unchanged', memory: current } as const)
        : await this.save(tx, author, guarded, { path, content: merged.text }, current);
    return isMerged && !(result instanceof AppError) ? { ...result, outcome: 'merged' } : result;
  }

  /** Under the store's whole lock. Each write stands or falls alone. */
  applyAll(tx: Tx, author: Signer, storeId: string, writes: unknown[]): Promise<BatchResult[]> {
    return this.index.gather(tx, storeId, async () => {
      const results: BatchResult[] = [];
      for (const write of writes) {
        const result = await this.applyOne(tx, author, storeId, write).catch((error: unknown) => {
          if (!(error instanceof AppError)) throw error;
          return { ...NOTHING, status: 'rejected', error: { code: error.code, message: error.message } } as const;
        });
        results.push(result);
      }
      return results;
    });
  }

  private async applyOne(tx: Tx, author: Signer, storeId: string, sent: unknown): Promise<BatchResult> {
    const request = parse(BatchWrite, sent);
    const { memory_id: id, base_version_id: baseId, expected_content_sha256: expectedSha256 } = request;
    const isNew = !id && !baseId && !expectedSha256;
    let current = id ? await this.memories.lock(tx, storeId, id) : undefined;
    if (request.op === 'delete') return this.delete(tx, author, request, current);

    const { path, content } = await maskedWrite(tx, request);
    current ??= id ? undefined : await this.memories.findByPath(tx, storeId, path);
    demandNoNewMarkers(content, current);
    if (request.refuse_secrets) refuseSecrets(path, content, current);
    const write = { storeId, path, content, expectedSha256 };
    const result = baseId
      ? await this.applyOnBase(tx, author, write, baseId, current)
      : await this.apply(tx, author, write, isNew && current?.content !== content ? undefined : current);
    if (result instanceof AppError) return conflictOf(result, current);
    const { outcome, memory } = result;
    return { ...NOTHING, status: outcome, memory: toMemoryResource(memory, outcome === 'merged' ? 'full' : 'basic') };
  }

  private async delete(tx: Tx, author: Signer, request: BatchWrite, current: Memory | undefined): Promise<BatchResult> {
    if (!current) return { ...NOTHING, status: 'deleted' };
    const { base_version_id: baseId, expected_content_sha256: expected } = request;
    if (baseId ? baseId !== current.versionId : expected !== current.contentSha256) {
      return conflictOf(preconditionFailed(current), current);
    }
    await this.writer.remove(tx, author, current);
    return { ...NOTHING, status: 'deleted' };
  }

  private async refuse(
    tx: Tx,
    author: Signer,
    write: Write,
    isKnownText: boolean,
    current: Memory | undefined,
  ): Promise<AppError> {
    const kept = isKnownText ? undefined : await this.conflicts.keep(tx, author, 'precondition_failed', write, current);
    return preconditionFailed(current, kept);
  }

  private async save(
    tx: Tx,
    author: Signer,
    write: Write,
    next: Pick<Memory, 'path' | 'content'>,
    current: Memory | undefined,
  ): Promise<Written | AppError> {
    const { storeId } = write;
    const other =
      current?.path === next.path
        ? undefined
        : await this.memories.findInTheWay(tx, storeId, next.path, current && [current.id]);
    if (!other) {
      return {
        outcome: current ? 'modified' : 'created',
        memory: await this.writer.save(tx, author, { storeId, ...next }, current),
      };
    }
    const head = current ?? (other.path === next.path ? other : undefined);
    const isNewText = sha256(next.content) !== head?.contentSha256;
    return pathConflict(
      other,
      isNewText ? await this.conflicts.keep(tx, author, 'path_taken', write, head) : undefined,
    );
  }
}

/** Without the strings that the tenant has erased. */
export async function maskedWrite<Sent extends Pick<Write, 'path' | 'content'>>(tx: Tx, sent: Sent): Promise<Sent> {
  const { path, content } = await tx.masked({ path: sent.path, content: sent.content });
  return { ...sent, content, path: path === sent.path ? path : checkedPath(path) };
}

const NOTHING = { memory: null, conflict_id: null, error: null };

function conflictOf({ code, message, details }: AppError, current: Memory | undefined): BatchResult {
  return {
    status: 'conflict',
    memory: current ? toMemoryResource(current, 'basic') : null,
    conflict_id: (details.conflict_id as string | null | undefined) ?? null,
    error: { code, message },
  };
}

/** Only a version of the same memory is a base. */
async function findBase(
  tx: Tx,
  storeId: string,
  id: string,
  current: Memory | undefined,
): Promise<BaseVersion | undefined> {
  if (current?.versionId === id) return current;
  const [base] = await tx.sql<BaseVersion>`
    SELECT path, content, content_sha256 FROM memory_versions
     WHERE id = ${id} AND store_id = ${storeId} AND memory_id = coalesce(${current?.id}, memory_id)`;
  return base;
}

export function demandNoNewMarkers(content: string, current: Memory | undefined): void {
  // A new note may be about markers.
  if (hasConflictMarkers(content, { skipFenced: !current }) && !hasConflictMarkers(current?.content ?? ''))
    throw new AppError('conflict_markers');
}

export function appended(content: string, addition: string): string {
  const lineEnd = content.includes('\r\n') ? '\r\n' : '\n';
  const joint = content && addition && !content.endsWith('\n') ? lineEnd : '';
  return checkedContent(content + joint + addition);
}
