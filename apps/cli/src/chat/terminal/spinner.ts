import type { Screen } from './screen.js';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

/** The sign that a turn is under way, and for how long it has been. */
export class Spinner {
  private readonly startedAt = Date.now();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly screen: Screen,
    private readonly note: () => string,
  ) {}

  show(): void {
    if (this.timer || !this.screen.canRedraw) return;
    this.timer = setInterval(() => this.draw(), FRAME_MS);
    this.draw();
  }

  hide(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.screen.setFooter(undefined);
  }

  private draw(): void {
    const elapsed = Date.now() - this.startedAt;
    const frame = FRAMES.charAt(Math.floor(elapsed / FRAME_MS) % FRAMES.length);
    const text = `${frame} Working (${Math.floor(elapsed / 1000)} s)  ${this.note()}`;
    this.screen.setFooter(this.screen.statusLine(text));
  }
}
