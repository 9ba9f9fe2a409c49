import { Option, type Command } from 'commander';
import { run } from '../admin/run.js';
import { leaf } from '../help.js';
import { shownOnce, table, warn, type JsonOption } from '../output.js';
import type { Operator } from '../server/operator.js';

interface KeyOptions extends JsonOption {
  operator?: boolean;
  tenant?: string;
  user?: string;
  role?: string;
}

type OperatorKey = Awaited<ReturnType<Operator['admin']['operatorKeys']['revoke']>>;

const summaryOf = ({ id, name, hint, createdAt, revokedAt }: OperatorKey) => ({
  id,
  operator: true,
  name,
  hint,
  created_at: createdAt.toISOString(),
  revoked_at: revokedAt?.toISOString() ?? null,
});

function required(command: Command, name: 'tenant' | 'user'): string {
  return command.opts<KeyOptions>()[name] ?? command.error(`error: --${name} is required, unless you give --operator`);
}

function createForOperator(options: KeyOptions): Promise<void> {
  if (options.tenant ?? options.role) warn("An operator's key belongs to no tenant, and has no role.");
  return run(
    options,
    async ({ admin }) => {
      const { key, secret } = await admin.operatorKeys.create(options.user ?? null);
      return { key: secret, ...summaryOf(key) };
    },
    (made) => shownOnce(`Operator's key ${made.id}`, made.key),
  );
}

function create(options: KeyOptions, command: Command): Promise<void> {
  if (options.operator) return createForOperator(options);
  const [tenant, user] = [required(command, 'tenant'), required(command, 'user')];
  return run(
    options,
    ({ admin }) => admin.createKey({ tenant, user, role: options.role }),
    (made) => shownOnce(`Key ${made.id} for ${made.email} (${made.role} in ${tenant})`, made.key),
  );
}

function listForOperator(options: KeyOptions): Promise<void> {
  return run(
    options,
    async ({ admin }) => ({ data: (await admin.operatorKeys.list()).map(summaryOf) }),
    ({ data }) =>
      table(
        ['ID', 'ENDS IN', 'USER', 'CREATED', 'REVOKED'],
        data.map((row) => [row.id, row.hint, row.name ?? '', row.created_at, row.revoked_at ?? '']),
      ),
  );
}

function list(options: KeyOptions, command: Command): Promise<void> {
  if (options.operator) return listForOperator(options);
  const tenant = required(command, 'tenant');
  return run(
    options,
    async ({ admin }) => ({ data: await admin.listKeys(tenant) }),
    ({ data }) =>
      table(
        ['ID', 'ENDS IN', 'USER', 'ROLE', 'CREATED', 'REVOKED'],
        data.map((row) => [row.id, row.hint, row.email, row.role, row.created_at, row.revoked_at ?? '']),
      ),
  );
}

function revoke(id: string, options: KeyOptions, command: Command): Promise<void> {
  if (options.operator) {
    return run(
      options,
      async ({ admin }) => summaryOf(await admin.operatorKeys.revoke(id)),
      (revoked) => `Revoked the operator's key ${revoked.id}.`,
    );
  }
  const tenant = required(command, 'tenant');
  return run(
    options,
    ({ admin }) => admin.revokeKey(tenant, id),
    (revoked) => `Revoked the key ${revoked.id} of ${revoked.email}.`,
  );
}

export function registerAdminKey(admin: Command): void {
  const key = admin.command('key').description("Create, list and revoke members' and operators' API keys.");
  const tenant = (): Option => new Option('--tenant <slug>', "the tenant's short name");
  const operator = (description: string): Option => new Option('--operator', description);

  leaf(
    key,
    'create',
    'Make an API key, which is shown this once. A new member joins the default workspace.',
    'carryover admin key create --tenant acme --user ada@example.com --role admin',
    'carryover admin key create --tenant acme --user ci@example.com --role viewer --json',
    'carryover admin key create --operator',
  )
    .addOption(tenant())
    .option('--user <email>', 'whose key it is')
    .option('--role <role>', "admin, member or viewer (default: the member's own; member for a new one)")
    .addOption(operator('a key for the /internal routes and no others. It needs no tenant, user or role'))
    .action(create);
  leaf(key, 'list', "List a tenant's keys, without their secrets.", 'carryover admin key list --tenant acme')
    .addOption(tenant())
    .addOption(operator("the operators' keys instead").conflicts('tenant'))
    .action(list);
  leaf(key, 'revoke <id>', 'Stop a key from working.', 'carryover admin key revoke KEY_ID --tenant acme')
    .addOption(tenant())
    .addOption(operator("it is an operator's key").conflicts('tenant'))
    .action(revoke);
}
