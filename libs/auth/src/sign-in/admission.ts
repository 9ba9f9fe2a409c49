import { Injectable } from '@nestjs/common';
import { highestRole } from '#libs/contract';
import { AppError, Clock, sha256, type Row, type Tx } from '#libs/platform';
import { AuditLog, type Doer } from '../audit/audit-log.js';
import { Credentials } from '../credentials/credentials.js';
import { GroupRules, traitsOf } from '../members/group-rules.js';
import { Invitations } from '../members/invitations.js';
import { UNVERIFIED_DOMAIN, type Member } from '../members/member.js';
import { Members } from '../members/members.js';
import { WorkspaceMembers } from '../members/workspace-members.js';
import type { Person } from './person.js';

type Grant = Pick<Row.GroupRule, 'role' | 'workspaceIds'>;

const REFUSALS = {
  not_invited: ({ email, unverifiedEmail }: Person) =>
    unverifiedEmail
      ? `The provider has not verified ${unverifiedEmail}, so no invitation can match it. Verify it there first.`
      : `${email ?? 'Your account'} has no access here. Ask an admin for an invitation.`,
  deactivated: () => 'Your account here is deactivated. An admin can reactivate it.',
  no_role: () => 'None of your groups gives you a role here any more. An admin can give you one.',
  email_taken: ({ email }: Person) =>
    `The member ${email} signs in with another account. An admin's invitation lets you take it over.`,
};
type Reason = keyof typeof REFUSALS;

export function refusalOf(reason: Reason, person: Person): AppError {
  const cause = new Error(`${reason}: subject ${person.subject} of ${person.issuer}`);
  return new AppError('sign_in_refused', { message: REFUSALS[reason](person), cause });
}

/** Decides which member of a tenant someone is, once that tenant's provider has said who they are. */
@Injectable()
export class Admission {
  constructor(
    private readonly members: Members,
    private readonly workspaces: WorkspaceMembers,
    private readonly invitations: Invitations,
    private readonly rules: GroupRules,
    private readonly credentials: Credentials,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  /**
   * A refusal is returned and not thrown, so that its audit entry and any lost role are committed. `grant` takes the
   * place of the group rules.
   */
  async admit(tx: Tx, person: Person, grant?: Grant): Promise<Member | AppError> {
    await this.members.lock(tx);
    const grants = grant ? [grant] : await this.rules.matching(tx, traitsOf(person.groups, person.email));
    const found = (await this.known(tx, person)) ?? (await this.join(tx, person, grants));
    const outcome = typeof found === 'string' ? found : await this.update(tx, found, person, grants);
    if (typeof outcome !== 'string') return outcome;

    const { issuer, subject, email = person.unverifiedEmail } = person;
    const memberId = typeof found === 'string' ? null : found.id;
    await this.audit.record(tx, 'provider', 'sign_in.refuse', memberId, { reason: outcome, issuer, subject, email });
    return refusalOf(outcome, person);
  }

  async known(tx: Tx, { issuer, subject }: Person): Promise<Member | undefined> {
    const member = await tx.prisma.member.findFirst({ where: { identities: { some: { issuer, subject } } } });
    return (member as Member | null) ?? undefined;
  }

  /** The only step at which an email says who someone is. From then on they are their issuer and subject. */
  private async join(tx: Tx, person: Person, grants: Grant[]): Promise<Member | Reason> {
    const { issuer, subject, email, name } = person;
    const invitation = email && (await this.invitations.find(tx, email));
    let member = email ? await this.members.find(tx, email) : undefined;

    if (!invitation) {
      if (member?.deactivatedAt) return 'deactivated';
      if (member && (await tx.prisma.identity.count({ where: { memberId: member.id } })) > 0) return 'email_taken';
      if (!member && !grants.some(({ role }) => role)) return 'not_invited';
    }
    if (!member || member.deactivatedAt) {
      const address = email ?? sha256(JSON.stringify([issuer, subject])).slice(0, 12) + UNVERIFIED_DOMAIN;
      member = await this.members.add(tx, 'provider', { kind: 'person', email: address, name, grantedRole: null });
    }
    // One account at each provider: the one that this replaces loses all access.
    const replaced = await tx.prisma.identity.deleteMany({ where: { memberId: member.id, issuer } });
    if (replaced.count > 0) await this.credentials.revoke(tx, 'provider', { memberId: member.id }, 'taken over');
    await tx.prisma.identity.createMany({ data: { issuer, subject, memberId: member.id } });
    await this.audit.record(tx, 'provider', 'member.link', member.id, { email: member.email, issuer, subject });
    return member;
  }

  private async update(tx: Tx, known: Member, person: Person, grants: Grant[]): Promise<Member | Reason> {
    if (known.deactivatedAt) return 'deactivated';
    const email = await this.emailFor(tx, known, person);
    const invitation = email === person.email ? await this.invitations.find(tx, email) : null;
    if (invitation) {
      await this.workspaces.add(tx, 'provider', known, invitation.workspaceIds);
      await this.invitations.remove(tx, invitation);
    }
    await this.workspaces.setByRule(
      tx,
      known,
      grants.flatMap(({ workspaceIds }) => workspaceIds),
    );

    const grantedRole = highestRole([known.grantedRole, invitation?.role ?? null]);
    const ruleRole = (await this.members.keepsRuleRole(tx, known))
      ? 'admin'
      : highestRole(grants.map(({ role }) => role));
    const member = await this.members.setRoles(tx, 'provider', known, { grantedRole, ruleRole });
    if (!member.role) return 'no_role';
    return this.members.update(tx, member, { email, name: person.name ?? member.name, lastSignInAt: this.clock.now() });
  }

  /** The provider's, unless another member has it. */
  private async emailFor(tx: Tx, member: Member, { email }: Person): Promise<string> {
    if (!email || email === member.email) return member.email;
    return (await this.members.find(tx, email))?.deactivatedAt === null ? member.email : email;
  }
}

export function doerOf({ id, email }: Pick<Member, 'id' | 'email'>, apiKeyId: string | null): Doer {
  return { memberId: id, email, apiKeyId };
}
