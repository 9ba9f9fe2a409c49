import { ERASED, LIMITS } from '#libs/contract';
import { maskOf, type Mask } from '#libs/platform';
import { isOwnWord } from './vocabulary.js';

/** What stands where a title, an excerpt or a long text was cut. */
const CUT = /\n\[… \d+ characters cut …\]\n|…/g;
const SHORTEST_LINE = 16;

/** A string that is to be erased. It exists only while its request does, and is never sent to Postgres. */
export class Leak {
  /** With either kind of line end or on one line, as it is and as JSON would have it. The longest comes first. */
  readonly spellings: string[];
  readonly mask: Mask;
  /** For text that may have been cut short or quoted: it also takes what a cut left of the string, and its single lines. */
  readonly maskWithPieces: Mask;

  constructor(readonly text: string) {
    const lines = text.split(/\r?\n/);
    const plain = [text, lines.join('\n'), lines.join('\r\n'), text.replace(/\s+/g, ' ')];
    this.spellings = [...new Set([...plain, ...plain.map((spelling) => JSON.stringify(spelling).slice(1, -1))])]
      .filter(({ length }) => length >= LIMITS.shortestErasure)
      .sort((a, b) => b.length - a.length);
    const longest = this.spellings[0]?.length ?? 0;
    const longLines = lines
      .map((line) => line.trim())
      .filter((line) => line.length >= SHORTEST_LINE && !isOwnWord(line));
    this.mask = maskOf((value) => without(this.spellings, value), longest);
    this.maskWithPieces = maskOf(
      (value) => without(longLines, this.withoutPieces(without(this.spellings, value))),
      longest,
    );
  }

  private withoutPieces(text: string): string {
    const cuts = text.match(CUT);
    if (!cuts) return text;
    const parts = text.split(CUT).map((part, index) => {
      const rest = index > 0 ? this.spellings.reduce(withoutTail, part) : part;
      return index < cuts.length ? this.spellings.reduce(withoutHead, rest) + cuts[index] : rest;
    });
    return parts.join('');
  }
}

const without = (strings: string[], text: string): string =>
  strings.reduce((rest, string) => rest.replaceAll(string, ERASED), text);

/** Where the text ends with the start of the string. */
function withoutHead(text: string, spelling: string): string {
  const start = spelling.slice(0, LIMITS.shortestErasure);
  for (let at = text.indexOf(start, text.length - spelling.length); at >= 0; at = text.indexOf(start, at + 1))
    if (spelling.startsWith(text.slice(at))) return text.slice(0, at) + ERASED;
  return text;
}

/** Where the text starts with the end of the string. */
function withoutTail(text: string, spelling: string): string {
  const end = spelling.slice(-LIMITS.shortestErasure);
  for (let at = text.lastIndexOf(end, spelling.length); at >= 0; at = at > 0 ? text.lastIndexOf(end, at - 1) : -1)
    if (spelling.endsWith(text.slice(0, at + end.length))) return ERASED + text.slice(at + end.length);
  return text;
}
