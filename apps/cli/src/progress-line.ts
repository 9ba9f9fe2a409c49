import { warn } from './output.js';

export const CLEAR_LINE = '\r\u001b[K';
const EVERY_MS = process.stderr.isTTY ? 100 : 5000;

/** On standard error: one line that a terminal redraws, and elsewhere a new one now and then. */
export class ProgressLine {
  private shownAt = Date.now();

  show(text: string): void {
    if (Date.now() - this.shownAt < EVERY_MS) return;
    this.shownAt = Date.now();
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE + text);
    else warn(text);
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  }
}
