import { Argument, type Command } from 'commander';
import { Role, route, type Member } from '#libs/contract';
import { localTime } from '../format.js';
import { defaultLeaf, group, leaf } from '../help.js';
import { named } from '../options.js';
import { facts, type JsonOption, report } from '../output.js';
import { describeStatus, listMembers, nameOf, type ListMembersOptions } from '../team/members.js';
import { namesOf, tenantApi } from '../workspaces.js';
import { addInvite } from './invitation.js';

function describeMember(member: Member): string {
  return facts({
    Member: nameOf(member),
    Name: member.kind === 'person' ? member.name : null,
    Id: member.id,
    Kind: member.kind,
    Status: describeStatus(member),
    Role: member.role ?? 'none',
    'Role by rule': member.rule_role,
    Workspaces: namesOf(member.workspaces),
    Joined: localTime(member.created_at),
    'Last sign-in': member.last_sign_in_at && localTime(member.last_sign_in_at),
    Deactivated: member.deactivated_at && localTime(member.deactivated_at),
  });
}

function describeRole(member: Member): string {
  if (!member.role) return `${nameOf(member)} has no role, and so no access until a group rule gives one.`;
  const why = member.role === member.granted_role ? '' : ', through a group rule';
  return `${nameOf(member)} has the role ${member.role}${why}.`;
}

async function show(name: string, options: JsonOption): Promise<void> {
  report(options, await tenantApi().get<Member>(route`/v1/members/${name}`), describeMember);
}

async function setRole(name: string, role: Role | 'none', options: JsonOption): Promise<void> {
  const changes = { role: role === 'none' ? null : role };
  report(options, await tenantApi().post<Member>(route`/v1/members/${name}`, changes), describeRole);
}

async function deactivate(name: string, options: JsonOption): Promise<void> {
  const member = await tenantApi().post<Member>(route`/v1/members/${name}/deactivate`);
  report(
    options,
    member,
    () => `Deactivated ${nameOf(member)}. Their keys and sign-ins have ended; what they wrote stays.`,
  );
}

async function reactivate(name: string, options: JsonOption): Promise<void> {
  const member = await tenantApi().post<Member>(route`/v1/members/${name}/reactivate`);
  report(options, member, () => `Reactivated ${nameOf(member)}. Their old keys and sign-ins stay ended.`);
}

export function registerMember(program: Command): void {
  const member = group(
    program,
    'member',
    'List, invite and deactivate members, and set their roles.',
    'carryover member invite ada@example.com',
    'carryover member role ada@example.com admin',
    'carryover member deactivate ada@example.com',
  );
  const aboutOne = (name: string, description: string, rest = ''): Command =>
    leaf(member, name, description, `carryover member ${name} ada@example.com${rest}`).argument(
      '<member>',
      "an email, an id or a service account's name",
      named,
    );

  defaultLeaf(member, 'list', 'List people and service accounts.', 'carryover member list --deactivated')
    .option('--deactivated', 'deactivated ones too')
    .action((options: ListMembersOptions) => listMembers('/v1/members', options));
  aboutOne('show', 'Show a member.').action(show);
  addInvite(member);
  aboutOne('role', "Set a member's role. If a group rule gives a higher one, that holds.", ' viewer')
    .addArgument(new Argument('<role>', 'with none, the group rules decide').choices([...Role.options, 'none']))
    .action(setRole);
  aboutOne('deactivate', "End all of a member's access, and free the handoffs that wait for them.").action(deactivate);
  aboutOne('reactivate', 'Let a deactivated member sign in again.').action(reactivate);
}
