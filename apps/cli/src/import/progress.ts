import { size } from '../format.js';
import { ProgressLine } from '../progress-line.js';

/** How far an import has come. */
export class Progress {
  private readonly line = new ProgressLine();
  private done = 0;
  private bytesDone = 0;

  constructor(
    private readonly noun: string,
    private readonly count: number,
    private readonly bytes = 0,
  ) {}

  /** With the bytes read so far of the one under way. */
  show(bytes = 0): void {
    const share = this.bytes > 0 ? `, ${size(this.bytesDone + bytes)} of ${size(this.bytes)}` : '';
    this.line.show(`${this.noun} ${this.done + 1} of ${this.count}${share}`);
  }

  passed(bytes = 0): void {
    this.done += 1;
    this.bytesDone += bytes;
  }

  clear(): void {
    this.line.clear();
  }
}
