import { Injectable } from '@nestjs/common';
import { AuditLog, Tenants } from '#libs/auth';
import { newId, type MemoryOperation } from '#libs/contract';
import { Clock, Notifier, sha256, type Tx } from '#libs/platform';
import { SearchIndex } from '#libs/search';
import { keyOf, type Signer } from './author.js';
import { readNote } from './front-matter.js';
import type { Memory } from './memories.repository.js';

type Draft = Pick<Memory, 'storeId' | 'path' | 'content'>;

type Version = Pick<Memory, 'id' | 'storeId' | 'path' | 'versionId' | 'updatedAt'> &
  Partial<Pick<Memory, 'content' | 'contentSha256' | 'sizeBytes'>>;

/** What a restore or a revert settles beforehand. `id` is that of a deleted memory which comes back. */
interface Settled {
  id?: string;
  versionId?: string;
  at?: Date;
}

const COUNT_CHANGE: Record<MemoryOperation, number> = { created: 1, modified: 0, deleted: -1 };

/** Makes a change that has been allowed: the head, the index and the version. The caller holds the locks. */
@Injectable()
export class MemoryWriter {
  constructor(
    private readonly index: SearchIndex,
    private readonly tenants: Tenants,
    private readonly audit: AuditLog,
    private readonly notifier: Notifier,
    private readonly clock: Clock,
  ) {}

  async save(
    tx: Tx,
    author: Signer,
    draft: Draft,
    current: Memory | undefined,
    settled: Settled = {},
  ): Promise<Memory> {
    await this.tenants.demandRoom(tx);
    return this.saveOverQuota(tx, author, await tx.masked(draft), current, settled);
  }

  /** For erasure, which a full tenant needs as much as any. */
  async saveOverQuota(
    tx: Tx,
    author: Signer,
    draft: Draft,
    current: Memory | undefined,
    settled: Settled = {},
  ): Promise<Memory> {
    const { attributes, body, keywords } = readNote(draft.content);
    const now = settled.at ?? this.clock.now();
    const memory: Memory = {
      ...draft,
      ...attributes,
      id: current?.id ?? settled.id ?? newId('memory'),
      versionId: settled.versionId ?? newId('memoryVersion'),
      contentSha256: sha256(draft.content),
      sizeBytes: Buffer.byteLength(draft.content),
      createdAt: current?.createdAt ?? now,
      updatedAt: now,
    };
    const { id: subjectId, path, title, tier, tags, branch, expiresAt, updatedAt } = memory;
    const text = [body, ...keywords].join('\n');
    const document = {
      subjectId,
      part: 0,
      path,
      title,
      text,
      memberId: author.memberId,
      tier,
      tags,
      branch,
      expiresAt,
      updatedAt,
    };
    saveHead(tx, memory);
    await this.index.put(tx, memory.storeId, [document]);
    addVersion(tx, author, current ? 'modified' : 'created', memory);
    this.notifier.changed(tx, memory.storeId);
    return memory;
  }

  async remove(tx: Tx, author: Signer, memory: Memory): Promise<void> {
    await this.audit.record(tx, author, 'memory.delete', memory.id, { memory_store_id: memory.storeId });
    await this.erase(tx, author, memory);
  }

  /** For a caller that writes its own audit entry. */
  async erase(tx: Tx, by: Signer, { id, storeId, path }: Memory, settled: Settled = {}): Promise<void> {
    await Promise.all([tx.sql`DELETE FROM memories WHERE id = ${id}`, this.index.remove(tx, storeId, [id])]);
    const { versionId = newId('memoryVersion'), at: updatedAt = this.clock.now() } = settled;
    addVersion(tx, by, 'deleted', { id, storeId, path, versionId, updatedAt });
    this.notifier.changed(tx, storeId);
  }

  /** Frees their paths, so that two can swap. The caller saves or erases each of them before it commits. */
  async vacate(tx: Tx, ids: string[]): Promise<void> {
    await tx.sql`UPDATE memories SET path = id WHERE id = ANY (${ids})`;
  }
}

function saveHead(tx: Tx, memory: Memory): void {
  tx.defer`
    INSERT INTO memories (id, store_id, path, version_id, content_sha256, size_bytes, title, tier, pinned, tags, links,
                          supersedes, files, commit, branch, expires_at, created_at, updated_at)
    VALUES (${memory.id}, ${memory.storeId}, ${memory.path}, ${memory.versionId}, ${memory.contentSha256},
            ${memory.sizeBytes}, ${memory.title}, ${memory.tier}, ${memory.pinned}, ${memory.tags}, ${memory.links},
            ${memory.supersedes}, ${memory.files}, ${memory.commit},
            ${memory.branch}, ${memory.expiresAt}, ${memory.createdAt}, ${memory.updatedAt})
    ON CONFLICT (tenant_id, id) DO UPDATE
       SET path = excluded.path, version_id = excluded.version_id, content_sha256 = excluded.content_sha256,
           size_bytes = excluded.size_bytes, title = excluded.title, tier = excluded.tier, pinned = excluded.pinned,
           tags = excluded.tags, links = excluded.links, branch = excluded.branch, expires_at = excluded.expires_at,
           supersedes = excluded.supersedes, files = excluded.files, commit = excluded.commit,
           updated_at = excluded.updated_at`;
}

/** Comes last, since the store's other writers wait from the moment that it takes its number until commit. */
function addVersion(tx: Tx, author: Signer, operation: MemoryOperation, version: Version): void {
  tx.defer`
    WITH store AS (
      UPDATE memory_stores SET last_change = last_change + 1, memory_count = memory_count + ${COUNT_CHANGE[operation]}
       WHERE id = ${version.storeId} RETURNING last_change)
    INSERT INTO memory_versions (id, store_id, change, memory_id, operation, path, content, content_sha256, size_bytes,
                                 member_id, api_key_id, session_id, created_at)
    VALUES (${version.versionId}, ${version.storeId}, (SELECT last_change FROM store), ${version.id}, ${operation},
            ${version.path}, ${version.content}, ${version.contentSha256}, ${version.sizeBytes}, ${author.memberId},
            ${keyOf(author)}, ${author.sessionId}, ${version.updatedAt})`;
}
