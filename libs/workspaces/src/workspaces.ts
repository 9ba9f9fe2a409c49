import { Injectable } from '@nestjs/common';
import { AuditLog, Members, WorkspaceMembers, type Principal } from '#libs/auth';
import { newId, SCHEMA_VERSION, type CreateWorkspace, type UpdateWorkspace } from '#libs/contract';
import { AppError, Clock, invalid, notFound, Outbox, type Prisma, type Row, type Tx } from '#libs/platform';
import { normalizeTypedRemote } from '#libs/redaction';
import { Revisions } from './revisions/revisions.js';

export type Workspace = Row.Workspace;

/** Changes are made under `Members.lock`, since each one changes where someone's work goes. */
@Injectable()
export class Workspaces {
  constructor(
    private readonly members: Members,
    private readonly places: WorkspaceMembers,
    private readonly revisions: Revisions,
    private readonly audit: AuditLog,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  createDefault(tx: Tx): Promise<Workspace> {
    return this.insert(tx, { name: 'default', isDefault: true, remotes: [] }, null);
  }

  /** Its creator joins it, since not even an admin sees into a workspace from outside. */
  async create(tx: Tx, creator: Principal, request: CreateWorkspace): Promise<Workspace> {
    const fields = { name: request.name, remotes: patternsOf(request.remotes ?? []) };
    await this.demandFree(tx, fields);
    const workspace = await this.insert(tx, { ...fields, isDefault: false }, creator.memberId);
    await this.audit.record(tx, creator, 'workspace.create', workspace.id, fields);
    await this.places.add(tx, creator, await this.members.get(tx, creator.memberId), [workspace.id]);
    return workspace;
  }

  async update(tx: Tx, by: Principal, current: Workspace, request: UpdateWorkspace): Promise<Workspace> {
    if (current.removedAt) throw new AppError('workspace_removed');
    const fields = { name: request.name ?? current.name, remotes: patternsOf(request.remotes ?? current.remotes) };
    const isDefault = request.is_default ?? current.isDefault;
    await this.demandFree(tx, { ...fields, id: current.id });
    if (fields.name === 'default' && current.name !== 'default' && !isDefault) throw reservedName();
    if (isDefault) await tx.prisma.workspace.updateMany({ where: { isDefault }, data: { isDefault: false } });
    await this.audit.record(tx, by, 'workspace.update', current.id, { ...fields, is_default: isDefault });
    return this.save(tx, current, { ...fields, isDefault });
  }

  /** It takes no new session. All that it holds stays, and its name and patterns are free for another. */
  async remove(tx: Tx, by: Principal, current: Workspace): Promise<Workspace> {
    if (current.removedAt) return current;
    if (current.isDefault) throw new AppError('workspace_is_default');
    await this.revisions.lock(tx, current.id);
    await this.audit.record(tx, by, 'workspace.remove', current.id, { name: current.name });
    return this.save(tx, current, { removedAt: this.clock.now() });
  }

  async restore(tx: Tx, by: Principal, current: Workspace): Promise<Workspace> {
    if (!current.removedAt) throw new AppError('workspace_in_use');
    await this.demandFree(tx, current);
    await this.audit.record(tx, by, 'workspace.restore', current.id, { name: current.name });
    return this.save(tx, current, { removedAt: null });
  }

  /** All access ends at once, and a job then deletes what it holds. */
  async purge(tx: Tx, by: Principal, current: Workspace): Promise<void> {
    if (!current.removedAt) throw new AppError('workspace_in_use');
    await tx.prisma.workspaceMember.deleteMany({ where: { workspaceId: current.id } });
    await this.save(tx, current, { purgedAt: this.clock.now() });
    await this.outbox.schedule(tx, 'workspace.purge', current.id, this.clock.now());
    await this.audit.record(tx, by, 'workspace.purge', current.id, { name: current.name });
  }

  /** By id, by name, or as `default`. A name finds a removed workspace only if no other has it. */
  async get(tx: Tx, name: string): Promise<Workspace> {
    const workspace = await tx.prisma.workspace.findFirst({
      where: { purgedAt: null, ...(name === 'default' ? { isDefault: true } : { OR: [{ id: name }, { name }] }) },
      orderBy: { removedAt: { sort: 'desc', nulls: 'first' } },
    });
    if (!workspace) throw notFound('Workspace');
    return workspace;
  }

  /** These, or else all of the tenant's. */
  list(tx: Tx, { ids, includeRemoved }: { ids?: string[]; includeRemoved: boolean }): Promise<Workspace[]> {
    const where = { id: { in: ids }, purgedAt: null, removedAt: includeRemoved ? undefined : null };
    return tx.prisma.workspace.findMany({ where, orderBy: { createdAt: 'asc' } });
  }

  private async demandFree(
    tx: Tx,
    { id, name, remotes }: Pick<Workspace, 'name' | 'remotes'> & { id?: string },
  ): Promise<void> {
    if (name === 'default' && !id) throw reservedName();
    const others = (await this.list(tx, { includeRemoved: false })).filter((other) => other.id !== id);
    if (others.some((other) => other.name === name)) {
      throw new AppError('name_taken', { message: `There is a workspace ${name} already.` });
    }
    for (const other of others) {
      const shared = remotes.find((pattern) => other.remotes.includes(pattern));
      if (shared)
        throw new AppError('name_taken', { message: `The workspace ${other.name} has the pattern ${shared} already.` });
    }
  }

  private async insert(
    tx: Tx,
    fields: Pick<Workspace, 'name' | 'isDefault' | 'remotes'>,
    creatorId: string | null,
  ): Promise<Workspace> {
    const data = { ...fields, tenantId: tx.tenantId, id: newId('workspace'), createdAt: this.clock.now() };
    const workspace = await tx.prisma.workspace.create({ data });
    await this.revisions.activate(tx, workspace.id, { schema_version: SCHEMA_VERSION }, creatorId);
    return workspace;
  }

  private save(tx: Tx, { tenantId, id }: Workspace, data: Prisma.WorkspaceUpdateInput): Promise<Workspace> {
    return tx.prisma.workspace.update({ where: { tenantId_id: { tenantId, id } }, data });
  }
}

const patternsOf = (typed: string[]): string[] => [...new Set(typed.map(normalizeTypedRemote))];

const reservedName = (): Error =>
  invalid([{ path: ['name'], message: 'default always stands for the default workspace' }]);
