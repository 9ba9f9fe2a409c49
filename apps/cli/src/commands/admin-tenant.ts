import type { Command } from 'commander';
import { run } from '../admin/run.js';
import { leaf } from '../help.js';
import { table, type JsonOption } from '../output.js';
import { describeTenant } from '../team/tenant.js';
import { registerTenantTransfers } from './admin-archives.js';

interface LimitOptions extends JsonOption {
  requestsPerMinute?: string;
  keyRequestsPerMinute?: string;
  storage?: string;
}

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

const ROOTS = [
  { kind: 'secret', what: 'files that its descriptors and links name as secrets', example: '/run/secrets/acme' },
  { kind: 'link', what: 'git repositories that its stores are linked to', example: '/srv/git/acme' },
] as const;

function registerRoots(tenant: Command, { kind, what, example }: (typeof ROOTS)[number]): void {
  leaf(
    tenant,
    `${kind}-roots <slug>`,
    `Show or set the folders in which a tenant may have the ${what}.`,
    `carryover admin tenant ${kind}-roots acme ${example}`,
    `carryover admin tenant ${kind}-roots acme --clear`,
  )
    .argument('[folders...]', 'absolute paths on the server, in place of those that it has')
    .option('--clear', 'allow none')
    .action((slug: string, folders: string[], options: JsonOption & { clear?: boolean }, command: Command) => {
      if (options.clear && folders.length > 0) command.error('error: give folders or --clear, not both');
      const wanted = options.clear || folders.length > 0 ? folders : undefined;
      return run(
        options,
        async ({ admin }) => admin[`${kind}Roots`](slug, wanted),
        (result) => {
          const roots = 'link_roots' in result ? result.link_roots : result.secret_roots;
          return [`For ${slug}, the ${what} may lie ${roots.length > 0 ? 'under:' : 'nowhere.'}`, ...roots].join(
            '\n  ',
          );
        },
      );
    });
}

export function registerAdminTenant(admin: Command): void {
  const tenant = admin
    .command('tenant')
    .description('Create, list, export, import and delete tenants, and set their limits and folders.');
  registerTenants(tenant);
  registerTenantTransfers(tenant);
  registerLimits(tenant);
  for (const roots of ROOTS) registerRoots(tenant, roots);
}
