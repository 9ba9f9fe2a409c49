import { clearScreenDown, createInterface, cursorTo, moveCursor, type Interface, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';
import type { Footer } from './screen.js';

export interface LineOptions {
  prompt: string;
  history?: string[];
  /** What Tab may make of a line. */
  complete?: (line: string) => string[];
}

/** One line under Node's editor. It is handed its keys, and does not read the terminal itself. */
export class LineEditor implements Footer {
  private readonly editor: Interface;
  private isEntered = false;

  constructor(
    private readonly output: NodeJS.WriteStream,
    { prompt, history = [], complete = () => [] }: LineOptions,
    onEnter: (line: string) => void,
  ) {
    this.editor = createInterface({
      input: new PassThrough(),
      output,
      terminal: true,
      prompt,
      history: [...history],
      historySize: history.length + 1,
      completer: (line: string) => [complete(line), line],
    });
    this.editor.once('line', (line) => {
      this.isEntered = true;
      onEnter(line);
    });
  }

  get line(): string {
    return this.editor.line;
  }

  type(text: string | undefined, key?: Key): void {
    this.editor.write(text ?? '', key);
  }

  clear(): void {
    this.type('', { ctrl: true, name: 'e' });
    this.type('', { ctrl: true, name: 'u' });
  }

  draw(): void {
    // The editor starts by going up to where it believes its first row to be.
    this.output.write('\n'.repeat(this.editor.getCursorPos().rows));
    this.editor.prompt(true);
  }

  /** A line that was entered stays, as part of the conversation. */
  erase(): void {
    if (this.isEntered) return;
    moveCursor(this.output, 0, -this.editor.getCursorPos().rows);
    cursorTo(this.output, 0);
    clearScreenDown(this.output);
  }

  close(): void {
    this.editor.close();
  }
}
