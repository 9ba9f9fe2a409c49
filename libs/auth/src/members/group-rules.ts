import { Injectable } from '@nestjs/common';
import { newId, type CreateGroupRule, type GroupRule, type Page, type PageQuery, type Role } from '#libs/contract';
import { byCreation, Clock, mapPage, notFound, type Row, type Tx } from '#libs/platform';
import { AuditLog, type Doer } from '../audit/audit-log.js';
import { WorkspaceMembers } from './workspace-members.js';

/** What rules can match in a person: each of their groups, and the domain of their verified email. */
export function traitsOf(groups: string[], verifiedEmail: string | undefined): string[] {
  const domains = verifiedEmail?.split('@').slice(1) ?? [];
  return [...groups.map((group) => `group:${group}`), ...domains.map((domain) => `domain:${domain}`)];
}

@Injectable()
export class GroupRules {
  constructor(
    private readonly workspaces: WorkspaceMembers,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  async create(tx: Tx, by: Doer, { group, email_domain, role, workspaces }: CreateGroupRule): Promise<GroupRule> {
    const row = await tx.prisma.groupRule.create({
      data: {
        tenantId: tx.tenantId,
        id: newId('groupRule'),
        trait: group === undefined ? `domain:${email_domain}` : `group:${group}`,
        role,
        workspaceIds: await this.workspaces.idsOf(tx, workspaces),
        createdAt: this.clock.now(),
      },
    });
    await this.audit.record(tx, by, 'group_rule.create', row.id, detailsOf(row));
    return (await this.presenter(tx))(row);
  }

  async list(tx: Tx, query: PageQuery): Promise<Page<GroupRule>> {
    const paged = byCreation({ ...query, order: 'asc' });
    const rows = await tx.prisma.groupRule.findMany({ where: paged.where, ...paged.args });
    return mapPage(paged.toPage(rows), await this.presenter(tx));
  }

  /** What it gave stays with each member until their next sign-in. */
  async delete(tx: Tx, by: Doer, id: string): Promise<GroupRule> {
    const [row] = await tx.sql<Row.GroupRule>`DELETE FROM group_rules WHERE id = ${id} RETURNING *`;
    if (!row) throw notFound('Group rule');
    await this.audit.record(tx, by, 'group_rule.delete', id, detailsOf(row));
    return (await this.presenter(tx))(row);
  }

  matching(tx: Tx, traits: string[]): Promise<Row.GroupRule[]> {
    return tx.sql<Row.GroupRule>`SELECT * FROM group_rules WHERE trait = ANY (${traits})`;
  }

  private async presenter(tx: Tx): Promise<(row: Row.GroupRule) => GroupRule> {
    const nameAll = await this.workspaces.namer(tx);
    return (row) => ({
      id: row.id,
      type: 'group_rule',
      ...matchOf(row),
      role: row.role as Role | null,
      workspaces: nameAll(row.workspaceIds),
      created_at: row.createdAt.toISOString(),
    });
  }
}

function matchOf({ trait }: Row.GroupRule): Pick<GroupRule, 'group' | 'email_domain'> {
  const name = trait.slice(trait.indexOf(':') + 1);
  return trait.startsWith('group:') ? { group: name, email_domain: null } : { group: null, email_domain: name };
}

function detailsOf(row: Row.GroupRule) {
  return { ...matchOf(row), role: row.role, workspace_ids: row.workspaceIds };
}
