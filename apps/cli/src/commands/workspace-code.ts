import { InvalidArgumentError, type Command } from 'commander';
import { leaf } from '../help.js';
import { limitOption } from '../options.js';
import type { ApplyOptions, DiffOptions, InitOptions } from '../workspace/code.js';
import { log, rollback } from '../workspace/revisions.js';
import { addWorkspaceOption } from '../workspaces.js';

const DEFAULT_FILE = 'carryover.yaml';

const code = () => import('../workspace/code.js');

/** A script's unset variable must not match every revision. */
function revisionPrefix(text: string): string {
  if (!/^(wsrev_)?[a-z\d]{4,24}$/.test(text) || text === 'wsrev')
    throw new InvalidArgumentError("Give a revision's id, or at least 4 characters of it as `workspace log` shows it.");
  return text;
}

export function registerWorkspaceCode(workspace: Command): void {
  const command = (name: string, description: string, ...rests: string[]): Command =>
    addWorkspaceOption(
      leaf(workspace, name, description, ...rests.map((rest) => `carryover workspace ${name}${rest}`)),
    );
  const reader = (...about: Parameters<typeof command>): Command =>
    command(...about).option('--encoding <name>', 'of a file that is neither UTF-8 nor UTF-16');
  const FILE = ['[file]', 'YAML or JSON, or - for standard input', DEFAULT_FILE] as const;

  command('init', 'Write the active descriptor to a file, or a starter if there is none.', '', ' team.json --force')
    .argument('[file]', 'or - for standard output', DEFAULT_FILE)
    .option('--force', 'replace the file if it exists')
    .action(async (file: string, options: InitOptions) => (await code()).init(file, options));
  reader('validate', 'Check a descriptor, with no server.', '', ' - < payments.yaml')
    .argument(...FILE)
    .action(async (file: string, options: ApplyOptions) => (await code()).validate(file, options));
  reader(
    'diff',
    'Show what applying a file would change, or what changed between revisions.',
    ' --exit-code',
    ' 7k2m9x4a             # from that revision to the active one',
    ' 7k2m9x4a c81hq0dv',
  )
    .argument('[from]', "a file, - for standard input, or the start of a revision's id", DEFAULT_FILE)
    .argument('[to]', 'another of these')
    .option('--exit-code', 'exit with 1 if they differ')
    .action(async (from: string, to: string | undefined, options: DiffOptions) =>
      (await code()).diff(from, to, options),
    );
  reader('apply', 'Publish a descriptor as the active revision.', '', ' payments.yaml --workspace payments')
    .argument(...FILE)
    .option('--expect <revision>', 'only if this one is still active', revisionPrefix)
    .action(async (file: string, options: ApplyOptions) => (await code()).apply(file, options));
  command('log', 'List revisions from the active one back, with the sessions that pin each.', '', ' -n 5 --json')
    .addOption(limitOption('the most to list', 50))
    .action(log);
  command('rollback', 'Make an earlier revision the active one again.', '', ' 7k2m9x4a')
    .argument('[revision]', 'the start of its id (default: the one that was active before)', revisionPrefix)
    .action(rollback);
}
