import { Scope, type Role } from './identity.js';

interface Definition {
  lowestRole: Role;
  /** What a key with this scope may do as well. */
  implies?: Scope[];
  /** About the tenant and not a workspace's content. A key that is limited to a workspace never has it. */
  tenantWide?: true;
}

export const SCOPES: Record<Scope, Definition> = {
  'memory.read': { lowestRole: 'viewer' },
  'memory.write': { lowestRole: 'member', implies: ['memory.read'] },
  'memory.administer': { lowestRole: 'admin', implies: ['memory.write'] },
  'session.read': { lowestRole: 'viewer' },
  // A session is briefed from memory, and takes and leaves handoffs.
  'session.use': { lowestRole: 'member', implies: ['session.read', 'handoff.use', 'memory.read'] },
  'session.oversee': { lowestRole: 'admin', implies: ['session.use'] },
  'handoff.read': { lowestRole: 'viewer' },
  'handoff.use': { lowestRole: 'member', implies: ['handoff.read'] },
  'workspace.administer': { lowestRole: 'admin' },
  'member.read': { lowestRole: 'viewer', tenantWide: true },
  'key.manage': { lowestRole: 'member', tenantWide: true },
  'tenant.administer': { lowestRole: 'admin', implies: ['member.read'], tenantWide: true },
  'audit.read': { lowestRole: 'admin', tenantWide: true },
};

/** Each role may do all that those before it may. */
const ROLES: readonly Role[] = ['viewer', 'member', 'admin'];

export function isAtLeast(role: Role | null, other: Role): boolean {
  return role !== null && ROLES.indexOf(role) >= ROLES.indexOf(other);
}

export function highestRole(roles: (string | null)[]): Role | null {
  return ROLES.findLast((role) => roles.includes(role)) ?? null;
}

function withImplied(scope: Scope): Scope[] {
  return [scope, ...(SCOPES[scope].implies ?? []).flatMap(withImplied)];
}

/** What a credential may do. No scopes means all of them. */
export function permissionsOf(role: Role, scopes: readonly Scope[], isBound: boolean): Scope[] {
  const named = scopes.length > 0 ? scopes.flatMap(withImplied) : Scope.options;
  return Scope.options.filter((scope) => {
    const { lowestRole, tenantWide } = SCOPES[scope];
    return named.includes(scope) && isAtLeast(role, lowestRole) && !(isBound && tenantWide);
  });
}
