import type { Command } from 'commander';
import { isToken, readBacklog, removeSignIn, Spool, type SignIn } from '#libs/client';
import { describeBacklog } from '../capture/wording.js';
import { leaf } from '../help.js';
import { type JsonOption, report, warn } from '../output.js';
import { endToken, sendWhatWaits, usableSignIn } from '../sign-in/saved.js';

function describe(signIn: SignIn | undefined, ended: boolean): string {
  if (!signIn) return 'This machine was not signed in.';
  if (ended) return `Signed out of ${signIn.url}. Nothing more is recorded on this machine.`;
  if (isToken(signIn.key)) return `Removed this machine's sign-in to ${signIn.url}.`;
  return `Forgot the API key for ${signIn.url}. It is not revoked: \`carryover key revoke\` does that.`;
}

async function logout(options: JsonOption): Promise<void> {
  const signIn = usableSignIn();
  // While the token still works.
  if (signIn) await sendWhatWaits();
  const fault = signIn && (await endToken(signIn));
  removeSignIn();

  const ended = signIn !== undefined && isToken(signIn.key) && !fault;
  const left = readBacklog(new Spool());
  report(options, { url: signIn?.url ?? null, token_ended: ended, unsent_events: left.events }, () =>
    describe(signIn, ended),
  );
  if (fault)
    warn(`The server was not told, so the token works until it expires or \`carryover key revoke\` ends it. ${fault}`);
  if (left.sessions > 0)
    warn(`${describeBacklog(left)} They go when you sign in again; \`carryover flush --discard\` throws them away.`);
  if (process.env.CARRYOVER_API_KEY?.trim())
    warn('CARRYOVER_API_KEY is still set, and signs you in until you unset it.');
}

export function registerLogout(program: Command): void {
  leaf(
    program,
    'logout',
    "Send what waits in the spool, end this machine's token and remove it. An API key is only forgotten.",
    'carryover logout',
  )
    .summary('Sign this machine out.')
    .action(logout);
}
