import type { Role } from '#libs/contract';
import { AppError, type Row } from '#libs/platform';

export type Member = Omit<Row.Member, 'kind' | 'role' | 'grantedRole' | 'ruleRole'> & {
  kind: 'person' | 'service';
  role: Role | null;
  grantedRole: Role | null;
  ruleRole: Role | null;
};

/** Every member is named by an address. Those who have none get one under `.invalid`, which nobody can verify. */
export const SERVICE_DOMAIN = '@service.invalid';
export const UNVERIFIED_DOMAIN = '@unverified.invalid';

/** Every memory version has an author, and these stand for the server's own jobs. They have no access, and no list shows them. */
export const BUILT_IN_IDS = { retention: 'user_retention', link: 'user_link', erasure: 'user_erasure' };

export function hasAccess(member: Member): boolean {
  return member.role !== null && member.deactivatedAt === null;
}

export function demandActive({ email, deactivatedAt }: Member): void {
  if (deactivatedAt) throw new AppError('member_deactivated', { message: `${email} is deactivated.` });
}
