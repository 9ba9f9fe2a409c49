import { Injectable } from '@nestjs/common';
import { AuditLog, demand, type Actor } from '#libs/auth';
import type { CreateMemoryStore, ListMemoryStores, Page, UpdateMemoryStore } from '#libs/contract';
import { byCreation, Clock, Database, patchMetadata, type Prisma, type Row, type Tx } from '#libs/platform';
import { SearchIndex } from '#libs/search';
import { demandInUse, MemoryStores, type MemoryStore } from './stores.js';

@Injectable()
export class StoreService {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
    private readonly index: SearchIndex,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  create(actor: Actor, { name, description, metadata }: CreateMemoryStore): Promise<MemoryStore> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const store = await this.stores.insert(tx, {
        workspaceId: actor.workspaceId,
        kind: 'custom',
        projectId: null,
        name,
        description: description ?? '',
        metadata: metadata ?? {},
      });
      if (!store) throw new Error('A new store clashed with an existing one.');
      return store;
    });
  }

  get(actor: Actor, id: string): Promise<MemoryStore> {
    return this.db.inTenant(actor.tenantId, (tx) => this.stores.get(tx, actor, id));
  }

  list(actor: Actor, query: ListMemoryStores): Promise<Page<MemoryStore>> {
    const { where, args, toPage } = byCreation(query);
    const filters = { workspaceId: actor.workspaceId, archivedAt: query.include_archived ? undefined : null };
    return this.db.inTenant(actor.tenantId, async (tx) =>
      toPage((await tx.prisma.memoryStore.findMany({ ...args, where: { ...where, ...filters } })).map(toStore)),
    );
  }

  update(actor: Actor, id: string, patch: UpdateMemoryStore): Promise<MemoryStore> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const store = await this.stores.lock(tx, actor, id, 'exclusive');
      demandInUse(store);
      return save(tx, id, {
        name: patch.name ?? undefined,
        description: patch.description ?? undefined,
        metadata: patchMetadata(store.metadata, patch.metadata),
        updatedAt: this.clock.now(),
      });
    });
  }

  archive(actor: Actor, id: string): Promise<MemoryStore> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const store = await this.lockToRetire(tx, actor, id);
      if (store.archivedAt) return store;
      const now = this.clock.now();
      const archived = await save(tx, id, { archivedAt: now, updatedAt: now });
      await this.replace(tx, store);
      await this.audit.record(tx, actor, 'memory_store.archive', id);
      return archived;
    });
  }

  delete(actor: Actor, id: string): Promise<void> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const store = await this.lockToRetire(tx, actor, id);
      await this.index.deleteCollection(tx, id);
      await tx.prisma.memoryStore.deleteMany({ where: { id } });
      await this.replace(tx, store);
      await this.audit.record(tx, actor, 'memory_store.delete', id, { memory_count: store.memoryCount });
    });
  }

  /** Everyone's briefings come from a workspace's and a project's own store, so no one member may take those away. */
  private async lockToRetire(tx: Tx, actor: Actor, id: string): Promise<MemoryStore> {
    const store = await this.stores.lock(tx, actor, id, 'exclusive');
    if (store.kind !== 'custom') demand(actor, 'memory.administer');
    return store;
  }

  /** At once, so that a workspace or project is never seen without a store. */
  private async replace(tx: Tx, retired: MemoryStore): Promise<void> {
    if (retired.kind !== 'custom') await this.stores.insert(tx, retired);
  }
}

const toStore = (row: Row.MemoryStore): MemoryStore => row as MemoryStore & Row.MemoryStore;

async function save(tx: Tx, id: string, data: Prisma.MemoryStoreUpdateInput): Promise<MemoryStore> {
  return toStore(await tx.prisma.memoryStore.update({ where: { tenantId_id: { tenantId: tx.tenantId, id } }, data }));
}
