// `carryover chat`: ties a conversation to this process's terminal and signals.
import { outliveOutput } from '../output.js';
import { complete } from './commands.js';
import { Conversation, type ChatOptions } from './conversation.js';
import { apiFor, getFolder } from './place.js';
import { onSignals } from './signals.js';
import type { Input } from './terminal/input.js';
import { PipedInput } from './terminal/piped-input.js';
import { Screen } from './terminal/screen.js';
import { TypedInput } from './terminal/typed-input.js';

const EXIT_INTERRUPTED = 130;

export async function chat(options: ChatOptions): Promise<void> {
  outliveOutput();
  const home = { folder: getFolder(options.cwd), isChosen: options.cwd !== undefined };
  const screen = new Screen(process.stdout);
  const talk = new Conversation({ api: await apiFor(home.folder), screen, showsReplies: true }, home, options);
  const leave = (): void => talk.leave();
  const restoreSignals = onSignals(() => talk.interrupt() || leave(), leave);
  let input: Input | undefined;
  try {
    await talk.begin();
    input =
      process.stdin.isTTY && screen.canRedraw ? new TypedInput(screen, talk, complete) : new PipedInput(screen, talk);
    await talk.converse(input);
  } finally {
    input?.close();
    // From here on the terminal sends Ctrl-C as a signal, for when a server that does not answer holds up the end.
    process.once('SIGINT', () => process.exit(EXIT_INTERRUPTED));
    await talk.end().finally(restoreSignals);
  }
}
