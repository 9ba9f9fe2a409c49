export interface ToolResult {
  text: string;
  isError: boolean;
}

/** Of a tool's output. With our notes, a result stays under 60,000, and so the server never cuts it. */
export const MOST_CHARACTERS = 58_000;
const HALF = MOST_CHARACTERS / 2;

/** Collects any amount of output in bounded memory, by keeping its start and its end. */
export class Output {
  private head = '';
  private tail = '';
  private length = 0;

  add(text: string): this {
    const room = HALF - this.head.length;
    this.head += text.slice(0, room);
    this.tail = (this.tail + text.slice(room)).slice(-HALF);
    this.length += text.length;
    return this;
  }

  toString(): string {
    const leftOut = this.length - MOST_CHARACTERS;
    const gap = leftOut > 0 ? `\n[${leftOut} characters are left out here.]\n` : '';
    return (this.head + gap + this.tail).toWellFormed();
  }
}

/** As many of the first lines as fit in a result. */
export class Lines {
  readonly kept: string[] = [];
  isFull = false;
  private length = 0;

  add(line: string): void {
    this.length += line.length + 1;
    this.isFull = this.length > MOST_CHARACTERS;
    if (!this.isFull) this.kept.push(line);
  }
}
