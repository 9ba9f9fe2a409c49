import { Option, type Command } from 'commander';
import { DELETION_MODES } from '#libs/sync-engine';
import { leaf } from '../help.js';
import { folderName, named } from '../options.js';
import { runSync } from '../sync/run.js';
import { addWorkspaceOption } from '../workspaces.js';

export function registerSync(program: Command): void {
  const sync = leaf(
    program,
    'sync',
    'Keep a folder in step with a memory store, both ways. Exits 1 if a file is left unsynced or meets a conflict.',
    'carryover sync runbooks ~/notes/runbooks',
    'carryover sync runbooks ~/notes/runbooks --watch',
  );
  addWorkspaceOption(sync)
    .summary('Sync a memory store with a folder.')
    .argument('<store>', 'its id or name', named)
    .argument('<dir>', 'made if need be; files that are there are merged in', folderName)
    .option('--watch', 'go on, and sync whenever either side changes')
    .addOption(new Option('--dry-run', 'only show what would be done').conflicts('watch'))
    .option('--read-only', 'only download')
    .addOption(
      new Option('--deletions <mode>', "delete a deleted file's memory, only report it, or neither")
        .choices(DELETION_MODES)
        .default('on'),
    )
    .option('--allow-mass-delete', 'do not ask before deleting many files, on either side')
    .option('--allow-secrets', 'upload text that looks like a key or password')
    .action(runSync);
}
