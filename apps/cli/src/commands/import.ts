import { statSync } from 'node:fs';
import { type Command, InvalidArgumentError } from 'commander';
import { examples } from '../help.js';
import { runImport } from '../import/run.js';
import { addScopeOptions } from '../memory/scope.js';
import { addWorkspaceOption } from '../workspaces.js';

function existingFolder(text: string): string {
  if (!statSync(text, { throwIfNoEntry: false })?.isDirectory()) throw new InvalidArgumentError('It is no folder.');
  return text;
}

export function registerImport(program: Command): void {
  const command = program
    .command('import')
    .summary('Bring in past sessions and Markdown notes.')
    .description(
      "Bring in transcripts as sessions, and Markdown as memories. With no path, it finds this machine's transcripts " +
        'and asks before it sends them. It is safe to interrupt and to repeat. --project, --shared, --store and ' +
        '--encoding are for Markdown.',
    )
    .argument('[paths...]', "any harness's transcripts, Markdown files, or folders of either")
    .option('-y, --yes', 'do not ask')
    .option('--dry-run', 'read and count, and send nothing')
    .option('--cwd <folder>', 'the checkout of sessions whose own folder is not on this machine', existingFolder);
  addWorkspaceOption(addScopeOptions(command))
    .option('--encoding <name>', 'of notes that are neither UTF-8 nor UTF-16, such as windows-1252')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'carryover import',
        'carryover import ~/.codex/sessions --dry-run',
        'carryover import CLAUDE.md docs/decisions',
        'carryover import ~/notes --shared',
      ),
    )
    .action(runImport);
}
