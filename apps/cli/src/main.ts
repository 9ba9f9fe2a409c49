import { Command, CommanderError } from 'commander';
import { registerAdmin } from './commands/admin.js';
import { registerConnect } from './commands/connect.js';
import { registerDemo } from './commands/demo.js';
import { registerDisconnect } from './commands/disconnect.js';
import { registerDoctor } from './commands/doctor.js';
import { registerFlush } from './commands/flush.js';
import { registerHandoff } from './commands/handoff.js';
import { registerHook } from './commands/hook.js';
import { registerLogin } from './commands/login.js';
import { registerMcp } from './commands/mcp.js';
import { registerMemory } from './commands/memory.js';
import { registerSearch } from './commands/search.js';
import { registerServe } from './commands/serve.js';
import { registerSessions } from './commands/sessions.js';
import { registerWorker } from './commands/worker.js';
import { codeOfFailure, describeFailure } from './failures.js';
import { printJsonError, warn, type JsonOption } from './output.js';
import { VERSION } from './package.js';
import { refuseUnknownSubcommands } from './subcommands.js';

const EXIT_FAILED = 1;
const EXIT_USAGE = 2;

function createProgram(): Command {
  const program = new Command('carryover')
    .description("Shared memory, session history and handoffs for a team's AI agents.")
    .version(VERSION)
    // So that a command may have a --version of its own.
    .enablePositionalOptions()
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  registerServe(program);
  registerWorker(program);
  registerAdmin(program);
  registerLogin(program);
  registerConnect(program);
  registerDisconnect(program);
  registerDemo(program);
  registerDoctor(program);
  registerFlush(program);
  registerHook(program);
  registerMcp(program);
  registerSessions(program);
  registerHandoff(program);
  registerMemory(program);
  registerSearch(program);
  refuseUnknownSubcommands(program);
  return program;
}

/** For a command line that could not be parsed. */
function asksForJson(argv: string[]): boolean {
  return argv.find((word) => word === '--json' || word === '--') === '--json';
}

export async function main(argv: string[]): Promise<void> {
  const program = createProgram();
  let running = program;
  program.hook('preAction', (_, command) => {
    running = command;
  });
  try {
    await program.parseAsync(argv);
  } catch (error) {
    const isUsage = error instanceof CommanderError;
    if (isUsage && error.exitCode === 0) return;
    process.exitCode = isUsage ? EXIT_USAGE : EXIT_FAILED;
    const message = describeFailure(error, running);
    // Commander has printed its own.
    if (!isUsage) warn(`carryover: ${message}`);
    const json = running === program ? asksForJson(argv) : running.opts<JsonOption>().json;
    if (json) printJsonError(codeOfFailure(error), message);
  }
}
