import type { Piece, PreviewType } from '#libs/sessions';

const EVERY_MS = 60;

/** Gathers a reply's pieces, and passes them on a few times a second. One write that fails ends the preview, and not the step. */
export class PreviewWriter {
  private readonly unsent: Piece[] = [];
  private position = 0;
  private timer?: NodeJS.Timeout;
  private isOver = false;

  constructor(private readonly write: (pieces: Piece[]) => Promise<void>) {}

  readonly add = (type: PreviewType, text: string): void => {
    if (this.isOver || text === '') return;
    const last = this.unsent.at(-1);
    if (last?.type === type) last.text += text;
    else this.unsent.push({ position: ++this.position, type, text });
    this.timer ??= setTimeout(() => void this.flush(), EVERY_MS);
  };

  stop(): void {
    this.isOver = true;
    clearTimeout(this.timer);
  }

  /** One at a time, so that a reader never finds a later piece before an earlier one. */
  private async flush(): Promise<void> {
    await this.write(this.unsent.splice(0)).catch(() => this.stop());
    this.timer = this.unsent.length > 0 && !this.isOver ? setTimeout(() => void this.flush(), EVERY_MS) : undefined;
  }
}
