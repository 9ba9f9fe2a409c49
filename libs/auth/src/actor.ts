import type { Role } from '#libs/contract';
import { AppError } from '#libs/platform';

/** Who is calling. It comes from the credential alone: nothing in a body or a query can change it. */
export interface Actor {
  readonly tenantId: string;
  readonly memberId: string;
  readonly email: string;
  readonly role: Role;
  readonly apiKeyId: string;
  /** Where this request lists and creates things. */
  readonly workspaceId: string;
  /** Every workspace that the member is in. An object is found by its id in any of them. */
  readonly workspaceIds: string[];
}

/** Each role may do all that those before it may. */
const ROLES: readonly Role[] = ['viewer', 'member', 'admin'];

/** Every permission, with the lowest role that has it. */
const PERMISSIONS = {
  'workspace.read': 'viewer',
  'memory.read': 'viewer',
  'memory.write': 'member',
  'memory.administer': 'admin',
  'session.read': 'viewer',
  'session.use': 'member',
  'session.oversee': 'admin',
  'handoff.read': 'viewer',
  'handoff.use': 'member',
} satisfies Record<string, Role>;

export type Permission = keyof typeof PERMISSIONS;

export function isAtLeast(role: Role, other: Role): boolean {
  return ROLES.indexOf(role) >= ROLES.indexOf(other);
}

export function can(actor: Pick<Actor, 'role'>, permission: Permission): boolean {
  return isAtLeast(actor.role, PERMISSIONS[permission]);
}

export function demand(actor: Actor, permission: Permission): void {
  if (!can(actor, permission)) {
    throw new AppError('auth_forbidden', {
      message: `This needs the permission ${permission}, which the role ${actor.role} does not have.`,
    });
  }
}
