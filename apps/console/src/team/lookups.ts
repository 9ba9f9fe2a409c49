import type { UseQueryResult } from '@tanstack/react-query';
import type { Member, Workspace } from '#libs/contract';
import { useAll, useGet } from '../api/hooks.js';
import { useViewer } from '../shell/viewer.js';

export const useIsAdmin = (): boolean => useViewer().can('tenant.administer');

/** Those who have been deactivated too. */
export const useMembers = (): UseQueryResult<Member[]> => useAll('/v1/members', { include_deactivated: true });

/** For an admin the whole tenant's, and otherwise one's own. Removed ones are among them. */
export function useWorkspaces(): UseQueryResult<{ data: Workspace[] }> {
  return useGet('/v1/workspaces', { scope: useIsAdmin() ? 'all' : 'mine', include_removed: true });
}

/** A service account goes by its name, since its address is made up. */
export const nameOf = ({ email }: { email: string }): string => email.replace(/@service\.invalid$/, '');
