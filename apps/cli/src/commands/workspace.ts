import type { Command } from 'commander';
import { ApiClient, saveSignIn } from '#libs/client';
import { route, type Me, type Member, type Page, type Workspace } from '#libs/contract';
import { NotFoundError } from '../failures.js';
import { defaultLeaf, group, leaf } from '../help.js';
import { named } from '../options.js';
import { type JsonOption, report, reportList, table, warn } from '../output.js';
import { usableSignIn } from '../sign-in/saved.js';
import { listMembers, nameOf, type ListMembersOptions } from '../team/members.js';
import { describeRemotes } from '../workspace/settings.js';
import { getTarget } from '../workspace/target.js';
import { getStanding, namesOf, tenantApi } from '../workspaces.js';
import { registerWorkspaceCode } from './workspace-code.js';
import { aboutOne, collectPattern, registerWorkspaceSettings, registerWorkspaceUpkeep } from './workspace-manage.js';

type Listed = Workspace & { is_member: boolean; is_current: boolean };

function describeWorkspaces(workspaces: Listed[]): string {
  const rows = workspaces.map(({ name, id, is_default, removed_at, is_member, is_current }) => [
    name,
    id,
    removed_at ? 'removed' : is_default ? 'default' : '',
    is_current ? 'work here' : is_member ? 'are a member' : '',
  ]);
  return table(['NAME', 'ID', 'STATE', 'YOU'], rows);
}

async function list(options: JsonOption & { all?: boolean; removed?: boolean }): Promise<void> {
  const { me, fault } = await getStanding(ApiClient.signedIn());
  const { data } = await tenantApi().get<Page<Workspace>>('/v1/workspaces', {
    scope: options.all ? 'all' : 'mine',
    include_removed: options.removed,
  });
  const listed = data.map((workspace) => ({
    ...workspace,
    is_member: me.workspaces.some(({ id }) => id === workspace.id),
    is_current: workspace.id === me.workspace_id,
  }));
  reportList(options, listed, describeWorkspaces, 'You are in no workspace. An admin can add you.');
  if (fault) warn('The chosen workspace is not one of yours. Choose another with `carryover workspace use`.');
}

async function use(wanted: string, options: JsonOption): Promise<void> {
  const api = tenantApi();
  const saved = usableSignIn();
  if (!saved || !api.signIn.who)
    throw new Error('The choice is kept with a saved sign-in. Beside CARRYOVER_API_KEY, set CARRYOVER_WORKSPACE.');
  const { workspaces } = await api.get<Me>('/v1/me');
  // That is the default one, even if another has the name.
  const meant = wanted === 'default' ? (await getTarget(wanted)).id : wanted;
  const workspace = workspaces.find(({ id, name }) => meant === id || meant === name);
  if (!workspace) throw new NotFoundError(`You are in no workspace "${wanted}". Yours: ${namesOf(workspaces)}.`);

  // By id, so that it outlasts a rename or a new default.
  saveSignIn({ ...saved, workspace: workspace.id });
  report(options, workspace, ({ name }) => `Commands and new sessions on this machine now use ${name}.`);
  if (process.env.CARRYOVER_WORKSPACE?.trim())
    warn('CARRYOVER_WORKSPACE is set, and goes before this choice until you unset it.');
}

function unset(options: JsonOption): void {
  const saved = usableSignIn();
  if (saved) saveSignIn({ ...saved, workspace: undefined });
  report(
    options,
    { workspace: null },
    () => "Each repository's remote now decides its workspace, or else the default.",
  );
}

async function create(name: string, options: JsonOption & { remote?: string[] }): Promise<void> {
  const workspace = await tenantApi().post<Workspace>('/v1/workspaces', { name, remotes: options.remote });
  report(options, workspace, () =>
    [
      `Created the workspace ${name}, with you as its only member.`,
      ...(options.remote ? [describeRemotes(workspace)] : []),
      `Add others: carryover workspace add-member ${name} EMAIL`,
      `Work in it: carryover workspace use ${name}`,
    ].join('\n'),
  );
}

const describePlaces = (member: Member): string => `Workspaces of ${nameOf(member)}: ${namesOf(member.workspaces)}.`;

async function addMember(workspace: string, member: string, options: JsonOption): Promise<void> {
  const changed = await tenantApi().post<Member>(route`/v1/workspaces/${workspace}/members`, { member });
  report(options, changed, describePlaces);
}

async function removeMember(workspace: string, member: string, options: JsonOption): Promise<void> {
  const changed = await tenantApi().delete<Member>(route`/v1/workspaces/${workspace}/members/${member}`);
  report(options, changed, describePlaces);
}

export function registerWorkspace(program: Command): void {
  const workspace = group(
    program,
    'workspace',
    'Choose and manage workspaces, say who is in them, and publish their configuration.',
    'carryover workspace',
    'carryover workspace use payments',
    'carryover workspace init               # then edit the file, and `diff` and `apply` it',
    'CARRYOVER_WORKSPACE=payments claude    # for one run of an agent',
  );
  const aboutMember = (name: string, description: string): Command =>
    aboutOne(workspace, name, description, ' ada@example.com').argument(
      '<member>',
      "an email, an id or a service account's name",
      named,
    );

  workspace.commandsGroup('Workspaces:');
  defaultLeaf(workspace, 'list', 'List your workspaces, and show which you work in.', 'carryover workspace list --all')
    .option('--all', "all of the tenant's (for admins)")
    .option('--removed', 'removed ones too')
    .action(list);
  aboutOne(
    workspace,
    'use',
    'Work in this workspace from now on. Sessions that have begun stay where they are.',
  ).action(use);
  leaf(workspace, 'unset', 'Undo `workspace use`.', 'carryover workspace unset').action(unset);
  leaf(
    workspace,
    'create <name>',
    'Create a workspace.',
    "carryover workspace create payments --remote 'git.example/pay/*'",
  )
    .option('--remote <pattern>', 'repositories whose work lands in it (repeatable)', collectPattern)
    .action(create);
  registerWorkspaceSettings(workspace);

  workspace.commandsGroup('Members:');
  aboutOne(workspace, 'members', "List a workspace's members.")
    .option('--deactivated', 'deactivated ones too')
    .action((name: string, options: ListMembersOptions) => listMembers(route`/v1/workspaces/${name}/members`, options));
  aboutMember('add-member', 'Add a member to a workspace.').action(addMember);
  aboutMember('remove-member', 'Take a member out of a workspace. A group rule may add them again.').action(
    removeMember,
  );

  workspace.commandsGroup('Configuration:');
  registerWorkspaceCode(workspace);
  registerWorkspaceUpkeep(workspace);
}
