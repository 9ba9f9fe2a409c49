import { Option, type Command } from 'commander';
import { examples, leaf } from '../help.js';
import { report, table, type JsonOption } from '../output.js';
import type { Operator } from '../server/operator.js';
import { describeTenant } from '../team/tenant.js';

interface TenantOption extends JsonOption {
  tenant: string;
}

interface LimitOptions extends JsonOption {
  requestsPerMinute?: string;
  keyRequestsPerMinute?: string;
  storage?: string;
}

interface MemberOptions extends TenantOption {
  user: string;
  role?: string;
}

async function run<Result extends object>(
  options: JsonOption,
  work: (operator: Operator) => Promise<Result>,
  describe: (result: Result) => string,
): Promise<void> {
  const { asOperator } = await import('../server/operator.js');
  report(options, await asOperator(work), describe);
}

const tenantOption = (): Option => new Option('--tenant <slug>', "the tenant's short name").makeOptionMandatory();

function registerTenants(tenant: Command): void {
  leaf(
    tenant,
    'create <slug>',
    'Add a tenant, with a workspace "default".',
    'carryover admin tenant create acme',
  ).action((slug: string, options: JsonOption) =>
    run(
      options,
      ({ admin }) => admin.createTenant(slug),
      (created) => `Created the tenant ${created.slug}.`,
    ),
  );

  leaf(tenant, 'list', 'List the tenants.', 'carryover admin tenant list --json').action((options: JsonOption) =>
    run(
      options,
      async ({ admin }) => ({ data: await admin.listTenants() }),
      ({ data }) =>
        table(
          ['SLUG', 'ID', 'CREATED'],
          data.map(({ slug, id, created_at }) => [slug, id, created_at]),
        ),
    ),
  );
}

function registerLimits(tenant: Command): void {
  leaf(
    tenant,
    'limits <slug>',
    'Show or set the limits of a tenant. The value "default" gives one back to the server\'s setting.',
    'carryover admin tenant limits acme --storage 20GB --key-requests-per-minute default',
  )
    .option('--storage <size>', 'of sessions, memories and handoffs together')
    .option('--requests-per-minute <number>', 'for the whole tenant')
    .option('--key-requests-per-minute <number>', 'for each key')
    .action(async (slug: string, options: LimitOptions) => {
      const { limitChanges } = await import('../server/operator.js');
      await run(options, ({ admin }) => admin.setLimits(slug, limitChanges(options)), describeTenant);
    });
}

function registerLoginLink(admin: Command): void {
  leaf(
    admin,
    'login-link',
    'Make a link that signs one browser in, with no identity provider. It works once, within 15 minutes.',
    'carryover admin login-link --tenant acme --user ada@example.com',
    'carryover admin login-link --tenant acme --user ada@example.com --role admin',
  )
    .addOption(tenantOption())
    .requiredOption('--user <email>', 'whom it signs in')
    .option('--role <role>', 'admin, member or viewer: add the person with this role, or raise them to it')
    .action(({ tenant, user, role, ...options }: MemberOptions) =>
      run(
        options,
        async (operator) => operator.admin.createLoginLink({ tenant, user, role }, await operator.siteUrl()),
        (link) => `Whoever opens this first, within 15 minutes, is signed in as ${link.email}:\n${link.url}`,
      ),
    );
}

function registerKeyCreate(key: Command): void {
  leaf(
    key,
    'create',
    'Make an API key, which is shown this once. A new member joins the default workspace.',
    'carryover admin key create --tenant acme --user ada@example.com --role admin',
    'carryover admin key create --tenant acme --user ci@example.com --role viewer --json',
  )
    .addOption(tenantOption())
    .requiredOption('--user <email>', 'whose key it is')
    .option('--role <role>', "admin, member or viewer (default: the member's own; member for a new one)")
    .action(({ tenant, user, role, ...options }: MemberOptions) =>
      run(
        options,
        ({ admin }) => admin.createKey({ tenant, user, role }),
        (made) => `Key ${made.id} for ${made.email} (${made.role} in ${tenant}). It is not shown again:\n${made.key}`,
      ),
    );
}

function registerKeys(key: Command): void {
  registerKeyCreate(key);

  leaf(key, 'list', "List a tenant's keys, without their secrets.", 'carryover admin key list --tenant acme')
    .addOption(tenantOption())
    .action((options: TenantOption) =>
      run(
        options,
        async ({ admin }) => ({ data: await admin.listKeys(options.tenant) }),
        ({ data }) =>
          table(
            ['ID', 'ENDS IN', 'USER', 'ROLE', 'CREATED', 'REVOKED'],
            data.map((row) => [row.id, row.hint, row.email, row.role, row.created_at, row.revoked_at ?? '']),
          ),
      ),
    );

  leaf(key, 'revoke <id>', 'Stop a key from working.', 'carryover admin key revoke KEY_ID --tenant acme')
    .addOption(tenantOption())
    .action((id: string, options: TenantOption) =>
      run(
        options,
        ({ admin }) => admin.revokeKey(options.tenant, id),
        (revoked) => `Revoked the key ${revoked.id} of ${revoked.email}.`,
      ),
    );
}

export function registerAdmin(program: Command): void {
  const admin = program
    .command('admin')
    .description('Manage tenants, keys and migrations in the database itself, whether or not the server runs.')
    .addHelpText(
      'after',
      examples(
        'carryover admin tenant create acme',
        'carryover admin key create --tenant acme --user ada@example.com --role admin',
      ),
    );
  const tenant = admin.command('tenant').description('Create and list tenants, and set their limits.');
  registerTenants(tenant);
  registerLimits(tenant);
  registerLoginLink(admin);
  registerKeys(admin.command('key').description('Create, list and revoke API keys.'));

  leaf(
    admin,
    'migrate',
    "Apply pending migrations. Only needed where the server's own login may not.",
    'DATABASE_URL=postgres://owner@localhost/carryover carryover admin migrate',
  ).action((options: JsonOption) =>
    run(
      options,
      ({ migrations }) => Promise.resolve({ applied: migrations }),
      ({ applied }) => (applied.length > 0 ? `Applied ${applied.join(', ')}.` : 'The database is up to date.'),
    ),
  );
}
