import type { Command } from 'commander';
import type { Member } from '#libs/contract';
import { defaultLeaf, group, leaf } from '../help.js';
import { report } from '../output.js';
import {
  listMembers,
  roleOption,
  workspacesOption,
  type GrantOptions,
  type ListMembersOptions,
} from '../team/members.js';
import { namesOf, tenantApi } from '../workspaces.js';

async function create(name: string, { role, workspace: workspaces, ...options }: GrantOptions): Promise<void> {
  const account = await tenantApi().post<Member>('/v1/service_accounts', { name, role, workspaces });
  report(options, account, () =>
    [
      `Created the service account ${name}, as ${account.role} in ${namesOf(account.workspaces)}.`,
      `Give it a key: carryover key create --service-account ${name}`,
    ].join('\n'),
  );
}

export function registerServiceAccount(program: Command): void {
  const account = group(
    program,
    'service-account',
    'Create and list members for programs, such as CI.',
    'carryover service-account create ci',
    'carryover key create --service-account ci',
    'carryover member deactivate ci',
  );
  defaultLeaf(account, 'list', 'List service accounts.', 'carryover service-account list --json')
    .option('--deactivated', 'deactivated ones too')
    .action((options: ListMembersOptions) => listMembers('/v1/members', options, 'service'));
  leaf(
    account,
    'create <name>',
    'Create a member that has keys and cannot sign in.',
    'carryover service-account create docs-bot --role viewer --workspace payments',
  )
    .addOption(roleOption('its role, by default member'))
    .addOption(workspacesOption())
    .action(create);
}
