import { Injectable } from '@nestjs/common';
import { foldAddress, newId, type Role } from '#libs/contract';
import { AppError, Clock, notFound, Outbox, type Prisma, type Row, type Tx } from '#libs/platform';
import { AuditLog, type Doer } from '../audit/audit-log.js';
import { BUILT_IN_IDS, SERVICE_DOMAIN, type Member } from './member.js';

type NewMember = Pick<Member, 'kind' | 'email' | 'name' | 'grantedRole'>;

function named(name: string): Prisma.MemberWhereInput {
  const email = foldAddress(name);
  return {
    id: { notIn: Object.values(BUILT_IN_IDS) },
    OR: [{ id: name }, { email: email.includes('@') ? email : email + SERVICE_DOMAIN }],
  };
}

/** Whatever changes a member takes `lock` first, so that two admins cannot each remove the other. */
@Injectable()
export class Members {
  constructor(
    private readonly audit: AuditLog,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  /** Shared, it keeps every member as they are until the transaction ends. */
  lock(tx: Tx, mode?: 'shared'): Promise<void> {
    return tx.lock('members', '', mode);
  }

  /** By id, email or a service account's name. Of several who have had an email, it is the latest. */
  async find(tx: Tx, name: string): Promise<Member | undefined> {
    const orderBy = { deactivatedAt: { sort: 'desc', nulls: 'first' } } as const;
    return ((await tx.prisma.member.findFirst({ where: named(name), orderBy })) as Member | null) ?? undefined;
  }

  async get(tx: Tx, name: string): Promise<Member> {
    const member = await this.find(tx, name);
    if (!member) throw notFound('Member');
    return member;
  }

  /** Only someone who can get into the workspace now. */
  async findInWorkspace(tx: Tx, workspaceId: string, name: string): Promise<Member | undefined> {
    const member = await tx.prisma.member.findFirst({
      where: { ...named(name), deactivatedAt: null, role: { not: null }, workspaces: { some: { workspaceId } } },
    });
    return (member as Member | null) ?? undefined;
  }

  /** The email of each of these members, by id. */
  async emails(tx: Tx, ids: (string | null)[]): Promise<Map<string, string>> {
    const members = await tx.sql<Row.Member>`SELECT id, email FROM members WHERE id = ANY (${ids})`;
    return new Map(members.map(({ id, email }) => [id, email]));
  }

  async add(tx: Tx, by: Doer, fields: NewMember): Promise<Member> {
    await this.demandFree(tx, fields.email);
    const data = { ...fields, tenantId: tx.tenantId, id: newId('member'), createdAt: this.clock.now() };
    const member = (await tx.prisma.member.create({ data })) as Member;
    await this.audit.record(tx, by, 'member.add', member.id, { email: member.email, role: member.role });
    return member;
  }

  async ensureBuiltIn(tx: Tx, job: keyof typeof BUILT_IN_IDS): Promise<Exclude<Doer, string>> {
    const [id, email, now] = [BUILT_IN_IDS[job], `carryover.${job}${SERVICE_DOMAIN}`, this.clock.now()];
    await tx.prisma.member.createMany({
      data: { id, kind: 'service', email, createdAt: now, deactivatedAt: now },
      skipDuplicates: true,
    });
    return { memberId: id, email, apiKeyId: null };
  }

  async setRoles(
    tx: Tx,
    by: Doer,
    member: Member,
    roles: { grantedRole?: Role | null; ruleRole?: Role | null },
  ): Promise<Member> {
    const { grantedRole, ruleRole } = { ...member, ...roles };
    if (grantedRole === member.grantedRole && ruleRole === member.ruleRole) return member;
    if (grantedRole !== 'admin' && ruleRole !== 'admin') await this.demandAnotherAdmin(tx, member);

    const changed = await this.update(tx, member, roles);
    const details = { email: member.email, from: member.role, to: changed.role };
    await this.audit.record(tx, by, 'member.set_role', member.id, details);
    if (!changed.role) await this.noteLoss(tx, member);
    return changed;
  }

  async deactivate(tx: Tx, by: Doer, member: Member): Promise<Member> {
    await this.demandAnotherAdmin(tx, member);
    await tx.prisma.invitation.deleteMany({ where: { email: member.email } });
    await this.audit.record(tx, by, 'member.deactivate', member.id, { email: member.email });
    return this.update(tx, member, { deactivatedAt: this.clock.now() });
  }

  async reactivate(tx: Tx, by: Doer, member: Member): Promise<Member> {
    if (!member.deactivatedAt) return member;
    await this.demandFree(tx, member.email);
    await this.audit.record(tx, by, 'member.reactivate', member.id, { email: member.email });
    return this.update(tx, member, { deactivatedAt: null });
  }

  async update(tx: Tx, { id }: Member, data: Prisma.MemberUpdateInput): Promise<Member> {
    return (await tx.prisma.member.update({ where: { tenantId_id: { tenantId: tx.tenantId, id } }, data })) as Member;
  }

  /** The member has lost a workspace, or all of them. Work that waits for them there must not wait for ever. */
  noteLoss(tx: Tx, member: Member): Promise<void> {
    return this.outbox.schedule(tx, 'member.free_handoffs', member.id, this.clock.now());
  }

  /** The last admin stays one, whatever the provider has come to say. */
  async keepsRuleRole(tx: Tx, member: Member): Promise<boolean> {
    return member.grantedRole !== 'admin' && this.isLastAdmin(tx, member);
  }

  /** A service account does not count: nobody can sign in as one. */
  private async isLastAdmin(tx: Tx, member: Member): Promise<boolean> {
    if (member.role !== 'admin') return false;
    const where = { role: 'admin', kind: 'person', deactivatedAt: null };
    const admins = await tx.prisma.member.findMany({ where, select: { id: true }, take: 2 });
    return admins.length === 1 && admins[0]?.id === member.id;
  }

  private async demandAnotherAdmin(tx: Tx, member: Member): Promise<void> {
    if (await this.isLastAdmin(tx, member)) throw new AppError('last_admin');
  }

  private async demandFree(tx: Tx, email: string): Promise<void> {
    if (await tx.prisma.member.findFirst({ where: { email, deactivatedAt: null } })) {
      throw new AppError('name_taken', { message: `Another member is ${email} already.` });
    }
  }
}
