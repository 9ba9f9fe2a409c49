import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { newId, type MemoryStoreKind, type Metadata } from '#libs/contract';
import { AppError, Clock, forbidden, notFound, type Reader, type Row, type Tx } from '#libs/platform';
import { SearchIndex } from '#libs/search';
import type { Project } from '#libs/workspaces';
import { oneLine } from './one-line.js';

export type MemoryStore = Omit<Row.MemoryStore, 'kind' | 'metadata' | 'lastChange' | 'forgottenThrough'> & {
  kind: MemoryStoreKind;
  metadata: Metadata;
};

type NewStore = Pick<MemoryStore, 'workspaceId' | 'kind' | 'projectId' | 'name' | 'description' | 'metadata'>;

@Injectable()
export class MemoryStores {
  constructor(
    private readonly index: SearchIndex,
    private readonly clock: Clock,
  ) {}

  /** The project's own store, made on first use. It takes no advisory lock. */
  ensureForProject(tx: Tx, project: Pick<Project, 'id' | 'workspaceId' | 'name' | 'remote'>): Promise<MemoryStore> {
    const find = (): Promise<MemoryStore[]> =>
      tx.sql`SELECT * FROM memory_stores WHERE project_id = ${project.id} AND archived_at IS NULL`;
    return this.ensure(tx, find, {
      workspaceId: project.workspaceId,
      kind: 'project',
      projectId: project.id,
      name: oneLine(project.name) || 'project',
      description: `What the team knows about ${oneLine(project.remote ?? project.name)}.`,
      metadata: {},
    });
  }

  /** The store that all of a workspace's projects share, made on first use. It takes no advisory lock. */
  ensureForWorkspace(tx: Tx, workspaceId: string): Promise<MemoryStore> {
    const find = (): Promise<MemoryStore[]> =>
      tx.sql`SELECT * FROM memory_stores WHERE workspace_id = ${workspaceId} AND kind = 'workspace' AND archived_at IS NULL`;
    return this.ensure(tx, find, {
      workspaceId,
      kind: 'workspace',
      projectId: null,
      name: 'shared',
      description: 'What the team knows that holds in every project.',
      metadata: {},
    });
  }

  /** Gives nothing if the store would be a workspace's or project's second. */
  async insert(tx: Tx, store: NewStore): Promise<MemoryStore | undefined> {
    const now = this.clock.now();
    const [created] = await tx.sql<MemoryStore>`
      INSERT INTO memory_stores (id, workspace_id, kind, project_id, name, description, metadata, created_at, updated_at)
      VALUES (${newId('memoryStore')}, ${store.workspaceId}, ${store.kind}, ${store.projectId}, ${store.name},
              ${store.description}, ${JSON.stringify(store.metadata)}, ${now}, ${now})
      ON CONFLICT DO NOTHING
      RETURNING *`;
    if (created) await this.index.createCollection(tx, created.id, created.workspaceId, { isEmbeddable: true });
    return created;
  }

  async find(tx: Tx, actor: Actor, id: string): Promise<MemoryStore | undefined> {
    const [store] = await tx.sql<MemoryStore>`
      SELECT * FROM memory_stores WHERE id = ${id} AND workspace_id = ANY(${actor.workspaceIds})`;
    return store;
  }

  async isInReach(tx: Reader, actor: Actor, id: string): Promise<boolean> {
    const found =
      await tx.sql`SELECT FROM memory_stores WHERE id = ${id} AND workspace_id = ANY(${actor.workspaceIds})`;
    return found.length > 0;
  }

  async get(tx: Tx, actor: Actor, id: string): Promise<MemoryStore> {
    const store = await this.find(tx, actor, id);
    if (!store) throw notFound('Memory store');
    return store;
  }

  /**
   * Until commit the store is neither archived nor deleted by another. `exclusive` also keeps every other writer out,
   * as it must to claim a path: no unique index can tell that `/a` and `/a/b` clash.
   */
  async lock(tx: Tx, actor: Actor, id: string, mode: 'exclusive' | 'shared'): Promise<MemoryStore> {
    if (actor.readOnlyStoreIds?.includes(id)) throw forbidden('The store is attached to this session read-only.');
    const [, store] = await Promise.all([tx.lock('storePaths', id, mode), this.get(tx, actor, id)]);
    return store;
  }

  async idsInUse(tx: Tx, workspaceId: string, projectId?: string): Promise<string[]> {
    const stores = await tx.sql<{ id: string }>`
      SELECT id FROM memory_stores
       WHERE workspace_id = ${workspaceId} AND archived_at IS NULL AND (${projectId}::text IS NULL OR project_id = ${projectId})`;
    return stores.map(({ id }) => id);
  }

  private async ensure(tx: Tx, find: () => Promise<MemoryStore[]>, store: NewStore): Promise<MemoryStore> {
    // An insert that loses a race waits for the winner's commit, so the next look finds that store.
    return (await find())[0] ?? (await this.insert(tx, store)) ?? this.ensure(tx, find, store);
  }
}

export function demandInUse(store: MemoryStore): void {
  if (store.archivedAt) throw new AppError('memory_store_archived');
}
