import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, Option } from 'commander';
import { flush, type Outcome, readBacklog, requireSignIn, settleLeftovers, Spool, waitLeftMs } from '#libs/client';
import { plural } from '#libs/contract';
import { findRecorder } from '#libs/harnesses';
import { describeBacklog, HELD_BACK } from '../capture/wording.js';
import { examples } from '../help.js';
import { type JsonOption, report, warn } from '../output.js';
import { workspaceName } from '../workspaces.js';

/** Waits for `retry-after` after which nothing more got through. */
const MOST_IDLE_WAITS = 3;

const REDIRECT = ' To send them to one of those, run `carryover flush --adopt --workspace NAME`.';

interface FlushOptions extends JsonOption {
  adopt?: boolean;
  discard?: boolean;
  workspace?: string;
}

async function flushPatiently(spool: Spool): Promise<Outcome> {
  let sent = 0;
  for (let idleWaits = 0; ; idleWaits += 1) {
    const outcome = await flush(spool, findRecorder);
    sent += outcome.sent;
    if (outcome.sent > 0) idleWaits = 0;
    if (!outcome.trouble?.retryAt || idleWaits === MOST_IDLE_WAITS) return { ...outcome, sent };
    warn(`${outcome.trouble.message} Waiting; Ctrl-C loses nothing.`);
    await sleep(waitLeftMs(outcome.trouble));
  }
}

async function flushSpool(options: FlushOptions, command: Command): Promise<void> {
  if (options.workspace && !options.adopt)
    command.error('error: a session goes to the workspace that it was recorded for. To change that, add --adopt');
  const spool = new Spool();
  if (!options.discard) requireSignIn();
  let { sent, trouble } = await flushPatiently(spool);
  if (options.adopt) {
    await settleLeftovers(spool, 'adopt', options.workspace);
    const again = await flushPatiently(spool);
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
  if (cause) throw new Error(`${describeBacklog(left)} ${cause}${trouble?.kind === 'workspace' ? REDIRECT : ''}`);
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
    .option('--workspace <name>', 'with --adopt: send what cannot be sent to this workspace instead', workspaceName)
    .option('--discard', 'throw away what cannot be sent')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('carryover flush', 'carryover flush --adopt    # after recording with a mistyped key'),
    )
    .action(flushSpool);
}
