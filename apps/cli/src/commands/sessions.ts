import { Option, type Command } from 'commander';
import { examples } from '../help.js';
import { showTurn } from '../search/actions.js';
import { showTold } from '../memory/receipts.js';
import { limitOption, named, positiveNumber } from '../options.js';
import * as actions from '../sessions/actions.js';
import { exportSession } from '../sessions/export.js';
import { changeShares, showShares } from '../sessions/sharing.js';
import { addWorkspaceOption } from '../workspaces.js';

export function registerSessions(program: Command): void {
  const sessions = program
    .command('sessions')
    .summary('List, read, share and tidy recorded sessions.')
    .description(
      "List, read, share and tidy recorded sessions. SESSION is the start of our id, or of the harness's own.",
    )
    .addHelpText(
      'after',
      examples(
        'carryover sessions',
        'carryover sessions show 7k2m9x4a --follow',
        'carryover sessions export 7k2m9x4a --output rounding.md',
        'carryover sessions fork 7k2m9x4a --turn 3',
        'carryover sessions rename 7k2m9x4a "Discount rounding"',
        'carryover sessions share 7k2m9x4a --with ada@example.com',
        'carryover sessions delete 7k2m9x4a --yes',
      ),
    );
  const command = (usage: string, description: string, isDefault = false): Command =>
    addWorkspaceOption(sessions.command(usage, { isDefault })).description(description).option('--json', 'print JSON');

  command('list', 'List sessions, newest first.', true)
    .option('--project <project>', "only a project's, by id, name or remote")
    .option('--harness <harness>', "only a harness's")
    .option('--group <group>', "only a group's")
    .addOption(
      new Option('--state <state>', 'only those in a state').choices(['open', 'closed', 'failed', 'finalized']),
    )
    .option('--archived', 'archived ones too')
    .addOption(
      new Option(
        '--scope <scope>',
        'whose: mine is those you own and those shared with you; all is for admins, and audited',
      )
        .choices(['mine', 'owned', 'shared', 'all'])
        .default('mine'),
    )
    .addOption(new Option('--all', 'the same as --scope all').implies({ scope: 'all' }))
    .addOption(limitOption('how many sessions', 20))
    .action(actions.list);
  command('show <session>', 'Print a session and its conversation.')
    .option('--full', 'print tool input and output whole')
    .option('-f, --follow', 'go on printing as it happens; with --json, one event a line')
    .option('--all', "look among every member's (for admins, and audited)")
    .action(actions.show);
  command('turn <session> <turn>', 'Print the turn that a search has found, with its neighbours.')
    .option('--around <count>', 'how many turns on each side (default: 1)')
    .option('--seq <event>', 'where to start in a turn that is too long to print whole')
    .option('--max-tokens <count>', 'about the most to print (default: 8000)')
    .action(showTurn);
  command('told <session>', 'List the versions of memories that a session was given, and how.')
    .option('--all', "look among every member's (for admins, and audited)")
    .addOption(limitOption('how many', 100))
    .action(showTold);
  command('documents <session>', "Print a session's question, plan, outputs and handoff.").action(actions.documents);
  command('export <session>', 'Write a session as JSONL version 2, which `carryover import` reads, or as Markdown.')
    .addOption(
      new Option('--format <format>', 'by default jsonl, but markdown for a .md file').choices(['jsonl', 'markdown']),
    )
    .option('-o, --output <file>', 'save it there, whole or not at all', named)
    .option('--all', "look among every member's (for admins, and audited)")
    .action(exportSession);
  command('fork <session>', 'Start a hosted session in this folder, from the conversation of any that you can read.')
    .option('--turn <count>', 'keep only this many turns (default: all)', positiveNumber)
    .option('--title <title>', "the fork's title")
    .action(actions.fork);
  command('share <session>', 'Let others read and follow a session of yours.')
    .addOption(new Option('--with <member>', 'one member of its workspace, by email or id').conflicts('everyone'))
    .option('--everyone', 'everyone in its workspace')
    .action(changeShares);
  command('unshare <session>', 'Take one share back.')
    .addOption(new Option('--with <member>', 'the share with one member').conflicts('everyone'))
    .option('--everyone', 'the share with its workspace; those with single members stay')
    .action(changeShares);
  command('shares <session>', 'Show whom a session of yours is shared with.').action(showShares);
  command('rename <session> <title>', 'Give a session a title.').action(actions.rename);
  command('group <session> [group]', 'Put a session in a group or, with none named, take it out.').action(
    actions.group,
  );
  command(
    'close <session>',
    "Close a session, so that the next one gets its handoff. An admin may close anyone's.",
  ).action(actions.change);
  command('finalize <session>', 'End a session for good: nothing more is recorded in it.').action(actions.change);
  command('archive <session>', 'Hide a session from lists, and make it read-only.').action(actions.change);
  command('unarchive <session>', 'Bring an archived session back.').action(actions.change);
  command('delete <session>', 'Delete a session, its conversation and its automatic handoffs. This cannot be undone.')
    .option('-y, --yes', 'do not ask')
    .action(actions.remove);
}
