import { Injectable } from '@nestjs/common';
import { AuditLog, Members, WorkspaceMembers, type Principal } from '#libs/auth';
import { newId } from '#libs/contract';
import { AppError, Clock, type Row, type Tx } from '#libs/platform';

export type Workspace = Row.Workspace;

@Injectable()
export class Workspaces {
  constructor(
    private readonly members: Members,
    private readonly places: WorkspaceMembers,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  createDefault(tx: Tx): Promise<Workspace> {
    return this.insert(tx, 'default', true);
  }

  /** Its creator joins it, since not even an admin sees into a workspace from outside. */
  async create(tx: Tx, creator: Principal, name: string): Promise<Workspace> {
    if (await tx.prisma.workspace.count({ where: { name } })) {
      throw new AppError('name_taken', { message: `There is a workspace ${name} already.` });
    }
    const workspace = await this.insert(tx, name, false);
    await this.audit.record(tx, creator, 'workspace.create', workspace.id, { name });
    await this.places.add(tx, creator, await this.members.get(tx, creator.memberId), [workspace.id]);
    return workspace;
  }

  getDefault(tx: Tx): Promise<Workspace> {
    return tx.prisma.workspace.findFirstOrThrow({ where: { isDefault: true } });
  }

  /** These, or else all of the tenant's. */
  list(tx: Tx, ids: string[] | undefined): Promise<Workspace[]> {
    return tx.prisma.workspace.findMany({ where: { id: { in: ids } }, orderBy: { createdAt: 'asc' } });
  }

  private insert(tx: Tx, name: string, isDefault: boolean): Promise<Workspace> {
    const data = { tenantId: tx.tenantId, id: newId('workspace'), name, isDefault, createdAt: this.clock.now() };
    return tx.prisma.workspace.create({ data });
  }
}
