import { InvalidArgumentError, Option, type Command } from 'commander';
import { DEFAULT_HISTORY_BYTES, LIMITS } from '#libs/contract';
import { RESUMERS } from '#libs/harnesses';
import { examples } from '../help.js';
import { folderName, named } from '../options.js';
import type { ResumeOptions } from '../resume/resume.js';
import { addWorkspaceOption } from '../workspaces.js';

const UNITS: Record<string, number> = { k: 1e3, m: 1e6 };

function parseBudget(text: string): number {
  const [, count, unit = ''] = /^(\d+(?:\.\d+)?) ?([km])?b?$/.exec(text.trim().toLowerCase()) ?? [];
  const bytes = Math.round(Number(count) * (UNITS[unit] ?? 1));
  if (bytes >= LIMITS.shortestHistoryBytes && bytes <= LIMITS.historyBytes) return bytes;
  throw new InvalidArgumentError(
    `Give a size from ${LIMITS.shortestHistoryBytes / 1e3}kB to ${LIMITS.historyBytes / 1e6}MB.`,
  );
}

export function registerResume(program: Command): void {
  addWorkspaceOption(program.command('resume'))
    .summary('Go on with a session, in its own coding agent or in another.')
    .description(
      'Go on with a session of yours, or one that a colleague has shared. Its conversation is written as a new ' +
        'session of the coding agent, which is then started on it. No transcript is overwritten.',
    )
    .argument('[query]', 'the start of its id, or a piece of its title (default: choose among recent ones)', named)
    .addOption(
      new Option('--in <harness>', "where to go on; hosted is `carryover chat` (default: the session's own)").choices([
        ...RESUMERS.map(({ harness }) => harness),
        'hosted',
      ]),
    )
    .option('--cwd <folder>', 'where to work (default: its own folder if it is yours and here, else this)', folderName)
    .option('--budget <size>', `the most history to copy (default: ${DEFAULT_HISTORY_BYTES / 1e3}kB)`, parseBudget)
    .option('--print', 'show the command, and do not run it')
    .option('--json', 'as --print, in JSON')
    .addHelpText(
      'after',
      examples(
        'carryover resume',
        'carryover resume "discount rounding" --in claude-code',
        'carryover resume 7f3k9a2m --in codex --budget 50kB --print',
        'carryover resume 7f3k9a2m --in hosted',
      ),
    )
    .action(async (query: string | undefined, options: ResumeOptions) =>
      (await import('../resume/resume.js')).resume(query, options),
    );
}
