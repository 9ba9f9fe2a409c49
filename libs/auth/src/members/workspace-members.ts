import { Injectable } from '@nestjs/common';
import type { WorkspaceRef } from '#libs/contract';
import { notFound, type Tx } from '#libs/platform';
import { AuditLog, type Doer } from '../audit/audit-log.js';
import type { Member } from './member.js';
import { Members } from './members.js';

/** Who is in which workspace. Changes are made under `Members.lock`. */
@Injectable()
export class WorkspaceMembers {
  constructor(
    private readonly members: Members,
    private readonly audit: AuditLog,
  ) {}

  /** The ids of workspaces named by id or name, anywhere in the tenant. */
  async idsOf(tx: Tx, names: string[]): Promise<string[]> {
    const all = await tx.prisma.workspace.findMany({
      where: { purgedAt: null },
      orderBy: { removedAt: { sort: 'desc', nulls: 'first' } },
    });
    const ids = names.map((name) => {
      const found = all.find((one) => (name === 'default' ? one.isDefault : one.id === name || one.name === name));
      if (!found) throw notFound('Workspace');
      return found.id;
    });
    return [...new Set(ids)];
  }

  /** Gives a way to name workspaces by their ids, which leaves out any that is gone. */
  async namer(tx: Tx): Promise<(ids: string[]) => WorkspaceRef[]> {
    const all = await tx.prisma.workspace.findMany({
      where: { removedAt: null },
      select: { id: true, name: true },
      orderBy: { createdAt: 'asc' },
    });
    return (ids) => all.filter(({ id }) => ids.includes(id));
  }

  /** For good: it outlasts any group rule that gave the same. */
  async add(tx: Tx, by: Doer, member: Member, workspaceIds: string[]): Promise<void> {
    await this.insert(tx, by, member, workspaceIds, false);
    await tx.prisma.workspaceMember.updateMany({
      where: { memberId: member.id, workspaceId: { in: workspaceIds }, byRule: true },
      data: { byRule: false },
    });
  }

  async remove(tx: Tx, by: Doer, member: Member, workspaceId: string): Promise<void> {
    const { count } = await tx.prisma.workspaceMember.deleteMany({ where: { memberId: member.id, workspaceId } });
    if (count === 0) return;
    await this.audit.record(tx, by, 'workspace.remove_member', member.id, detailsOf(member, workspaceId));
    await this.members.noteLoss(tx, member);
  }

  /** Makes these the workspaces that the member has through group rules. */
  async setByRule(tx: Tx, member: Member, workspaceIds: string[]): Promise<void> {
    const lost = await tx.prisma.workspaceMember.findMany({
      where: { memberId: member.id, byRule: true, workspaceId: { notIn: workspaceIds } },
    });
    for (const { workspaceId } of lost) await this.remove(tx, 'provider', member, workspaceId);
    await this.insert(tx, 'provider', member, workspaceIds, true);
  }

  private async insert(tx: Tx, by: Doer, member: Member, workspaceIds: string[], byRule: boolean): Promise<void> {
    const added = await tx.sql<{ workspaceId: string }>`
      INSERT INTO workspace_members (member_id, workspace_id, by_rule)
      SELECT ${member.id}, id, ${byRule} FROM workspaces WHERE id = ANY (${workspaceIds}) AND purged_at IS NULL
      ON CONFLICT DO NOTHING RETURNING workspace_id`;
    for (const { workspaceId } of added) {
      await this.audit.record(tx, by, 'workspace.add_member', member.id, detailsOf(member, workspaceId));
    }
  }
}

function detailsOf({ email }: Member, workspaceId: string) {
  return { email, workspace_id: workspaceId };
}
