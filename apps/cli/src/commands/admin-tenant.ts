import type { Command } from 'commander';
import { run } from '../admin/run.js';
import { leaf } from '../help.js';
import { table, type JsonOption } from '../output.js';
import { describeTenant } from '../team/tenant.js';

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

function registerSecretRoots(tenant: Command): void {
  leaf(
    tenant,
    'secret-roots <slug>',
    "Show or set the folders whose files a tenant's descriptors may name as secrets.",
    'carryover admin tenant secret-roots acme /run/secrets/acme',
    'carryover admin tenant secret-roots acme --clear',
  )
    .argument('[folders...]', 'absolute paths on the server, in place of those that it has')
    .option('--clear', 'allow none')
    .action((slug: string, folders: string[], options: JsonOption & { clear?: boolean }, command: Command) => {
      if (options.clear && folders.length > 0) command.error('error: give folders or --clear, not both');
      return run(
        options,
        ({ admin }) => admin.secretRoots(slug, options.clear || folders.length > 0 ? folders : undefined),
        ({ secret_roots: roots }) =>
          roots.length > 0
            ? [`Descriptors of ${slug} may name files under:`, ...roots].join('\n  ')
            : `Descriptors of ${slug} may name no file.`,
      );
    });
}

export function registerAdminTenant(admin: Command): void {
  const tenant = admin
    .command('tenant')
    .description('Create and list tenants, and set their limits and secret folders.');
  registerTenants(tenant);
  registerLimits(tenant);
  registerSecretRoots(tenant);
}
