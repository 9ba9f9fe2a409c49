import type { Command } from 'commander';
import { runChecks } from '../capture/checks.js';
import { examples } from '../help.js';
import { type JsonOption, report } from '../output.js';

const LABELS = { ok: 'ok  ', warning: 'note', failed: 'FAIL' };

async function doctor(options: JsonOption): Promise<void> {
  const checks = await runChecks();
  const ok = checks.every(({ status }) => status !== 'failed');
  const width = Math.max(...checks.map(({ name }) => name.length));
  report(options, { ok, checks }, () =>
    checks.map(({ name, status, detail }) => `${LABELS[status]}  ${name.padEnd(width)}  ${detail}`).join('\n'),
  );
  if (!ok) process.exitCode = 1;
}

export function registerDoctor(program: Command): void {
  program
    .command('doctor')
    .summary('Check the server, the sign-in, the hooks, the capture rules and the spool.')
    .description(
      'Check that capture works on this machine, and say how to mend what does not. Exits 1 if a check fails.',
    )
    .option('--json', 'print JSON')
    .addHelpText('after', examples('carryover doctor', 'carryover doctor --json'))
    .action(doctor);
}
