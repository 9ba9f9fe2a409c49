import type { Command } from 'commander';
import { readSavedSignIn } from '#libs/client';
import {
  getConnector,
  harnessArgument,
  probeHook,
  thisLauncher,
  thisMachine,
  withReceipts,
} from '../capture/installation.js';
import { examples } from '../help.js';
import { type JsonOption, report, warn } from '../output.js';

async function connect(harness: string, options: JsonOption): Promise<void> {
  const connector = getConnector(harness);
  const launcher = thisLauncher();
  const command = connector.hookCommand(launcher);
  const signedIn = readSavedSignIn() !== undefined;
  const fault = await probeHook(command);
  if (fault) throw new Error(`${fault}\nNothing was changed.`);

  const { files, warnings } = withReceipts((receipts) => connector.connect(thisMachine(), launcher, receipts));
  if (!signedIn) warnings.push('No sign-in is saved, and the hooks need one. Run `carryover login URL`.');

  const ready = signedIn && connector.inspect(thisMachine()).problems.length === 0;

  report(options, { harness, ready, command, files, warnings }, () => {
    const changed = files.filter((file) => file.changed).map(({ path }) => `  changed ${path}`);
    if (!ready)
      return [`The hooks are installed, but ${connector.title} is not briefed or recorded yet.`, ...changed].join('\n');
    if (changed.length === 0) return `${connector.title} is already connected, and its hook passed a test event.`;
    return [
      `${connector.title} is connected, and its hook passed a test event.`,
      ...changed,
      `From its next session on, it is briefed and recorded. \`carryover disconnect ${harness}\` undoes this.`,
    ].join('\n');
  });
  if (!options.json) warnings.forEach((warning) => warn(warning));
}

export function registerConnect(program: Command): void {
  program
    .command('connect')
    .summary("Install Carryover's hooks and MCP server in a coding agent.")
    .description(
      "Add Carryover's hooks, its MCP server and that server's permission to your settings for a coding agent. " +
        'Everything else in those files stays as it is. Run it again after moving Carryover or Node.',
    )
    .addArgument(harnessArgument())
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('carryover connect claude-code', 'CLAUDE_CONFIG_DIR=~/.claude-work carryover connect claude-code'),
    )
    .action(connect);
}
