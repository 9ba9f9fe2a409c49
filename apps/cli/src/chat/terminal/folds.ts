import { printable } from '../../output.js';

const LABEL = /\[#\d+ [^\]]*\]/g;
const SHOWN = 30;

/** The line editor knows only one line, so a text of several stands in it as a label. */
export class Folds {
  private readonly texts = new Map<string, string>();

  fold(text: string): string {
    if (!/\p{Cc}/u.test(text) && printable(text) === text) return text;
    const lines = text.trim().split('\n');
    const start = Array.from(printable(lines[0] ?? '').replace(/[\s\]]+/g, ' ')).slice(0, SHOWN);
    const label = `[#${this.texts.size + 1} ${start.join('')}…${lines.length > 1 ? ` ${lines.length} lines` : ''}]`;
    this.texts.set(label, text);
    return label;
  }

  unfold(line: string): string {
    return line.replace(LABEL, (label) => this.texts.get(label) ?? label);
  }
}
