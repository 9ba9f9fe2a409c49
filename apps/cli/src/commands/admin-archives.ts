import type { Command } from 'commander';
import { confirm } from '../prompt.js';
import type { ImportOptions } from '../server/archives.js';
import { plural } from '#libs/contract';
import * as words from '../admin/describe-archives.js';
import { leaf } from '../help.js';
import { report, warn, type JsonOption } from '../output.js';
import type * as Archives from '../server/archives.js';

const archives = (): Promise<typeof Archives> => import('../server/archives.js');

/** The warning is in the JSON too, for a script that keeps only that. */
function reportWarning<Result extends object>(
  options: JsonOption,
  result: Result,
  describe: (result: Result) => string,
  warningOf: (result: Result) => string | null,
): void {
  const warning = warningOf(result);
  report(options, { ...result, warning }, describe);
  if (warning) warn(warning);
}

export function registerBackups(admin: Command): void {
  leaf(
    admin,
    'backup <file>',
    'Write every tenant to a file, as of one moment, and verify it. The server may be running. The master key is not in it.',
    'carryover admin backup /var/backups/carryover.jsonl.gz',
  ).action(async (file: string, options: JsonOption) =>
    reportWarning(options, await (await archives()).backUp(file), words.describeWritten, words.keyWarning),
  );

  leaf(
    admin,
    'verify <file>',
    "Check that a backup or a tenant's export is whole, and that this version can load it. It needs no database.",
    'carryover admin verify /var/backups/carryover.jsonl.gz',
  ).action(async (file: string, options: JsonOption) =>
    report(options, await (await archives()).verify(file), words.describeVerified),
  );

  leaf(
    admin,
    'restore <file>',
    'Fill an empty installation from a backup, with the server stopped.',
    'CARRYOVER_HOME=/srv/carryover-new carryover admin restore /var/backups/carryover.jsonl.gz',
  ).action(async (file: string, options: JsonOption) =>
    reportWarning(options, await (await archives()).restore(file), words.describeRestored, words.restoreWarning),
  );
}

async function deleteTenant(slug: string, options: JsonOption & { yes?: boolean }): Promise<void> {
  if (!options.yes) {
    const what = `the tenant ${slug}, with all its members, sessions, memories and audit log`;
    if (!process.stdin.isTTY || options.json) throw new Error(`This deletes ${what}, for good. Add --yes to go ahead.`);
    if (!(await confirm(`Delete ${what}, for good?`))) throw new Error('Nothing was deleted.');
  }
  const deleted = await (await archives()).deleteTenant(slug);
  report(
    options,
    deleted,
    ({ rows }) => `Deleted the tenant ${slug} (${plural(rows, 'row')}). Backups and exports still hold it.`,
  );
}

export function registerTenantTransfers(tenant: Command): void {
  leaf(
    tenant,
    'export <slug> <file>',
    'Write one tenant to a file, as of one moment, and verify it.',
    'carryover admin tenant export acme acme.jsonl.gz',
  ).action(async (slug: string, file: string, options: JsonOption) =>
    reportWarning(options, await (await archives()).exportTenant(slug, file), words.describeWritten, words.keyWarning),
  );

  leaf(
    tenant,
    'import <file>',
    'Add the tenant of an export. The server may be running. Give the master key of its old installation as CARRYOVER_PREVIOUS_SECRET_KEY.',
    'CARRYOVER_PREVIOUS_SECRET_KEY=$THEIRS carryover admin tenant import acme.jsonl.gz',
    'carryover admin tenant import acme.jsonl.gz --copy --slug acme-trial',
  )
    .option('--slug <slug>', 'in place of the one that it had')
    .option('--copy', 'give it a new id, revoke its keys and pause its links, so that it can stand beside the original')
    .option('--allow-unreadable', 'go ahead though its secrets are under a key that is not here')
    .action(async (file: string, options: JsonOption & ImportOptions) =>
      report(options, await (await archives()).importTenant(file, options), words.describeImported),
    );

  leaf(
    tenant,
    'delete <slug>',
    'Delete a tenant and all that it holds, for good. It asks first.',
    'carryover admin tenant delete acme',
  )
    .option('-y, --yes', 'do not ask')
    .action(deleteTenant);
}
