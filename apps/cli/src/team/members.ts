// What the commands about members, service accounts and workspaces share.
import { Option } from 'commander';
import { Role, type Member } from '#libs/contract';
import { age } from '../format.js';
import { collect } from '../options.js';
import { reportList, table, type JsonOption } from '../output.js';
import { take } from '../take.js';
import { namesOf, tenantApi, workspaceName } from '../workspaces.js';

/** What someone is given on joining. */
export interface GrantOptions extends JsonOption {
  role?: Role;
  workspace?: string[];
}

export interface ListMembersOptions extends JsonOption {
  deactivated?: boolean;
}

export const roleOption = (description: string): Option =>
  new Option('--role <role>', description).choices(Role.options);

export const workspacesOption = (): Option =>
  new Option('--workspace <name>', 'a workspace to join (repeatable; default: default)').argParser(
    (name: string, earlier?: string[]) => collect(workspaceName(name), earlier),
  );

/** As commands take it. */
export const nameOf = ({ kind, name, email }: Member): string => (kind === 'service' && name) || email;

export const describeStatus = ({ status }: Member): string => status.replace('_', ' ');

function describeLastSignIn({ kind, last_sign_in_at: at }: Member): string {
  if (kind === 'service') return '';
  return at ? age(at) : 'never';
}

function describeMembers(members: Member[]): string {
  const rows = members.map((member) => [
    nameOf(member),
    member.kind,
    member.role ?? 'none',
    describeStatus(member),
    namesOf(member.workspaces),
    describeLastSignIn(member),
  ]);
  return table(['MEMBER', 'KIND', 'ROLE', 'STATUS', 'WORKSPACES', 'LAST SIGN-IN'], rows);
}

export async function listMembers(path: string, options: ListMembersOptions, kind?: Member['kind']): Promise<void> {
  const all = await take(tenantApi().list<Member>(path, { include_deactivated: options.deactivated, limit: 100 }));
  const members = all.filter((member) => !kind || member.kind === kind);
  reportList(options, members, describeMembers, kind === 'service' ? 'No service accounts.' : 'No members.');
}
