import type { Command } from 'commander';
import { CONNECTORS, type Connector, type Outcome } from '#libs/harnesses';
import { forEachHarness, getConnector, harnessArgument, thisMachine, withReceipts } from '../capture/installation.js';
import { examples } from '../help.js';
import { type JsonOption, report, reportList } from '../output.js';

type Disconnection = Pick<Outcome, 'files'> & { harness: string };

function disconnectOne(connector: Connector): Disconnection {
  const { files } = withReceipts((receipts) => connector.disconnect(thisMachine(), receipts));
  return { harness: connector.harness, files };
}

function describe({ harness, files }: Disconnection): string {
  const changed = files.filter((file) => file.changed).map(({ path }) => `  restored ${path}`);
  const outcome = changed.length > 0 ? 'is disconnected' : 'was not connected';
  return [`${getConnector(harness).title} ${outcome}.`, ...changed].join('\n');
}

async function disconnect(harness: string | undefined, options: JsonOption): Promise<void> {
  if (harness) return report(options, disconnectOne(getConnector(harness)), describe);
  const all = await forEachHarness(CONNECTORS, disconnectOne);
  const done = all.filter(({ files }) => files.some(({ changed }) => changed));
  reportList(options, done, () => done.map(describe).join('\n'), 'Nothing was disconnected.');
}

export function registerDisconnect(program: Command): void {
  program
    .command('disconnect')
    .summary('Take Carryover out of your coding agents.')
    .description('Remove what `connect` added, and nothing else. Recorded sessions and the spool stay.')
    .addArgument(harnessArgument('each that is connected'))
    .option('--json', 'print JSON')
    .addHelpText('after', examples('carryover disconnect', 'carryover disconnect claude-code'))
    .action(disconnect);
}
