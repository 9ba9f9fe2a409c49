/* oxlint-disable no-control-regex -- a terminal is driven by control codes */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from '@jest/globals';
import type { Machine, Running } from './machine.js';
import { until } from './until.js';

export const KEYS = { ctrlC: '\x03', ctrlD: '\x04', up: '\x1b[A', tab: '\t', enter: '\r' };

/** `script` is util-linux's, which every Linux has. That of macOS takes other arguments. */
export const describeOnTerminal = process.platform === 'linux' ? describe : describe.skip;

const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** What a very wide terminal would show after this output, with all that has scrolled by. */
function render(output: string) {
  const rows = [''];
  let [row, column] = [0, 0];
  for (const [token, count, action] of output.matchAll(
    /\x1b\[\??(\d*)[\d;]*([A-Za-z])|\x1b[^]?|[\r\n]|[^\x1b\r\n]+/g,
  )) {
    if (token === '\r') column = 0;
    else if (token === '\n') rows[++row] ??= '';
    else if (action === 'G') column = Number(count || 1) - 1;
    else if (action === 'A') row -= Number(count || 1);
    else if (action === 'K' || action === 'J') {
      rows[row] = rows[row].slice(0, column);
      if (action === 'J') rows.length = row + 1;
    } else if (!token.startsWith('\x1b')) {
      rows[row] = rows[row].padEnd(column).slice(0, column) + token + rows[row].slice(column + token.length);
      column += token.length;
    }
  }
  return rows.join('\n');
}

/** The CLI on a pseudo-terminal, with a person's eyes and hands. */
export class Terminal {
  private static count = 0;
  private readonly running: Running;
  private readonly pidFile: string;
  /** How much of the screen has been read. */
  private seen = 0;

  constructor(machine: Machine, args: string[], env: Record<string, string> = {}) {
    this.pidFile = join(machine.folder, `.terminal-${Terminal.count++}.pid`);
    const command = [...machine.command, ...args].map(quote).join(' ');
    const line = `stty cols 1000 rows 50; echo $$ > ${quote(this.pidFile)}; exec ${command}`;
    this.running = machine.spawn(['script', '-qec', line, '/dev/null'], { TERM: 'xterm', ...env }, 'pipe');
  }

  get raw() {
    return this.running.stdout;
  }

  get screen() {
    return render(this.raw);
  }

  get ended() {
    return this.running.ended;
  }

  press(keys: string) {
    this.running.child.stdin!.write(keys);
  }

  paste(text: string) {
    this.press(`\x1b[200~${text.replaceAll('\n', '\r')}\x1b[201~`);
  }

  signal(name: NodeJS.Signals) {
    process.kill(Number(readFileSync(this.pidFile, 'utf8')), name);
    return this.ended;
  }

  /** Waits until the unread part of the screen matches, and gives that part. All but its last line is then read. */
  async see(pattern: RegExp) {
    const unread = () => this.screen.slice(this.seen);
    const text = await until(`the screen shows ${pattern}`, () => pattern.test(unread()) && unread()).catch(
      (error: Error) => Promise.reject(new Error(`${error.message} It shows:\n${this.screen}`)),
    );
    this.seen += String(text).lastIndexOf('\n') + 1;
    return String(text);
  }

  /** Waits for the next empty prompt, and gives what came before it. */
  prompt() {
    return this.see(/\n> $/);
  }

  /** Enters a line, and gives what followed, up to the next prompt or whatever else is awaited. */
  enter(line: string, awaited = /\n> $/) {
    this.press(line + KEYS.enter);
    return this.see(awaited);
  }

  leave() {
    this.press(KEYS.ctrlD);
    return this.ended;
  }
}
