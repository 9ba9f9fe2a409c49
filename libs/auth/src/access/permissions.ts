import { isAtLeast, SCOPES, type Scope } from '#libs/contract';
import { forbidden } from '#libs/platform';
import type { Principal } from './principal.js';

/** Every principal has the last two: `self` to ask who it is, and `workspace.read` in any workspace that it is in. */
export type Permission = Scope | 'self' | 'workspace.read';

export function needsWorkspace(permission: Permission): boolean {
  return permission === 'workspace.read' || (permission !== 'self' && !SCOPES[permission].tenantWide);
}

export function can(principal: Principal, permission: Permission): boolean {
  return permission === 'self' || permission === 'workspace.read' || principal.permissions.includes(permission);
}

export function demand(principal: Principal, permission: Permission): void {
  if (can(principal, permission)) return;
  const { role } = principal;
  const lacking = isAtLeast(role, SCOPES[permission as Scope].lowestRole) ? 'this key' : `the role ${role}`;
  throw forbidden(`This needs the permission ${permission}, which ${lacking} does not have.`);
}
