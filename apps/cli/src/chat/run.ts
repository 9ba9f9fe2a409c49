// `carryover run`: one task, with nobody to ask.
import type { Command } from 'commander';
import type { Session } from '#libs/contract';
import { readInput } from '../input.js';
import { outliveOutput, print, printJson, type JsonOption } from '../output.js';
import { nobody } from './attendants.js';
import type { Turn } from './feed.js';
import { demandFits, describeWayBack, HeldSession } from './held-session.js';
import { apiFor, getFolder } from './place.js';
import { onSignals } from './signals.js';
import { createSession, type StartOptions } from './start.js';
import { Screen } from './terminal/screen.js';
import { attend } from './turn.js';

export type RunOptions = StartOptions & JsonOption;

/** By how the turn ended. 2 is for a command line that is wrong. */
const EXIT_CODES = {
  end_turn: 0,
  retries_exhausted: 1,
  budget_reached: 3,
  refusal: 4,
  output_limit: 5,
  interrupted: 130,
};
type Outcome = keyof typeof EXIT_CODES;

async function promptOf(argument: string | undefined, command: Command): Promise<string> {
  const isPiped = argument === '-' || (argument === undefined && !process.stdin.isTTY);
  const text = isPiped ? await readInput('-', { limit: '1 MB for a prompt' }) : (argument ?? '');
  const prompt = text.replaceAll('\r\n', '\n').trim();
  if (prompt === '') command.error('error: give a prompt, as an argument or on standard input');
  demandFits(prompt);
  return prompt;
}

function outcomeOf({ stop }: Turn): Outcome {
  if (!stop || stop.type === 'requires_action') return 'interrupted';
  if (stop.type !== 'end_turn' || !stop.cut_short) return stop.type;
  return stop.cut_short === 'closed' ? 'interrupted' : stop.cut_short;
}

function errorOf({ stop, error }: Turn): Turn['error'] | null {
  if (stop?.type === 'budget_reached') return { code: stop.type, message: stop.message };
  return stop?.type === 'retries_exhausted' && error ? { code: error.code, message: error.message } : null;
}

function report(turn: Turn, session: Session | undefined, { json }: JsonOption): void {
  const outcome = outcomeOf(turn);
  process.exitCode = EXIT_CODES[outcome];
  const { reply } = turn;
  if (json)
    printJson({ session_id: session?.id ?? null, outcome, reply, error: errorOf(turn), usage: session?.usage ?? {} });
  else if ((outcome === 'end_turn' || outcome === 'output_limit') && reply !== '') print(reply.trimEnd());
}

async function carryOut(held: HeldSession, prompt: string, screen: Screen, signal: AbortSignal): Promise<Turn> {
  const { feed } = held;
  for (const { message } of held.session.warnings) screen.line(message, 'yellow');
  await held.say(prompt);
  await attend(held, { attendant: nobody, screen, signal, hint: () => 'Ctrl-C interrupts' });
  if (!feed.isInTurn) return feed.turn;
  if (feed.failure) throw feed.failure;
  screen.line('Interrupted.', 'yellow');
  return { reply: feed.turn.reply };
}

export async function run(argument: string | undefined, options: RunOptions, command: Command): Promise<void> {
  const folder = getFolder(options.cwd);
  const prompt = await promptOf(argument, command);
  const api = await apiFor(folder);
  const screen = new Screen(process.stderr);
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const restoreSignals = onSignals(end, end);
  outliveOutput();
  try {
    const held = new HeldSession({ api, screen, showsReplies: false }, await createSession(api, folder, options));
    const turn = await carryOut(held, prompt, screen, ending.signal).catch(async (error: unknown) => {
      await held.release().catch(() => undefined);
      throw error;
    });
    const session = await held.release();
    if (session && outcomeOf(turn) !== 'end_turn') screen.line(describeWayBack(session), 'dim');
    report(turn, session, options);
  } finally {
    restoreSignals();
  }
}
