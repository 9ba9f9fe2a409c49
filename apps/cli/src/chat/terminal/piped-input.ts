import { createInterface } from 'node:readline';
import { redactText } from '#libs/redaction';
import { unlessAborted } from '../signals.js';
import type { Controls, Input } from './input.js';
import type { Screen } from './screen.js';

/** A message or command on each line. They were written before any question was asked, so none counts as an answer. */
export class PipedInput implements Input {
  private readonly reader = createInterface({ input: process.stdin, terminal: false, crlfDelay: Infinity });
  private readonly lines = this.reader[Symbol.asyncIterator]();
  /** Outlives a read that was aborted, so that its line is not lost. */
  private next?: Promise<IteratorResult<string>>;

  constructor(
    private readonly screen: Screen,
    private readonly controls: Controls,
  ) {}

  async readMessage(signal: AbortSignal): Promise<string | undefined> {
    const read = await unlessAborted((this.next ??= this.lines.next()), signal);
    if (!read) return undefined;
    this.next = undefined;
    if (read.done) this.controls.leave();
    const line = read.done ? '' : read.value.trim();
    if (line !== '') this.screen.line(`> ${redactText(line)}`, 'bold');
    return line;
  }

  hint(): string {
    return 'Ctrl-C interrupts';
  }

  close(): void {
    this.reader.close();
    process.stdin.destroy();
  }
}
