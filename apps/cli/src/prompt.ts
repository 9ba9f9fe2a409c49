// Questions at a terminal.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { InterruptedError } from './interrupt.js';
import { printable } from './output.js';

/** The rest of a paste arrives within this, and must not be left to the shell. */
const PASTE_MS = 100;

async function readLine(signal?: AbortSignal): Promise<string | undefined> {
  // An input that has ended does not say so again, and a second reader would wait for ever.
  if (process.stdin.readableEnded) return undefined;
  // With no output it leaves the terminal as it is, so that Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, signal });
  try {
    for await (const line of lines) return line;
    return undefined;
  } finally {
    lines.close();
  }
}

/** No by default, and at the end of the input. It throws if `signal` aborts. */
export async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  process.stderr.write(`${printable(question)} [y/N] `);
  const line = await readLine(signal);
  if (line === undefined) process.stderr.write('\n');
  signal?.throwIfAborted();
  return /^y(es)?$/i.test(line?.trim() ?? '');
}

/** All the lines that are typed or pasted up to an Enter. The terminal shows none of them. */
export async function askHidden(question: string): Promise<string> {
  // With no output, nothing is echoed. It comes before the question, so that the echo is off by then.
  const terminal = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  const lines: string[] = [];
  process.stderr.write(printable(question));
  try {
    await new Promise<void>((resolve, reject) => {
      terminal.on('line', (line) => lines.push(line)).once('line', () => resolve());
      terminal.on('close', resolve).on('SIGINT', () => reject(new InterruptedError('Interrupted.')));
    });
    for (let seen = 0; seen < lines.length; await sleep(PASTE_MS)) seen = lines.length;
    return [...lines, terminal.line].join('\n');
  } finally {
    terminal.close();
    process.stderr.write('\n');
  }
}
