import type { Command } from 'commander';
import { readSavedSignIn } from '#libs/client';
import { CONNECTORS, type Connector, type Outcome } from '#libs/harnesses';
import {
  forEachHarness,
  getConnector,
  harnessArgument,
  probeHook,
  thisLauncher,
  thisMachine,
  withReceipts,
} from '../capture/installation.js';
import { examples } from '../help.js';
import { type JsonOption, report, reportList, warn } from '../output.js';

interface Connection extends Outcome {
  harness: string;
  ready: boolean;
  command: string;
}

async function connectOne(connector: Connector): Promise<Connection> {
  const launcher = thisLauncher();
  const command = connector.hookCommand(launcher);
  const signedIn = readSavedSignIn() !== undefined;
  const fault = await probeHook(command);
  if (fault) throw new Error(`${fault}\nNothing was changed.`);

  const { files, warnings } = withReceipts((receipts) => connector.connect(thisMachine(), launcher, receipts));
  if (!signedIn) warnings.push('No sign-in is saved, and the hooks need one. Run `carryover login URL`.');
  const isInOrder = connector.inspect(thisMachine()).problems.length === 0;
  const objections = (isInOrder && (await connector.examine?.(thisMachine()))) || [];
  warnings.push(...objections);
  const ready = signedIn && isInOrder && objections.length === 0;
  return { harness: connector.harness, ready, command, files, warnings };
}

function describe({ harness, ready, files }: Connection): string {
  const { title } = getConnector(harness);
  const changed = files.filter((file) => file.changed).map(({ path }) => `  changed ${path}`);
  if (!ready) return [`The hooks are installed, but ${title} is not briefed or recorded yet.`, ...changed].join('\n');
  if (changed.length === 0) return `${title} is already connected, and its hook passed a test event.`;
  return [
    `${title} is connected, and its hook passed a test event.`,
    ...changed,
    `From its next session on, it is briefed and recorded. \`carryover disconnect ${harness}\` undoes this.`,
  ].join('\n');
}

function getInstalled(): Connector[] {
  const installed = CONNECTORS.filter((connector) => connector.isInstalled(thisMachine()));
  if (installed.length > 0) return installed;
  const names = CONNECTORS.map(({ harness }) => harness).join(', ');
  throw new Error(`No coding agent was found on this machine. To connect one all the same, name it: ${names}.`);
}

async function connect(harness: string | undefined, options: JsonOption): Promise<void> {
  const named = harness === undefined ? undefined : await connectOne(getConnector(harness));
  const connections = named ? [named] : await forEachHarness(getInstalled(), connectOne);
  if (named) report(options, named, describe);
  else reportList(options, connections, () => connections.map(describe).join('\n\n'), 'Nothing was connected.');
  if (!options.json) new Set(connections.flatMap(({ warnings }) => warnings)).forEach((warning) => warn(warning));
}

export function registerConnect(program: Command): void {
  program
    .command('connect')
    .summary("Install Carryover's hooks and MCP server in your coding agents.")
    .description(
      "Add Carryover's hooks, its MCP server and that server's permission to your settings for a coding agent. " +
        'Everything else in those files stays as it is. Run it again after moving Carryover or Node.',
    )
    .addArgument(harnessArgument('each that is installed'))
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'carryover connect',
        'carryover connect codex',
        'CLAUDE_CONFIG_DIR=~/.claude-work carryover connect claude-code',
      ),
    )
    .action(connect);
}
