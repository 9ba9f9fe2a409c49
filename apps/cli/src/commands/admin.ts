import type { Command } from 'commander';
import { run } from '../admin/run.js';
import { examples, leaf } from '../help.js';
import type { JsonOption } from '../output.js';
import { registerBackups } from './admin-archives.js';
import { registerJobs } from './admin-jobs.js';
import { registerAdminKey } from './admin-key.js';
import { registerMaintenance } from './admin-maintenance.js';
import { registerRotation } from './admin-rotation.js';
import { registerAdminTenant } from './admin-tenant.js';

interface LinkOptions extends JsonOption {
  tenant: string;
  user: string;
  role?: string;
}

function registerLoginLink(admin: Command): void {
  leaf(
    admin,
    'login-link',
    'Make a link that signs one browser in, with no identity provider. It works once, within 15 minutes.',
    'carryover admin login-link --tenant acme --user ada@example.com',
    'carryover admin login-link --tenant acme --user ada@example.com --role admin',
  )
    .requiredOption('--tenant <slug>', "the tenant's short name")
    .requiredOption('--user <email>', 'whom it signs in')
    .option('--role <role>', 'admin, member or viewer: add the person with this role, or raise them to it')
    .action(({ tenant, user, role, ...options }: LinkOptions) =>
      run(
        options,
        async (operator) => operator.admin.createLoginLink({ tenant, user, role }, await operator.siteUrl()),
        (link) => `Whoever opens this first, within 15 minutes, is signed in as ${link.email}:\n${link.url}`,
      ),
    );
}

export function registerAdmin(program: Command): void {
  const admin = program
    .command('admin')
    .description(
      'Manage tenants, keys, maintenance and migrations in the database itself, whether or not the server runs.',
    )
    .addHelpText(
      'after',
      examples(
        'carryover admin tenant create acme',
        'carryover admin key create --tenant acme --user ada@example.com --role admin',
      ),
    );
  registerAdminTenant(admin);
  registerLoginLink(admin);
  registerAdminKey(admin);
  registerMaintenance(admin);
  registerJobs(admin);
  registerRotation(admin);
  registerBackups(admin);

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
