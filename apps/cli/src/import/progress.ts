import { size } from '../format.js';
import { warn } from '../output.js';

const EVERY_MS = process.stderr.isTTY ? 100 : 5000;
const CLEAR_LINE = '\r\u001b[K';

/** On standard error: one line that a terminal redraws, and elsewhere a new one now and then. */
export class Progress {
  private shownAt = Date.now();
  private done = 0;
  private bytesDone = 0;

  constructor(
    private readonly noun: string,
    private readonly count: number,
    private readonly bytes = 0,
  ) {}

  /** With the bytes read so far of the one under way. */
  show(bytes = 0): void {
    if (Date.now() - this.shownAt < EVERY_MS) return;
    this.shownAt = Date.now();
    const share = this.bytes > 0 ? `, ${size(this.bytesDone + bytes)} of ${size(this.bytes)}` : '';
    const line = `${this.noun} ${this.done + 1} of ${this.count}${share}`;
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE + line);
    else warn(line);
  }

  passed(bytes = 0): void {
    this.done += 1;
    this.bytesDone += bytes;
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  }
}
