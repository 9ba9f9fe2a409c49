import { Option, type Command } from 'commander';
import {
  CredentialKind,
  route,
  Scope,
  type CreatedKey,
  type Key,
  type Page,
  type Role,
  type Workspace,
} from '#libs/contract';
import { age, localTime } from '../format.js';
import { defaultLeaf, group, leaf } from '../help.js';
import { collect, named } from '../options.js';
import { type JsonOption, report, reportList, shownOnce, table } from '../output.js';
import { take } from '../take.js';
import { roleOption } from '../team/members.js';
import { parseExpiry } from '../times.js';
import { tenantApi, workspaceName } from '../workspaces.js';

interface CreateOptions extends JsonOption {
  name?: string;
  serviceAccount?: string;
  role?: Role;
  scope?: string[];
  workspace?: string;
  expires?: string;
}

interface ListOptions extends JsonOption {
  all?: boolean;
  member?: string;
  kind?: CredentialKind;
  ended?: boolean;
}

function describeExpiry({ status, expires_at }: Key): string {
  if (status !== 'active') return status;
  return expires_at ? localTime(expires_at) : 'never';
}

function describeLimits({ role, scopes, workspace_id }: Key, workspaces: Workspace[]): string {
  const workspace = workspace_id && `in ${workspaces.find(({ id }) => id === workspace_id)?.name ?? workspace_id}`;
  return [role, workspace, scopes && `(${scopes.join(', ')})`].filter(Boolean).join(' ');
}

function describeKeys(keys: Key[], workspaces: Workspace[], withOwner: boolean): string {
  const rows = keys.map((key) => [
    key.id,
    ...(withOwner ? [key.owner.email] : []),
    key.kind,
    key.name ?? '',
    key.hint,
    key.last_used_at ? age(key.last_used_at) : 'never',
    describeExpiry(key),
    describeLimits(key, workspaces),
  ]);
  const owner = withOwner ? ['OWNER'] : [];
  return table(['ID', ...owner, 'KIND', 'NAME', 'ENDS IN', 'LAST USED', 'EXPIRES', 'LIMITED TO'], rows);
}

async function list({ all, member, kind, ended, ...options }: ListOptions): Promise<void> {
  const api = tenantApi();
  const scope = all || member ? 'all' : 'mine';
  const keys = await take(api.list<Key>('/v1/keys', { scope, member, kind, include_ended: ended, limit: 100 }));
  const { data: workspaces } = await api.get<Page<Workspace>>('/v1/workspaces', { scope });
  reportList(options, keys, () => describeKeys(keys, workspaces, scope === 'all'), 'No keys.');
}

async function create(options: CreateOptions): Promise<void> {
  const made = await tenantApi().post<CreatedKey>('/v1/keys', {
    name: options.name,
    service_account: options.serviceAccount,
    role: options.role,
    scopes: options.scope,
    workspace: options.workspace,
    expires_at: options.expires,
  });
  const until = made.expires_at ? `until ${localTime(made.expires_at)}` : 'with no expiry';
  report(options, made, ({ key }) =>
    shownOnce(`Key ${made.id} for ${made.owner.email}, as ${made.role}, ${until}`, key),
  );
}

async function revoke(id: string, options: JsonOption): Promise<void> {
  // In a path, a secret would reach the logs of proxies.
  if (/^co[a-z]_/.test(id)) throw new Error("That is a key's secret. Give its id, which `carryover key list` shows.");
  const key = await tenantApi().post<Key>(route`/v1/keys/${id}/revoke`);
  report(options, key, ({ name, owner }) => `Revoked ${id}${name ? ` (${name})` : ''} of ${owner.email}.`);
}

export function registerKey(program: Command): void {
  const key = group(
    program,
    'key',
    'Create, list and revoke API keys and sign-ins.',
    'carryover key',
    'carryover key create --name scripts --expires 90d',
    'carryover key revoke KEY_ID',
  );
  defaultLeaf(
    key,
    'list',
    'List your API keys, and the sign-ins of your machines, MCP clients and browsers.',
    'carryover key list --kind cli',
    'carryover key list --member ada@example.com --ended',
  )
    .addOption(new Option('--all', "every member's (for admins)").conflicts('member'))
    .option('--member <member>', "one member's (for admins)", named)
    .addOption(new Option('--kind <kind>', 'only those of a kind').choices(CredentialKind.options))
    .option('--ended', 'expired and revoked ones too')
    .action(list);
  leaf(
    key,
    'create',
    'Make an API key, which is shown this once. It can never do more than you can.',
    'carryover key create --name dashboard --scope memory.read --scope session.read --expires 2030-01-31',
    'carryover key create --service-account ci --workspace payments --expires 90d > key.txt',
  )
    .option('--name <name>', 'what it is for')
    .option('--service-account <name>', 'make it for this account, not for yourself (for admins)')
    .addOption(roleOption("the highest role that it acts with, by default its owner's"))
    .option('--scope <scope>', `limit it to this (repeatable): ${Scope.options.join(', ')}`, collect)
    .option('--workspace <name>', 'limit it to this workspace', workspaceName)
    .option('--expires <when>', 'a duration such as 90d, or its last day (default: never)', parseExpiry)
    .action(create);
  leaf(key, 'revoke', "End a key or sign-in of yours or, as an admin, anyone's.", 'carryover key revoke KEY_ID')
    .argument('<id>', 'as `key list` shows it', named)
    .action(revoke);
}
