import { Injectable } from '@nestjs/common';
import { Tenants, type Actor } from '#libs/auth';
import {
  WriteMemory,
  type BatchResult,
  type CreateMemory,
  type ListMemories,
  type Page,
  type UpdateMemory,
} from '#libs/contract';
import { AppError, Database, forbidden, notFound, parse, type Reader, type Tx } from '#libs/platform';
import type { Author } from './author.js';
import { checkedPath } from './checks.js';
import { demandNoNewMarkers, GuardedWrites, maskedWrite, type Written } from './guarded-writes.js';
import { MemoriesRepository, type ListedMemory, type Memory, type MemoryRef } from './memories.repository.js';
import { MemoryWriter } from './memory-writer.js';
import { preconditionFailed, refuseSecrets } from './refusals.js';
import { demandInUse, MemoryStores } from './stores.js';

@Injectable()
export class MemoryService {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
    private readonly memories: MemoriesRepository,
    private readonly writer: MemoryWriter,
    private readonly writes: GuardedWrites,
    private readonly tenants: Tenants,
  ) {}

  read(actor: Actor, ref: MemoryRef): Promise<Memory> {
    return this.db.lookUp(actor.tenantId, (reader) => this.get(reader, actor, ref));
  }

  list(actor: Actor, storeId: string, query: ListMemories): Promise<Page<ListedMemory>> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      await this.stores.get(tx, actor, storeId);
      return this.memories.list(tx, storeId, query);
    });
  }

  /** Never overwrites. */
  async create(author: Author, storeId: string, { path, content }: CreateMemory): Promise<Memory> {
    const { memory } = await this.keepingRefusal(author, async (tx) => {
      await this.lockStore(tx, author, storeId, 'exclusive');
      return this.writes.apply(tx, author, { storeId, path, content }, undefined);
    });
    return memory;
  }

  async update(author: Author, storeId: string, id: string, patch: UpdateMemory): Promise<Memory> {
    demandGuardIfFenced(author, patch.precondition?.content_sha256);
    const { memory } = await this.keepingRefusal(author, async (tx) => {
      const [, current] = await Promise.all([
        this.lockStore(tx, author, storeId, patch.path ? 'exclusive' : 'shared'),
        this.memories.lock(tx, storeId, id),
      ]);
      if (!current) throw notFound('Memory');
      const path = patch.path ?? current.path;
      const content = patch.content ?? current.content;
      const expectedSha256 = patch.precondition?.content_sha256;
      return this.writes.apply(tx, author, { storeId, path, content, expectedSha256 }, current);
    });
    return memory;
  }

  /** Creates the memory at a path, or replaces or adds to the one that is there. */
  async write(author: Author, storeId: string, request: WriteMemory): Promise<Written> {
    const sent = parse(WriteMemory, request);
    if (request.refuse_secrets) refuseSecrets(sent.path, sent.content);
    return this.keepingRefusal(author, async (tx) => {
      await this.lockStore(tx, author, storeId, 'exclusive');
      const { path, content, append, expected_content_sha256: expectedSha256 } = await maskedWrite(tx, sent);
      const current = await this.memories.findByPath(tx, storeId, path);
      if (sent.create_only && current?.content !== content)
        return this.writes.apply(tx, author, { storeId, path, content }, undefined);
      if (!request.base_version_id)
        return this.writes.apply(tx, author, { storeId, path, content, append, expectedSha256 }, current);
      demandNoNewMarkers(content, current);
      return this.writes.applyOnBase(tx, author, { storeId, path, content }, request.base_version_id, current);
    });
  }

  writeAll(author: Author, storeId: string, writes: unknown[]): Promise<BatchResult[]> {
    return this.db.inTenant(author.tenantId, async (tx) => {
      demandInUse(await this.stores.lock(tx, author, storeId, 'exclusive'));
      return this.writes.applyAll(tx, author, storeId, writes);
    });
  }

  /** Gives the memory as it was. Its versions stay. */
  delete(author: Author, ref: MemoryRef, expectedSha256?: string | null): Promise<Memory> {
    demandGuardIfFenced(author, expectedSha256);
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

  private async get(tx: Reader, actor: Actor, ref: MemoryRef): Promise<Memory> {
    const finding =
      'id' in ref
        ? this.memories.findById(tx, ref.id)
        : this.memories.findByPath(tx, ref.storeId, checkedPath(ref.path));
    const storeId = ref.storeId ?? (await finding)?.storeId;
    const [memory, isInReach] = await Promise.all([finding, storeId && this.stores.isInReach(tx, actor, storeId)]);
    if (!memory || memory.storeId !== storeId || !isInReach) throw notFound('Memory');
    return memory;
  }

  private async lockStore(tx: Tx, actor: Actor, storeId: string, mode: 'exclusive' | 'shared'): Promise<void> {
    // The mask and the room are asked for now, to share the lock's round trip.
    const [store] = await Promise.all([
      this.stores.lock(tx, actor, storeId, mode),
      tx.mask(),
      this.tenants.foreseeRoom(tx),
    ]);
    demandInUse(store);
  }

  /** A refusal is returned by `work` and thrown only here, after the commit that keeps its text. */
  private async keepingRefusal(actor: Actor, work: (tx: Tx) => Promise<Written | AppError>): Promise<Written> {
    const result = await this.db.inTenant(actor.tenantId, work);
    if (result instanceof AppError) throw result;
    return result;
  }
}

/** A runner that has lost its item may hold old copies, which must not replace what has been written since. */
function demandGuardIfFenced({ grant }: Author, guard: string | null | undefined): void {
  if (grant?.work?.stage === 'fenced' && !guard)
    throw forbidden('This work item has ended, so a write needs a precondition.');
}
