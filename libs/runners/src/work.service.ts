import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import type { ListWork, Page, UpdateWork } from '#libs/contract';
import { byCreation, Database, notFound, patchMetadata, type Tx } from '#libs/platform';
import { Environments } from './environments.js';
import { WorkItems, type WorkItem } from './work-items.js';

/** An item, as a route names it. */
export interface WorkRef {
  environment: string;
  work: string;
}

@Injectable()
export class WorkService {
  constructor(
    private readonly db: Database,
    private readonly environments: Environments,
    private readonly items: WorkItems,
  ) {}

  /** An item's own token needs no right to the environment, which may be a colleague's. */
  async find(tx: Tx, actor: Actor, { environment, work }: WorkRef): Promise<WorkItem> {
    const environmentId = actor.grant?.work
      ? environment
      : (await this.environments.getToServe(tx, actor, environment)).id;
    const [item] =
      await tx.sql<WorkItem>`SELECT * FROM work_items WHERE id = ${work} AND environment_id = ${environmentId}`;
    if (!item) throw notFound('Work item');
    return item;
  }

  /** A token that a later poll has replaced may have been checked just before that. */
  async lock(tx: Tx, actor: Actor, { id }: WorkItem): Promise<WorkItem> {
    const item = await this.items.lock(tx, id);
    if (!item || (actor.grant?.work && item.tokenId !== actor.apiKeyId)) throw notFound('Work item');
    return item;
  }

  withLocked<Result>(actor: Actor, ref: WorkRef, work: (tx: Tx, item: WorkItem) => Promise<Result>): Promise<Result> {
    return this.db.inTenant(actor.tenantId, async (tx) =>
      work(tx, await this.lock(tx, actor, await this.find(tx, actor, ref))),
    );
  }

  get(actor: Actor, ref: WorkRef): Promise<WorkItem> {
    return this.db.inTenant(actor.tenantId, (tx) => this.find(tx, actor, ref));
  }

  update(actor: Actor, ref: WorkRef, { metadata }: UpdateWork): Promise<WorkItem> {
    return this.withLocked(actor, ref, (tx, item) =>
      this.items.save(tx, { ...item, metadata: patchMetadata(item.metadata, metadata) }),
    );
  }

  list(actor: Actor, environment: string, query: ListWork): Promise<Page<WorkItem>> {
    const { where, args, toPage } = byCreation(query);
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const { id: environmentId } = await this.environments.getToServe(tx, actor, environment);
      return toPage((await tx.prisma.workItem.findMany({ ...args, where: { ...where, environmentId } })) as WorkItem[]);
    });
  }
}
