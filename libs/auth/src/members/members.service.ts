import { Injectable } from '@nestjs/common';
import type { CreateServiceAccount, ListMembers, Member as MemberResource, Page, Role } from '#libs/contract';
import { byCreation, Database, mapPage, notFound, type Tx } from '#libs/platform';
import { can } from '../access/permissions.js';
import type { Principal } from '../access/principal.js';
import { BUILT_IN_IDS, demandActive, SERVICE_DOMAIN, type Member } from './member.js';
import { Members } from './members.js';
import { TeamChanges } from './team-changes.js';
import { WorkspaceMembers } from './workspace-members.js';

@Injectable()
export class MembersService {
  constructor(
    private readonly db: Database,
    private readonly changes: TeamChanges,
    private readonly members: Members,
    private readonly workspaces: WorkspaceMembers,
  ) {}

  list(caller: Principal, query: ListMembers, workspace?: string): Promise<Page<MemberResource>> {
    return this.db.inTenant(caller.tenantId, async (tx) => {
      const [workspaceId] = workspace === undefined ? [] : await this.workspaces.idsOf(tx, [workspace]);
      if (workspaceId && !knowsOf(caller, workspaceId)) throw notFound('Workspace');
      const paged = byCreation({ ...query, order: 'asc' });
      const rows = await tx.prisma.member.findMany({
        where: {
          id: { notIn: Object.values(BUILT_IN_IDS) },
          deactivatedAt: query.include_deactivated ? undefined : null,
          workspaces: workspaceId ? { some: { workspaceId } } : undefined,
          ...paged.where,
        },
        ...paged.args,
      });
      const members = rows as Member[];
      return mapPage(paged.toPage(members), await this.presenter(tx, caller, members));
    });
  }

  get(caller: Principal, name: string): Promise<MemberResource> {
    return this.db.inTenant(caller.tenantId, async (tx) => this.present(tx, caller, await this.members.get(tx, name)));
  }

  createServiceAccount(caller: Principal, { name, role, workspaces }: CreateServiceAccount): Promise<MemberResource> {
    return this.changes.make(caller, async (tx) => {
      const fields = { kind: 'service', email: name + SERVICE_DOMAIN, name, grantedRole: role } as const;
      const account = await this.members.add(tx, caller, fields);
      await this.workspaces.add(tx, caller, account, await this.workspaces.idsOf(tx, workspaces));
      return this.present(tx, caller, account);
    });
  }

  setRole(caller: Principal, name: string, role: Role | null): Promise<MemberResource> {
    return this.change(caller, name, (tx, member) => this.members.setRoles(tx, caller, member, { grantedRole: role }));
  }

  reactivate(caller: Principal, name: string): Promise<MemberResource> {
    return this.change(caller, name, (tx, member) => this.members.reactivate(tx, caller, member));
  }

  addToWorkspace(caller: Principal, workspace: string, name: string): Promise<MemberResource> {
    return this.change(caller, name, async (tx, member) => {
      demandActive(member);
      await this.workspaces.add(tx, caller, member, await this.workspaces.idsOf(tx, [workspace]));
      return member;
    });
  }

  removeFromWorkspace(caller: Principal, workspace: string, name: string): Promise<MemberResource> {
    return this.change(caller, name, async (tx, member) => {
      for (const id of await this.workspaces.idsOf(tx, [workspace]))
        await this.workspaces.remove(tx, caller, member, id);
      return member;
    });
  }

  /** Runs `work` on a member under the lock, and answers with what it leaves. */
  change(caller: Principal, name: string, work: (tx: Tx, member: Member) => Promise<Member>): Promise<MemberResource> {
    return this.changes.make(caller, async (tx) => {
      return this.present(tx, caller, await work(tx, await this.members.get(tx, name)));
    });
  }

  private async present(tx: Tx, caller: Principal, member: Member): Promise<MemberResource> {
    return (await this.presenter(tx, caller, [member]))(member);
  }

  private async presenter(tx: Tx, caller: Principal, members: Member[]): Promise<(member: Member) => MemberResource> {
    const places = await tx.prisma.workspaceMember.findMany({
      where: { memberId: { in: members.map(({ id }) => id) } },
    });
    const known = places.filter(({ workspaceId }) => knowsOf(caller, workspaceId));
    const nameAll = await this.workspaces.namer(tx);
    return (member) => ({
      id: member.id,
      type: 'member',
      kind: member.kind,
      email: member.email,
      name: member.name,
      status: member.deactivatedAt ? 'deactivated' : member.role ? 'active' : 'no_role',
      role: member.role,
      granted_role: member.grantedRole,
      rule_role: member.ruleRole,
      workspaces: nameAll(known.filter(({ memberId }) => memberId === member.id).map(({ workspaceId }) => workspaceId)),
      last_sign_in_at: member.lastSignInAt?.toISOString() ?? null,
      deactivated_at: member.deactivatedAt?.toISOString() ?? null,
      created_at: member.createdAt.toISOString(),
    });
  }
}

function knowsOf(caller: Principal, workspaceId: string): boolean {
  return can(caller, 'tenant.administer') || caller.workspaceIds.includes(workspaceId);
}
