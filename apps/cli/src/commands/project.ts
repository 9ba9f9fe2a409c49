import type { Command } from 'commander';
import { ApiClient } from '#libs/client';
import { remotesOf, route, type Project } from '#libs/contract';
import { defaultLeaf, group, leaf } from '../help.js';
import { named } from '../options.js';
import { report, reportList, table, type JsonOption } from '../output.js';
import { projectNamed } from '../projects.js';
import { take } from '../take.js';
import { addWorkspaceOption } from '../workspaces.js';

async function list(options: JsonOption): Promise<void> {
  const projects = await take(ApiClient.signedIn().list<Project>('/v1/projects', { limit: 100 }));
  const rows = projects.map((project) => [project.name, project.id, remotesOf(project).join(', ')]);
  const none = 'No projects yet. The first session in a repository makes one.';
  reportList(options, projects, () => table(['NAME', 'ID', 'REMOTES'], rows), none);
}

async function rename(typed: string, name: string, options: JsonOption): Promise<void> {
  const api = ApiClient.signedIn();
  const before = await projectNamed(api, typed);
  const project = await api.post<Project>(route`/v1/projects/${before.id}`, { name });
  report(options, project, () => `Renamed the project ${before.name} to ${project.name}.`);
}

async function addRemote(typed: string, remote: string, options: JsonOption & { takeOver?: boolean }): Promise<void> {
  const api = ApiClient.signedIn();
  const { id } = await projectNamed(api, typed);
  const project = await api.post<Project>(route`/v1/projects/${id}/remotes`, { remote, take_over: options.takeOver });
  report(options, project, () => `Remotes of ${project.name}: ${remotesOf(project).join(', ')}.`);
}

export function registerProject(program: Command): void {
  const project = group(
    program,
    'project',
    'List and rename projects, and follow a repository that has moved.',
    'carryover project',
    'carryover project add-remote shop git@git.example:retail/shop.git',
  );
  const aboutOne = (name: string, description: string, rest: string): Command =>
    addWorkspaceOption(leaf(project, name, description, `carryover project ${name} shop ${rest}`)).argument(
      '<project>',
      'its name, id or remote',
      named,
    );

  addWorkspaceOption(
    defaultLeaf(project, 'list', "List the workspace's projects, newest first.", 'carryover project list --json'),
  ).action(list);
  aboutOne('rename', 'Rename a project.', 'storefront').argument('<new-name>').action(rename);
  aboutOne('add-remote', 'Make another remote lead to a project, and so to its memory.', 'git.example/retail/shop')
    .argument('<remote>', 'in any spelling')
    .option('--take-over', 'even if it leads to another project, which keeps what it has')
    .action(addRemote);
}
