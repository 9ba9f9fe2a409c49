import type { ApiClient } from '#libs/client';
import { route, type Project } from '#libs/contract';
import { NotFoundError } from './failures.js';
import { take } from './take.js';

export async function projectNamed(api: ApiClient, name: string): Promise<Project> {
  const matches = await take(api.list<Project>('/v1/projects', { project: name }));
  const [project] = matches;
  if (!project) throw new NotFoundError(`There is no project "${name}". \`carryover project list\` lists them.`);
  if (matches.length === 1) return project;
  const choices = matches.map(({ id, remote }) => `${id} (${remote ?? 'no remote'})`).join(', ');
  throw new Error(`Several projects are named "${name}". Use an id or a remote: ${choices}.`);
}

/** The names of these items' projects, by id. */
export async function projectNames(
  api: ApiClient,
  items: { project_id: string | null }[],
): Promise<Map<string, string>> {
  const ids = new Set(items.flatMap((item) => item.project_id ?? []));
  const projects = await Promise.all([...ids].map((id) => api.get<Project>(route`/v1/projects/${id}`)));
  return new Map(projects.map(({ id, name }) => [id, name]));
}
