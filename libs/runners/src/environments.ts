import { Injectable } from '@nestjs/common';
import { can, type Actor } from '#libs/auth';
import { newId, type Environment as Resource, type Metadata } from '#libs/contract';
import { AppError, Clock, forbidden, notFound, type Prisma, type Row, type Tx } from '#libs/platform';

export type Environment = Row.Environment & { owner: { email: string } };

export const WITH_OWNER = { owner: { select: { email: true } } };

/** Who may see, use and serve an environment. All of it follows from this: one member's tools stay off another's machine. */
@Injectable()
export class Environments {
  constructor(private readonly clock: Clock) {}

  /** `default` stands for the caller's personal one in their workspace, which is made on first use. */
  async get(tx: Tx, actor: Actor, id: string): Promise<Environment> {
    if (id === 'default') return this.ensureDefault(tx, actor);
    const where = { id, workspaceId: { in: actor.workspaceIds }, ...visibleTo(actor) };
    const environment = await tx.prisma.environment.findFirst({ where, include: WITH_OWNER });
    if (!environment) throw notFound('Environment');
    return environment;
  }

  /** For taking its work, which shows the taker the sessions of everyone who uses it. */
  async getToServe(tx: Tx, actor: Actor, id: string): Promise<Environment> {
    const environment = await this.get(tx, actor, id);
    if (mayServe(actor, environment)) return environment;
    throw forbidden("This is for the environment's owner or, if it is shared, an admin.");
  }

  private async ensureDefault(tx: Tx, actor: Actor): Promise<Environment> {
    const key = { workspaceId: actor.workspaceId, ownerId: actor.memberId, isDefault: true, archivedAt: null };
    const found = await tx.prisma.environment.findFirst({ where: key, include: WITH_OWNER });
    if (found) return found;
    const now = this.clock.now();
    await tx.prisma.environment.createMany({
      data: {
        ...key,
        id: newId('environment'),
        name: 'default',
        metadata: {},
        isShared: false,
        createdAt: now,
        updatedAt: now,
      },
      skipDuplicates: true,
    });
    return this.ensureDefault(tx, actor);
  }
}

export function mayServe(actor: Actor, { ownerId, isShared }: Row.Environment): boolean {
  const isAdmin = actor.grant ? actor.role === 'admin' : can(actor, 'workspace.administer');
  return ownerId === actor.memberId || (isShared && isAdmin);
}

export function visibleTo(actor: Actor): Prisma.EnvironmentWhereInput {
  return can(actor, 'workspace.administer') ? {} : { OR: [{ ownerId: actor.memberId }, { isShared: true }] };
}

/** For a session that is to start there. */
export function demandUsable(environment: Environment, actor: Actor): void {
  if (environment.workspaceId !== actor.workspaceId) throw notFound('Environment');
  if (environment.ownerId !== actor.memberId && !environment.isShared)
    throw forbidden("The environment is another member's, and is not shared.");
  if (environment.archivedAt) throw new AppError('environment_archived');
}

export function toEnvironmentResource(environment: Environment): Resource {
  return {
    id: environment.id,
    type: 'environment',
    name: environment.name,
    description: environment.description,
    config: { type: 'self_hosted' },
    scope: environment.isShared ? 'organization' : 'account',
    is_default: environment.isDefault,
    owner: { id: environment.ownerId, email: environment.owner.email },
    workspace_id: environment.workspaceId,
    metadata: environment.metadata as Metadata,
    created_at: environment.createdAt.toISOString(),
    updated_at: environment.updatedAt.toISOString(),
    archived_at: environment.archivedAt?.toISOString() ?? null,
  };
}
