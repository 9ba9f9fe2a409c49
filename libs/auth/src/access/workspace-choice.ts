import type { Request } from 'express';
import { AppError, forbidden } from '#libs/platform';
import type { Actor, Principal, WorkspaceInReach } from './principal.js';

/** One of the caller's, by id, by name or as `default`. */
export function workspaceNamed({ workspaces }: Principal, name: string): WorkspaceInReach {
  const workspace = workspaces.find((one) =>
    name === 'default' ? one.isDefault : one.id === name || one.name === name,
  );
  if (workspace) return workspace;
  throw new AppError('not_found', { message: 'Workspace not found.', details: { resource: 'workspace' } });
}

/** The workspace that a request names, or else the caller's first. */
export function chosenWorkspace(
  request: Request,
  principal: Principal,
): Pick<Actor, 'workspaceId' | 'namedWorkspace'> | undefined {
  const name = request.get('anthropic-workspace-id') || request.get('carryover-workspace');
  const workspace = name ? workspaceNamed(principal, name) : principal.workspaces[0];
  return workspace && { workspaceId: workspace.id, namedWorkspace: Boolean(name) };
}

export function actorOf(request: Request, principal: Principal): Actor {
  const chosen = chosenWorkspace(request, principal);
  if (chosen) return { ...principal, ...chosen };
  const where = principal.boundWorkspaceId ? "this key's workspace" : 'any workspace';
  throw forbidden(`${principal.email} is not in ${where}. An admin can add them.`);
}
