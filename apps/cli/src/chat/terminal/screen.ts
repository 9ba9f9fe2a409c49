import { printable } from '../../output.js';
import { CLEAR_LINE } from '../../progress-line.js';

const STYLES = { plain: '', bold: '1', dim: '2', red: '31', green: '32', yellow: '33', cyan: '36' };
export type Style = keyof typeof STYLES;

/** What stays below the text that scrolls by: a line being edited, or a sign of work. */
export interface Footer {
  draw(): void;
  erase(): void;
}

/** Where a conversation is shown. It escapes every text itself, so no piece of one can drive the terminal. */
export class Screen {
  readonly canRedraw: boolean;
  private readonly hasColor: boolean;
  private footer?: Footer;
  /** The end of a line that is still being written. */
  private openLine = '';
  private afterGap = true;

  constructor(readonly stream: NodeJS.WriteStream) {
    this.canRedraw = stream.isTTY && process.env.TERM !== 'dumb';
    this.hasColor = this.canRedraw && !process.env.NO_COLOR;
  }

  get columns(): number {
    return this.stream.columns || 100;
  }

  /** Whether a streamed text has stopped at the end of a sentence, where a line break does no harm. */
  get endsSentence(): boolean {
    return /[.:!?]$/.test(this.openLine);
  }

  paint(text: string, style: Style): string {
    return this.hasColor && style !== 'plain' ? `\u001b[${STYLES[style]}m${printable(text)}\u001b[0m` : printable(text);
  }

  line(text: string, style: Style = 'plain'): void {
    this.endLine();
    this.piece(`${text}\n`, style);
  }

  /** One empty line, however often it is asked for. */
  gap(): void {
    this.endLine();
    if (!this.afterGap) this.piece('\n');
    this.afterGap = true;
  }

  piece(text: string, style: Style = 'plain'): void {
    if (text === '') return;
    const isEnded = text.endsWith('\n');
    if (!this.openLine) this.footer?.erase();
    this.stream.write(isEnded ? `${this.paint(text.slice(0, -1), style)}\n` : this.paint(text, style));
    this.openLine = isEnded ? '' : text.slice(-1);
    this.afterGap = false;
    if (isEnded) this.footer?.draw();
  }

  endLine(): void {
    if (this.openLine) this.piece('\n');
  }

  /** For a line that was written by other means, as the editor writes its own. */
  noteLine(): void {
    this.afterGap = false;
  }

  /** A footer waits while a line is open, since it could be erased only with that line. */
  setFooter(footer: Footer | undefined): void {
    if (!this.openLine) this.footer?.erase();
    this.footer = footer;
    if (!this.openLine) footer?.draw();
  }

  /** A footer of one line, cut so that it cannot wrap even if every character past ASCII is a wide one. */
  statusLine(text: string): Footer {
    let room = this.columns - 1;
    const fitting = Array.from(printable(text).replace(/\s/g, ' ')).filter(
      (character) => (room -= character > '~' ? 2 : 1) >= 0,
    );
    return {
      draw: () => this.stream.write(this.paint(fitting.join(''), 'dim')),
      erase: () => this.stream.write(CLEAR_LINE),
    };
  }
}
