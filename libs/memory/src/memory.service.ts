import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import {
  WriteMemory,
  type CreateMemory,
  type ListMemories,
  type Page,
  type UpdateMemory,
  type WrittenMemory,
} from '#libs/contract';
import { AppError, Database, notFound, parse, sha256, type Tx } from '#libs/platform';
import type { Author } from './author.js';
import { checkedContent, checkedPath } from './checks.js';
import { Conflicts, type Write } from './conflicts.js';
import { MemoriesRepository, type ListedMemory, type Memory } from './memories.repository.js';
import { MemoryWriter } from './memory-writer.js';
import { pathConflict, preconditionFailed, refuseSecrets } from './refusals.js';
import { demandInUse, MemoryStores } from './stores.js';

/** A memory by its path, or by its id in any store that the caller can see, or only in the one named. */
export type MemoryRef = { storeId: string; path: string } | { storeId?: string; id: string };

export interface Written {
  outcome: WrittenMemory['outcome'];
  memory: Memory;
}

@Injectable()
export class MemoryService {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
    private readonly memories: MemoriesRepository,
    private readonly writer: MemoryWriter,
    private readonly conflicts: Conflicts,
  ) {}

  read(actor: Actor, ref: MemoryRef): Promise<Memory> {
    return this.db.inTenant(actor.tenantId, (tx) => this.get(tx, actor, ref));
  }

  list(actor: Actor, storeId: string, query: ListMemories): Promise<Page<ListedMemory>> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      await this.stores.get(tx, actor, storeId);
      return this.memories.list(tx, storeId, query);
    });
  }

  /** Never overwrites. */
  async create(author: Author, storeId: string, { path, content }: CreateMemory): Promise<Memory> {
    const { memory } = await this.inStore(author, storeId, 'exclusive', (tx) =>
      this.apply(tx, author, { storeId, path, content }, undefined),
    );
    return memory;
  }

  async update(author: Author, storeId: string, id: string, patch: UpdateMemory): Promise<Memory> {
    const { memory } = await this.inStore(author, storeId, patch.path ? 'exclusive' : 'shared', async (tx) => {
      const current = await this.memories.lock(tx, storeId, id);
      if (!current) throw notFound('Memory');
      const path = patch.path ?? current.path;
      const content = patch.content ?? current.content;
      const expectedSha256 = patch.precondition?.content_sha256;
      return this.apply(tx, author, { storeId, path, content, expectedSha256 }, current);
    });
    return memory;
  }

  /** Creates the memory at a path, or replaces or adds to the one that is there. */
  async write(author: Author, storeId: string, request: WriteMemory): Promise<Written> {
    const { path, content, append, expected_content_sha256: expectedSha256 } = parse(WriteMemory, request);
    if (request.refuse_secrets) refuseSecrets(path, content);
    return this.inStore(author, storeId, 'exclusive', async (tx) => {
      const current = await this.memories.findByPath(tx, storeId, path);
      return this.apply(tx, author, { storeId, path, content, append, expectedSha256 }, current);
    });
  }

  /** Gives the memory as it was. Its versions stay. */
  delete(author: Author, ref: MemoryRef, expectedSha256?: string | null): Promise<Memory> {
    return this.db.inTenant(author.tenantId, async (tx) => {
      const storeId = ref.storeId ?? (await this.get(tx, author, ref)).storeId;
      await this.stores.lock(tx, author, storeId, 'shared');
      const id = 'id' in ref ? ref.id : (await this.get(tx, author, ref)).id;
      const memory = await this.memories.lock(tx, storeId, id);
      if (!memory) throw notFound('Memory');
      if (expectedSha256 && expectedSha256 !== memory.contentSha256) throw preconditionFailed(memory);
      await this.writer.remove(tx, author, memory);
      return memory;
    });
  }

  private async get(tx: Tx, actor: Actor, ref: MemoryRef): Promise<Memory> {
    const memory =
      'id' in ref
        ? await this.memories.findById(tx, ref.id)
        : await this.memories.findByPath(tx, ref.storeId, checkedPath(ref.path));
    const inStore = memory && (ref.storeId ?? memory.storeId) === memory.storeId;
    if (!inStore || !(await this.stores.find(tx, actor, memory.storeId))) throw notFound('Memory');
    return memory;
  }

  /** A refusal is returned by `work` and thrown only here, after the commit that keeps its text. */
  private async inStore(
    actor: Actor,
    storeId: string,
    mode: 'exclusive' | 'shared',
    work: (tx: Tx) => Promise<Written | AppError>,
  ): Promise<Written> {
    const result = await this.db.inTenant(actor.tenantId, async (tx) => {
      demandInUse(await this.stores.lock(tx, actor, storeId, mode));
      return work(tx);
    });
    if (result instanceof AppError) throw result;
    return result;
  }

  private async apply(tx: Tx, author: Author, write: Write, current: Memory | undefined): Promise<Written | AppError> {
    const { storeId, path, expectedSha256 } = write;
    const content = write.append ? appended(current?.content ?? '', write.content) : write.content;
    // Before the precondition: this may be the repeat of a write whose answer was lost.
    if (current?.path === path && current.content === content) return { outcome: 'unchanged', memory: current };

    if (expectedSha256 && expectedSha256 !== current?.contentSha256) {
      const isNewText = content !== current?.content;
      const kept = isNewText ? await this.conflicts.keep(tx, author, 'precondition_failed', write, current) : undefined;
      return preconditionFailed(current, kept);
    }

    const other = current?.path === path ? undefined : await this.memories.findInTheWay(tx, storeId, path, current?.id);
    if (other) {
      const head = current ?? (other.path === path ? other : undefined);
      const isNewText = sha256(content) !== head?.contentSha256;
      return pathConflict(
        other,
        isNewText ? await this.conflicts.keep(tx, author, 'path_taken', write, head) : undefined,
      );
    }

    const memory = await this.writer.save(tx, author, { storeId, path, content }, current);
    return { outcome: current ? 'modified' : 'created', memory };
  }
}

function appended(content: string, addition: string): string {
  const lineEnd = content.includes('\r\n') ? '\r\n' : '\n';
  const joint = content && addition && !content.endsWith('\n') ? lineEnd : '';
  return checkedContent(content + joint + addition);
}
