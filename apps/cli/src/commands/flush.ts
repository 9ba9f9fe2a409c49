import { type Command, Option } from 'commander';
import { flush, readBacklog, requireSignIn, settleLeftovers, Spool } from '#libs/client';
import { plural } from '#libs/contract';
import { findRecorder } from '#libs/harnesses';
import { describeBacklog, HELD_BACK } from '../capture/wording.js';
import { examples } from '../help.js';
import { type JsonOption, report } from '../output.js';

interface FlushOptions extends JsonOption {
  adopt?: boolean;
  discard?: boolean;
}

async function flushSpool(options: FlushOptions): Promise<void> {
  const spool = new Spool();
  if (!options.discard) requireSignIn();
  let { sent, trouble } = await flush(spool, findRecorder);
  if (options.adopt) {
    await settleLeftovers(spool, 'adopt');
    const again = await flush(spool, findRecorder);
    sent += again.sent;
    trouble = again.trouble;
  }
  const discarded = options.discard ? await settleLeftovers(spool, 'discard') : 0;

  const left = readBacklog(spool, { inbox: false });
  const cause = left.sessions > 0 ? (trouble?.message ?? HELD_BACK) : null;
  const waiting = { sessions: left.sessions, events: left.events, oldest_at: left.oldestAt, cause };
  report(options, { sent, discarded, waiting }, () =>
    [
      `Sent ${plural(sent, 'event')}.`,
      ...(discarded > 0 ? [`Discarded ${plural(discarded, 'event')}.`] : []),
      ...(cause ? [] : ['The spool is empty.']),
    ].join(' '),
  );
  if (cause) throw new Error(`${describeBacklog(left)} ${cause}`);
}

export function registerFlush(program: Command): void {
  program
    .command('flush')
    .summary('Send the spool now.')
    .description(
      'Send what the hooks have recorded on this machine. Exits 0 once the spool is empty, and 1 if some of it must wait.',
    )
    .addOption(
      new Option('--adopt', 'also send, as yourself, what was recorded under another sign-in').conflicts('discard'),
    )
    .option('--discard', 'throw away what cannot be sent')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('carryover flush', 'carryover flush --adopt    # after recording with a mistyped key'),
    )
    .action(flushSpool);
}
