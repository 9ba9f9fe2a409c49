import { size } from '../format.js';
import { warn } from '../output.js';

const EVERY_MS = process.stderr.isTTY ? 100 : 5000;
const CLEAR_LINE = '\r\u001b[K';

/** On standard error: one line that a terminal redraws, and elsewhere a new one now and then. */
export class Progress {
  private shownAt = Date.now();
  private sessionsDone = 0;
  private bytesDone = 0;

  constructor(
    private readonly sessions: number,
    private readonly bytes: number,
  ) {}

  /** With the bytes read so far of the session under way. */
  show(bytes: number): void {
    if (Date.now() - this.shownAt < EVERY_MS) return;
    this.shownAt = Date.now();
    const line = `Session ${this.sessionsDone + 1} of ${this.sessions}, ${size(this.bytesDone + bytes)} of ${size(this.bytes)}`;
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE + line);
    else warn(line);
  }

  passed(bytes: number): void {
    this.sessionsDone += 1;
    this.bytesDone += bytes;
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  }
}
