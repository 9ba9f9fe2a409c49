import { Option, type Command } from 'commander';
import { examples } from '../help.js';
import { collect, limitOption } from '../options.js';
import * as actions from '../handoffs/actions.js';
import { addWorkspaceOption } from '../workspaces.js';

export function registerHandoff(program: Command): void {
  const handoff = program
    .command('handoff')
    .summary('See, leave and pass on handoffs.')
    .description('See, leave and pass on handoffs. HANDOFF and SESSION are an id, or the start of one.')
    .addHelpText(
      'after',
      examples(
        'carryover handoff',
        'carryover handoff show 4fq8c1zt',
        'carryover handoff create "Refunds work, but for partial ones" --next "Handle partial refunds"',
        'carryover handoff create - --to colleague@team.example < notes.md',
        'carryover handoff pass 4fq8c1zt --to colleague@team.example',
      ),
    );
  const command = (usage: string, description: string, isDefault = false): Command =>
    addWorkspaceOption(handoff.command(usage, { isDefault })).description(description).option('--json', 'print JSON');

  command('list', 'List handoffs, newest first.', true)
    .addOption(
      new Option('--state <state>', 'only those in a state').choices(['open', 'accepted', 'expired', 'cancelled']),
    )
    .addOption(new Option('--inbox', 'only open ones that you may accept').conflicts('sent'))
    .option('--sent', 'only those that you or your sessions left')
    .option('--project <project>', "only a project's, by id, name or remote")
    .addOption(limitOption('how many handoffs', 20))
    .action(actions.list);
  command('show <handoff>', 'Print a handoff, without taking it.').action(actions.show);
  command(
    'create <summary>',
    'Leave a handoff for the next session in this folder and branch. With -, read standard input.',
  )
    .option('--next <step>', 'a next step (repeatable)', collect)
    .option('--question <question>', 'an open question (repeatable)', collect)
    .option('--file <path>', 'a file that was touched (repeatable)', collect)
    .option('--to <email>', 'the one person that it is for (default: anyone in the workspace)')
    .option('--harness <harness>', 'the one harness that it is for')
    .option('--from <session>', 'the session that it comes from, whose folder and branch it then waits in')
    .addOption(
      new Option('--project <project>', 'for any folder and branch of this project, by id, name or remote').conflicts(
        'from',
      ),
    )
    .option('--encoding <name>', 'of standard input, where that has no byte-order mark', 'utf-8')
    .action(actions.create);
  command('accept <handoff>', 'Take a handoff for one of your sessions. Exits 1 if it cannot be had.')
    .requiredOption('--session <session>', 'the session that takes it')
    .action(actions.accept);
  command('pass <handoff>', 'Pass a handoff on.')
    .addOption(new Option('--to <email>', 'to one person').conflicts('anyone'))
    .option('--anyone', 'to anyone in the workspace')
    .option('--harness <harness>', 'and only to this harness')
    .action(actions.pass);
  command('decline <handoff>', 'Send a handoff that is for you back to its sender.')
    .option('--reason <text>', 'why')
    .action(actions.decline);
  command('cancel <handoff>', 'Withdraw a handoff that you left.').action(actions.cancel);
}
