// Short lists that many views take names from.
import type { UseQueryResult } from '@tanstack/react-query';
import { route, type Member, type MemoryStore, type Project } from '#libs/contract';
import { useViewer } from '../shell/viewer.js';
import { useAll } from './hooks.js';

export const useProjects = (): UseQueryResult<Project[]> => useAll('/v1/projects');

export const useStores = (): UseQueryResult<MemoryStore[]> => useAll('/v1/memory_stores');

/** The members of this workspace. */
export function useColleagues(): UseQueryResult<Member[]> {
  return useAll(route`/v1/workspaces/${useViewer().workspace?.id ?? ''}/members`);
}
