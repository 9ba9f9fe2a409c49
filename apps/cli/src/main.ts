import { Command, CommanderError } from 'commander';
import { VERSION } from '#libs/client';
import { routeByRemote } from './capture/routing.js';
import { registerAdmin } from './commands/admin.js';
import { registerAudit } from './commands/audit.js';
import { registerBrief } from './commands/brief.js';
import { registerCapture } from './commands/capture.js';
import { registerChat } from './commands/chat.js';
import { registerConnect } from './commands/connect.js';
import { registerDemo } from './commands/demo.js';
import { registerDisconnect } from './commands/disconnect.js';
import { registerDoctor } from './commands/doctor.js';
import { registerEnvironment } from './commands/environment.js';
import { registerErase } from './commands/erase.js';
import { registerFlush } from './commands/flush.js';
import { registerGroupRule } from './commands/group-rule.js';
import { registerHandoff } from './commands/handoff.js';
import { registerHook } from './commands/hook.js';
import { registerImport } from './commands/import.js';
import { registerInvitation } from './commands/invitation.js';
import { registerKey } from './commands/key.js';
import { registerLink } from './commands/link.js';
import { registerLogin } from './commands/login.js';
import { registerLogout } from './commands/logout.js';
import { registerMcp } from './commands/mcp.js';
import { registerMember } from './commands/member.js';
import { registerMemory } from './commands/memory.js';
import { registerProject } from './commands/project.js';
import { registerProvider } from './commands/provider.js';
import { registerResume } from './commands/resume.js';
import { registerRun } from './commands/run.js';
import { registerRunner } from './commands/runner.js';
import { registerSearch } from './commands/search.js';
import { registerSecret } from './commands/secret.js';
import { registerServe } from './commands/serve.js';
import { registerServiceAccount } from './commands/service-account.js';
import { registerSessions } from './commands/sessions.js';
import { registerSync } from './commands/sync.js';
import { registerTenant } from './commands/tenant.js';
import { registerWhoami } from './commands/whoami.js';
import { registerWorker } from './commands/worker.js';
import { registerWorkspace } from './commands/workspace.js';
import { codeOfFailure, describeFailure } from './failures.js';
import { InterruptedError } from './interrupt.js';
import { printJsonError, warn, type JsonOption } from './output.js';
import { refuseUnknownSubcommands } from './subcommands.js';

const EXIT_FAILED = 1;
const EXIT_USAGE = 2;
const EXIT_INTERRUPTED = 130;

/** By their heading in the help. */
const COMMANDS = {
  'This machine:': [
    registerLogin,
    registerLogout,
    registerWhoami,
    registerConnect,
    registerDisconnect,
    registerCapture,
    registerDemo,
    registerDoctor,
    registerFlush,
    registerImport,
    registerHook,
    registerMcp,
    registerRunner,
  ],
  'Your work:': [
    registerChat,
    registerRun,
    registerResume,
    registerSessions,
    registerHandoff,
    registerMemory,
    registerSync,
    registerLink,
    registerSearch,
    registerBrief,
    registerProject,
  ],
  'Your team:': [
    registerWorkspace,
    registerSecret,
    registerEnvironment,
    registerMember,
    registerInvitation,
    registerServiceAccount,
    registerKey,
    registerGroupRule,
    registerProvider,
    registerTenant,
    registerAudit,
    registerErase,
  ],
  'The server:': [registerServe, registerWorker, registerAdmin],
};

export function createProgram(): Command {
  const program = new Command('carryover')
    .description("Shared memory, session history and handoffs for a team's AI agents.")
    .version(VERSION)
    // So that a command may have a --version of its own.
    .enablePositionalOptions()
    .showHelpAfterError('(add --help for usage)')
    .exitOverride();
  for (const [heading, commands] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const register of commands) register(program);
  }
  refuseUnknownSubcommands(program);
  routeByRemote(program);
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
    process.exitCode = isUsage ? EXIT_USAGE : error instanceof InterruptedError ? EXIT_INTERRUPTED : EXIT_FAILED;
    const message = describeFailure(error, running);
    // Commander has printed its own.
    if (!isUsage) warn(`carryover: ${message}`);
    const json = running === program ? asksForJson(argv) : running.opts<JsonOption>().json;
    if (json) printJsonError(codeOfFailure(error), message);
  }
}
