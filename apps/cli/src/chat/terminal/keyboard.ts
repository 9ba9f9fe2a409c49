import { emitKeypressEvents, type Key } from 'node:readline';

const MARK_PASTES = '\u001b[?2004h';
const STOP_MARKING_PASTES = '\u001b[?2004l';

/** A key, or all of a paste, whose line ends are then not taken for Enter. */
export type Stroke = { text: string | undefined; key: Key } | { pasted: string };

export const isCtrl = (stroke: Stroke, name: string): boolean =>
  'key' in stroke && stroke.key.ctrl === true && stroke.key.name === name;

function takeTerminal(): void {
  process.stdin.setRawMode(true);
  process.stdout.write(MARK_PASTES);
}

function giveTerminalBack(): void {
  process.stdout.write(STOP_MARKING_PASTES);
  process.stdin.setRawMode(false);
}

/** Raw mode turns Ctrl-Z into a key, so the stop is ours to send. It returns after `fg`. */
export function suspend(): void {
  giveTerminalBack();
  process.kill(0, 'SIGTSTP');
  takeTerminal();
}

/** Reads the terminal key by key, until the returned function is called. */
export function readKeyboard(onStroke: (stroke: Stroke) => void, onGone: () => void): () => void {
  const { stdin } = process;
  let pasted: string | undefined;
  const onKey = (text: string | undefined, key: Key): void => {
    if (key.name === 'paste-start') pasted = '';
    else if (pasted === undefined) onStroke({ text, key });
    else if (key.name !== 'paste-end') pasted += text ?? '';
    else {
      onStroke({ pasted: pasted.replace(/\r\n?/g, '\n') });
      pasted = undefined;
    }
  };
  emitKeypressEvents(stdin);
  // A terminal that has hung up also fails the attempt to give it back.
  stdin.on('keypress', onKey).on('end', onGone).on('error', onGone).resume();
  takeTerminal();
  return () => {
    giveTerminalBack();
    stdin.off('keypress', onKey).pause();
  };
}
