import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { route, type Descriptor, type RetentionReport, type Revision, type Secret } from '#libs/contract';
import { useAll, useApi, useGet } from '../api/hooks.js';
import { useWorkspace } from '../shell/viewer.js';

const ACTIVE_EVERY_MS = 30_000;

/** By id, since the name `default` stands for whichever workspace is the default. */
export const workspaceRoute = ({ id }: { id: string }): string => route`/v1/workspaces/${id}`;

export const useWorkspaceRoute = (): string => workspaceRoute(useWorkspace());

export function useActiveRevision(): UseQueryResult<Revision> {
  return useGet(`${useWorkspaceRoute()}/revisions/active`, undefined, { every: ACTIVE_EVERY_MS });
}

export const useSecrets = (): UseQueryResult<Secret[]> => useAll('/v1/secrets');

/** What retention would delete now, under this descriptor or else the active one. */
export function useRetentionDue(descriptor?: object): UseQueryResult<RetentionReport> {
  const [api, path] = [useApi(), `${useWorkspaceRoute()}/retention`];
  return useQuery({
    queryKey: [path, descriptor],
    queryFn: () => api.post<RetentionReport>(path, { dry_run: true, descriptor }),
    gcTime: 0,
  });
}

export const descriptorOf = ({ descriptor }: Revision): Descriptor => descriptor as Descriptor;

/** From the active one back. Retention keeps them few. */
export const useRevisions = (): UseQueryResult<Revision[]> => useAll(`${useWorkspaceRoute()}/revisions`);
