import type { Command } from 'commander';
import { route, type IdentityProvider, type Invitation, type Me } from '#libs/contract';
import { quote } from '#libs/harnesses';
import { localTime } from '../format.js';
import { defaultLeaf, group, leaf } from '../help.js';
import { named } from '../options.js';
import { type JsonOption, report, reportList, table, warn } from '../output.js';
import { take } from '../take.js';
import { roleOption, workspacesOption, type GrantOptions } from '../team/members.js';
import { namesOf, tenantApi } from '../workspaces.js';

function describeInvitations(invitations: Invitation[]): string {
  const rows = invitations.map(({ email, role, workspaces, expires_at }) => [
    email,
    role ?? 'unchanged',
    namesOf(workspaces),
    localTime(expires_at),
  ]);
  return table(['EMAIL', 'ROLE', 'WORKSPACES', 'EXPIRES'], rows);
}

/** The server's public address, which need not be the one that this machine uses. */
const siteOf = ({ redirect_uri }: IdentityProvider): string => redirect_uri.replace(/\/auth\/callback\/[^/]+$/, '');

async function invite(email: string, { role, workspace: workspaces, ...options }: GrantOptions): Promise<void> {
  const api = tenantApi();
  const [{ tenant }, provider] = await Promise.all([
    api.get<Me>('/v1/me'),
    api.get<IdentityProvider>('/v1/identity_provider'),
  ]);
  const invitation = await api.post<Invitation>('/v1/invitations', { email, role, workspaces });
  const command = `carryover login ${siteOf(provider)} --tenant ${tenant.slug}`;

  const as = invitation.role ? ` as ${invitation.role}` : '';
  const to = invitation.workspaces.length > 0 ? ` to ${namesOf(invitation.workspaces)}` : '';
  report(options, { ...invitation, login_command: command }, () =>
    [
      `Invited ${invitation.email}${to}${as}, until ${localTime(invitation.expires_at)}.`,
      'No mail is sent. Tell them to run this, and to sign in with that address:',
      `  ${command}`,
    ].join('\n'),
  );
  if (provider.source !== 'none') return;
  const who = `--tenant ${tenant.slug} --user ${quote(invitation.email)} --role ${invitation.role ?? 'member'}`;
  warn('No identity provider is set up, so they cannot sign in yet. See `carryover provider set --help`, or have');
  warn(`the server's operator make them a link: carryover admin login-link ${who}`);
}

async function list(options: JsonOption): Promise<void> {
  const invitations = await take(tenantApi().list<Invitation>('/v1/invitations', { limit: 100 }));
  reportList(options, invitations, describeInvitations, 'No open invitations.');
}

async function revoke(name: string, options: JsonOption): Promise<void> {
  const invitation = await tenantApi().delete<Invitation>(route`/v1/invitations/${name}`);
  report(options, invitation, ({ email }) => `Revoked the invitation of ${email}.`);
}

export function addInvite(member: Command): void {
  leaf(
    member,
    'invite <email>',
    'Let whoever signs in with this address join. `carryover invitation` lists and revokes invitations.',
    'carryover member invite ada@example.com',
    'carryover member invite ada@example.com --role viewer --workspace payments --workspace search',
  )
    .addOption(roleOption('their role, by default member'))
    .addOption(workspacesOption())
    .action(invite);
}

export function registerInvitation(program: Command): void {
  const invitation = group(
    program,
    'invitation',
    'List and revoke the invitations that `member invite` makes.',
    'carryover invitation',
    'carryover invitation revoke ada@example.com',
  );
  defaultLeaf(invitation, 'list', 'List open invitations.', 'carryover invitation list --json').action(list);
  leaf(invitation, 'revoke', 'Withdraw an invitation.', 'carryover invitation revoke ada@example.com')
    .argument('<invitation>', 'its email or id', named)
    .action(revoke);
}
