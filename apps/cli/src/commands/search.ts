import { Option, type Command } from 'commander';
import { MemoryTier } from '#libs/contract';
import { examples } from '../help.js';
import { addScopeOptions } from '../memory/scope.js';
import { collect, limitOption } from '../options.js';
import { search } from '../search/actions.js';
import { parseSince, parseUntil } from '../times.js';
import { addWorkspaceOption } from '../workspaces.js';

const SCOPES = ['project', 'shared', 'store'];

export function registerSearch(program: Command): void {
  const command = program
    .command('search')
    .summary("Search the team's memory, sessions and handoffs.")
    .description(
      "Search this folder's project (its memory, sessions and handoffs) and the shared store or, outside a project, " +
        'the whole workspace.',
    )
    .argument('<words...>', 'plain text; what is in double quotes must occur as typed');
  addScopeOptions(addWorkspaceOption(command))
    .addOption(new Option('--all', 'the whole workspace').conflicts(SCOPES))
    .addOption(new Option('--session <session>', 'each place in one session').conflicts([...SCOPES, 'all', 'type']))
    .option('--type <type>', 'only memory, session or handoff; may be repeated', collect)
    .option('--person <member>', 'written by this member, or "me"')
    .option('--harness <harness>', 'sessions and handoffs of this coding agent')
    .option('--branch <branch>', 'of this git branch')
    .option('--since <time>', 'such as 7d or 2030-01-31', parseSince)
    .option('--until <time>', 'the same, for the end', parseUntil)
    .addOption(new Option('--tier <tier>', 'memories of this tier').choices(MemoryTier.options))
    .option('--tag <tag>', 'memories with this tag; may be repeated', collect)
    .option('--expired', 'also memories and handoffs that have expired')
    .option('--superseded', 'also memories that another replaces')
    .option('--max-tokens <count>', 'fit the snippets and hits to this budget')
    .option('--explain', 'show how each score came about')
    .addOption(limitOption('how many hits', 10))
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'carryover search how do we deploy',
        `carryover search '"connection reset" db-01' --type session --since 7d`,
        'carryover search --all --json -- --frozen-lockfile',
      ),
    )
    .action(search);
}
