import { route, type ApiClient } from '#libs/client';
import type { Project } from '#libs/contract';

export { projectNamed } from './memory/scope.js';

/** The names of these items' projects, by id. */
export async function projectNames(
  api: ApiClient,
  items: { project_id: string | null }[],
): Promise<Map<string, string>> {
  const ids = new Set(items.flatMap((item) => item.project_id ?? []));
  const projects = await Promise.all([...ids].map((id) => api.get<Project>(route`/v1/projects/${id}`)));
  return new Map(projects.map(({ id, name }) => [id, name]));
}
