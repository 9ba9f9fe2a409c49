import type { Command } from 'commander';
import { getConnector, harnessArgument, thisMachine, withReceipts } from '../capture/installation.js';
import { examples } from '../help.js';
import { type JsonOption, report } from '../output.js';

function disconnect(harness: string, options: JsonOption): void {
  const connector = getConnector(harness);
  const { files } = withReceipts((receipts) => connector.disconnect(thisMachine(), receipts));
  report(options, { harness, files }, () => {
    const changed = files.filter((file) => file.changed).map(({ path }) => `  restored ${path}`);
    return [`${connector.title} ${changed.length > 0 ? 'is disconnected' : 'was not connected'}.`, ...changed].join(
      '\n',
    );
  });
}

export function registerDisconnect(program: Command): void {
  program
    .command('disconnect')
    .summary('Take Carryover out of a coding agent.')
    .description('Remove what `connect` added, and nothing else. Recorded sessions and the spool stay.')
    .addArgument(harnessArgument())
    .option('--json', 'print JSON')
    .addHelpText('after', examples('carryover disconnect claude-code'))
    .action(disconnect);
}
