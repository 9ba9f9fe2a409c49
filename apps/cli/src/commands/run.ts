import type { Command } from 'commander';
import type { RunOptions } from '../chat/run.js';
import { examples } from '../help.js';
import { addStartOptions } from './chat.js';

export function registerRun(program: Command): void {
  addStartOptions(program.command('run'))
    .summary('Have an agent do one task in this folder, for scripts.')
    .description(
      'Have an agent do one task in this folder. The reply goes to standard output, and progress to standard error. ' +
        'What needs approval is denied. Exits 1 if the task fails, 3 at a budget, 4 if the model refuses, and 5 if its reply is cut off.',
    )
    .argument('[prompt]', 'the task (default: standard input)')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'carryover run "Fix the failing test in cart.spec.ts"',
        'carryover run --approval read-only --json < review-prompt.md',
      ),
    )
    .action(async (prompt: string | undefined, options: RunOptions, command: Command) =>
      (await import('../chat/run.js')).run(prompt, options, command),
    );
}
