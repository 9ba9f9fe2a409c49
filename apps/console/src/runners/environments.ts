import type { UseQueryResult } from '@tanstack/react-query';
import { route, type Environment, type EnvironmentActivity } from '#libs/contract';
import { useAll } from '../api/hooks.js';
import { useViewer } from '../shell/viewer.js';

export const EVERY_MS = 5000;

export const environmentRoute = ({ id }: { id: string }): string => route`/v1/environments/${id}`;

export const useActivity = (): UseQueryResult<EnvironmentActivity[]> =>
  useAll('/v1/environment_activity', undefined, { every: EVERY_MS });

export const isShared = ({ scope }: Environment): boolean => scope === 'organization';

/** To serve an environment is to run its work, see its items and make its keys. */
export function useRights(environment: Environment): { mayChange: boolean; mayServe: boolean } {
  const { me, can } = useViewer();
  const [isOwner, isAdmin] = [environment.owner.id === me.member.id, can('workspace.administer')];
  return { mayChange: isOwner || isAdmin, mayServe: isOwner || (isAdmin && isShared(environment)) };
}
