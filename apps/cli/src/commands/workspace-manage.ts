import { InvalidArgumentError, type Command } from 'commander';
import { RemotePattern } from '#libs/contract';
import { leaf } from '../help.js';
import { collect, named } from '../options.js';
import { embeddings } from '../workspace/embeddings.js';
import { prewarm, readiness } from '../workspace/readiness.js';
import { purge, remove, restore } from '../workspace/removal.js';
import { retention } from '../workspace/retention.js';
import { remotes, rename, setDefault, show } from '../workspace/settings.js';
import { addWorkspaceOption } from '../workspaces.js';

export function collectPattern(text: string, earlier?: string[]): string[] {
  const [issue] = RemotePattern.safeParse(text).error?.issues ?? [];
  if (issue) throw new InvalidArgumentError(`It ${issue.message}.`);
  return collect(text, earlier);
}

const subcommand = (workspace: Command, name: string, description: string, rests: string[]): Command =>
  leaf(workspace, name, description, ...rests.map((rest) => `carryover workspace ${name} payments${rest}`));

/** A command whose workspace must be named. */
export function aboutOne(workspace: Command, name: string, description: string, rest = ''): Command {
  return subcommand(workspace, name, description, [rest]).argument('<workspace>', 'its name or id', named);
}

function aboutChosen(workspace: Command, name: string, description: string, ...rests: string[]): Command {
  return addWorkspaceOption(subcommand(workspace, name, description, ['', ...rests])).argument(
    '[workspace]',
    'its name or id (default: the one that you work in)',
    named,
  );
}

export function registerWorkspaceSettings(workspace: Command): void {
  aboutChosen(workspace, 'show', 'Show a workspace.').action(show);
  aboutOne(workspace, 'rename', 'Rename a workspace.', ' billing').argument('<new-name>').action(rename);
  aboutOne(workspace, 'set-default', 'Make this the default workspace, for which the name "default" stands.').action(
    setDefault,
  );
  aboutChosen(
    workspace,
    'remotes',
    'Show or change the patterns of the repositories whose work lands in a workspace.',
    " --add 'git.example/pay/*' --remove git.example/acme/till",
  )
    .option('--add <pattern>', 'a remote, in which * stands for any text (repeatable)', collectPattern)
    .option('--remove <pattern>', 'one that it has (repeatable)', collectPattern)
    .action(remotes);
  aboutOne(workspace, 'remove', 'Close a workspace to new sessions. It keeps all that it holds.').action(remove);
  aboutOne(workspace, 'restore', 'Undo the removal of a workspace.').action(restore);
  aboutOne(workspace, 'purge', 'Delete a removed workspace and all that it holds, for good.', ' --yes')
    .option('-y, --yes', 'do not ask')
    .action(purge);
}

export function registerWorkspaceUpkeep(workspace: Command): void {
  aboutChosen(workspace, 'readiness', 'Check what the active revision needs. Exits 1 if it is not ready.', ' --refresh')
    .option('--refresh', 'probe again, whatever is cached (for admins)')
    .action(readiness);
  aboutChosen(workspace, 'prewarm', 'Have a worker check readiness, so that the result is cached.').action(prewarm);
  aboutChosen(workspace, 'embeddings', 'Show how many memories have embeddings, and what holds up the rest.').action(
    embeddings,
  );
  aboutChosen(workspace, 'retention', 'Delete now what the active revision no longer keeps.', ' --dry-run')
    .option('--dry-run', 'only count it')
    .action(retention);
}
