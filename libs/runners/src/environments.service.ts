import { Injectable } from '@nestjs/common';
import { AuditLog, Credentials, demand, KeysService, type Actor } from '#libs/auth';
import {
  newId,
  type CreatedKey,
  type CreateEnvironment,
  type CreateEnvironmentKey,
  type ListEnvironments,
  type Metadata,
  type Page,
  type UpdateEnvironment,
} from '#libs/contract';
import { AppError, byCreation, Clock, Database, invalid, patchMetadata, type Prisma, type Tx } from '#libs/platform';
import { Environments, visibleTo, WITH_OWNER, type Environment } from './environments.js';
import { WorkItems } from './work-items.js';

@Injectable()
export class EnvironmentsService {
  constructor(
    private readonly db: Database,
    private readonly environments: Environments,
    private readonly items: WorkItems,
    private readonly keys: KeysService,
    private readonly credentials: Credentials,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  create(actor: Actor, { name, description, metadata, scope }: CreateEnvironment): Promise<Environment> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const now = this.clock.now();
      const owned = {
        tenantId: tx.tenantId,
        workspaceId: actor.workspaceId,
        ownerId: actor.memberId,
        isDefault: false,
        isShared: false,
      };
      const created = await tx.prisma.environment.create({
        data: {
          ...owned,
          id: newId('environment'),
          name,
          description,
          metadata: metadata ?? {},
          createdAt: now,
          updatedAt: now,
        },
        include: WITH_OWNER,
      });
      return scope ? this.share(tx, actor, created, scope === 'organization') : created;
    });
  }

  get(actor: Actor, id: string): Promise<Environment> {
    return this.db.inTenant(actor.tenantId, (tx) => this.environments.get(tx, actor, id));
  }

  list(actor: Actor, query: ListEnvironments): Promise<Page<Environment>> {
    const { where, args, toPage } = byCreation(query);
    const filters = { workspaceId: actor.workspaceId, archivedAt: query.include_archived ? undefined : null };
    return this.db.inTenant(actor.tenantId, async (tx) =>
      toPage(
        await tx.prisma.environment.findMany({
          ...args,
          where: { ...where, ...filters, ...visibleTo(actor) },
          include: WITH_OWNER,
        }),
      ),
    );
  }

  update(actor: Actor, id: string, { name, description, metadata, scope }: UpdateEnvironment): Promise<Environment> {
    return this.change(actor, id, async (tx, current) => {
      if (current.archivedAt) throw new AppError('environment_archived');
      const patched = patchMetadata(current.metadata as Metadata, metadata);
      const updated = await this.save(tx, current, { name: name ?? undefined, description, metadata: patched });
      return scope ? this.share(tx, actor, updated, scope === 'organization') : updated;
    });
  }

  /** The runtimes that it has go on. */
  archive(actor: Actor, id: string): Promise<Environment> {
    return this.change(actor, id, (tx, current) =>
      this.save(tx, current, { archivedAt: current.archivedAt ?? this.clock.now() }),
    );
  }

  delete(actor: Actor, id: string): Promise<Environment> {
    return this.change(actor, id, async (tx, current) => {
      if (await this.items.isAnyNeeded(tx, current.id)) throw new AppError('environment_in_use');
      const keys = { kind: 'environment', runnerGrant: { path: ['environmentId'], equals: current.id } };
      await this.credentials.revoke(tx, actor, keys, 'its environment was deleted');
      await tx.prisma.environment.deleteMany({ where: { id: current.id } });
      await this.audit.record(tx, actor, 'environment.delete', current.id, { owner: current.owner.email });
      return current;
    });
  }

  createKey(actor: Actor, id: string, request: CreateEnvironmentKey): Promise<CreatedKey> {
    return this.keys.createForRunner(actor, request, (tx) => this.environments.getToServe(tx, actor, id));
  }

  /** For its owner or an admin, with its row locked against sessions that are queueing work. */
  private change(
    actor: Actor,
    name: string,
    work: (tx: Tx, current: Environment) => Promise<Environment>,
  ): Promise<Environment> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const { id, ownerId } = await this.environments.get(tx, actor, name);
      if (ownerId !== actor.memberId) demand(actor, 'workspace.administer');
      await tx.sql`SELECT FROM environments WHERE id = ${id} FOR NO KEY UPDATE`;
      return work(tx, await this.environments.get(tx, actor, id));
    });
  }

  private async share(tx: Tx, actor: Actor, current: Environment, isShared: boolean): Promise<Environment> {
    if (current.isShared === isShared) return current;
    if (current.isDefault)
      throw invalid([{ path: ['scope'], message: 'a personal default environment cannot be shared' }]);
    if (isShared) demand(actor, 'workspace.administer');
    else await this.items.stopForOthersThan(tx, current.id, current.ownerId);
    const action = isShared ? 'environment.share' : 'environment.unshare';
    await this.audit.record(tx, actor, action, current.id, { owner: current.owner.email });
    return this.save(tx, current, { isShared });
  }

  private save(tx: Tx, { tenantId, id }: Environment, data: Prisma.EnvironmentUpdateInput): Promise<Environment> {
    return tx.prisma.environment.update({
      where: { tenantId_id: { tenantId, id } },
      data: { ...data, updatedAt: this.clock.now() },
      include: WITH_OWNER,
    });
  }
}
