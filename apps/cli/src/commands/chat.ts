import { InvalidArgumentError, Option, type Command } from 'commander';
import { ApprovalMode, Thinking } from '#libs/contract';
import type { ChatOptions } from '../chat/conversation.js';
import { examples } from '../help.js';
import { addWorkspaceOption } from '../workspaces.js';

/** A script's unset variable must not stand for the default. */
function filled(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty.');
  return text;
}

/** For the commands that start a hosted session on this machine. */
export function addStartOptions(command: Command): Command {
  return addWorkspaceOption(command)
    .option('--cwd <folder>', 'where the tools run (default: this folder)', filled)
    .option('--model <provider/id>', "one of the workspace's models (default: its default_model)", filled)
    .addOption(new Option('--thinking <level>', 'how long the model may think').choices(Thinking.options))
    .addOption(new Option('--approval <mode>', 'which tools may run unasked').choices(ApprovalMode.options))
    .option('--agent <agent>', 'an agent of the workspace, by name or id', filled);
}

export function registerChat(program: Command): void {
  addStartOptions(program.command('chat'))
    .summary('Work with an agent in this folder.')
    .description('Work with an agent in this folder. Its tools run on this machine, with your rights.')
    .addOption(
      new Option('-r, --resume <query>', 'go on with a session, by the start of its id or a piece of its title')
        .argParser(filled)
        .conflicts(['continue', 'agent']),
    )
    .addOption(new Option('-c, --continue', 'go on with your latest session in this folder').conflicts('agent'))
    .addHelpText(
      'after',
      examples(
        'carryover chat',
        'carryover chat --approval always-ask',
        'carryover chat --continue',
        'carryover chat --resume "discount rounding"',
      ),
    )
    .action(async (options: ChatOptions) => (await import('../chat/chat.js')).chat(options));
}
