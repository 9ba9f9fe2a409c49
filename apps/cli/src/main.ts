import { Command, CommanderError } from 'commander';
import { warn } from './output.js';

const EXIT_FAILED = 1;
const EXIT_USAGE = 2;

function createProgram(): Command {
  const program = new Command('carryover')
    .description("Shared memory, session history and handoffs for a team's AI agents.")
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  return program;
}

export async function main(argv: string[]): Promise<void> {
  try {
    await createProgram().parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : EXIT_USAGE;
    } else {
      warn(`carryover: ${error instanceof Error ? error.message : String(error)}`);
      process.exitCode = EXIT_FAILED;
    }
  }
}
