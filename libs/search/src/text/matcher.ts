import { startsOf } from './english.js';
import { escaped, type Phrase } from './query.js';
import { fold, tokenize, type Token } from './tokenizer.js';

export interface Span {
  start: number;
  end: number;
}

export interface WeightedTerm {
  term: string;
  weight: number;
  /** It stands for every term that starts so. */
  isPrefix: boolean;
}

/** Of one text. It is spent only on pieces that look like a term and have not been seen before. */
const TOKENIZED_CHARACTERS = 10_000;
const MOST_MATCHES = 5000;
const LONGEST_PIECE = 200;

/** Finds one query's terms in texts. Tokenizing is slow, so it does as little of that as it can. */
export class Matcher {
  readonly weights: ReadonlyMap<string, number>;
  private readonly prefixes: string[];
  private readonly phrases: RegExp[];
  private readonly likely: RegExp;
  /** Finds where a term may start, or a letter that must be folded to tell. */
  private readonly scanner: RegExp;
  private readonly known = new Map<string, Token[]>();

  constructor(terms: WeightedTerm[], phrases: Phrase[]) {
    this.weights = new Map(terms.map(({ term, weight }) => [term, weight]));
    this.prefixes = terms.filter(({ isPrefix }) => isPrefix).map(({ term }) => term);
    this.phrases = phrases.map(({ pattern }) => new RegExp(pattern, 'giu'));
    this.likely = new RegExp(terms.flatMap(({ term }) => startsOf(term).map(escaped)).join('|'));
    this.scanner = new RegExp(String.raw`${this.likely.source}|[^\0-~\s]`, 'gi');
  }

  /** In the order of the text, each with the query's own term. */
  termsIn(text: string): Token[] {
    const matches: Token[] = [];
    let budget = TOKENIZED_CHARACTERS;
    for (const { start, end } of this.likelyPieces(text)) {
      const piece = text.slice(start, end);
      let found = this.known.get(piece);
      if (!found) {
        const isLikely = this.likely.test(fold(piece));
        if (isLikely && (budget -= piece.length) < 0) continue;
        found = isLikely ? tokenize(piece).flatMap((token) => this.asMatch(token)) : [];
        this.known.set(piece, found);
      }
      for (const match of found) matches.push({ ...match, start: start + match.start, end: start + match.end });
      if (matches.length >= MOST_MATCHES) break;
    }
    return matches;
  }

  /** The first place of each phrase. */
  phrasesIn(text: string): Span[] {
    return this.phrases.flatMap((phrase) => {
      const [match] = text.matchAll(phrase);
      return match ? [{ start: match.index, end: match.index + match[0].length }] : [];
    });
  }

  private asMatch(token: Token): Token[] {
    const term = this.weights.has(token.term)
      ? token.term
      : this.prefixes.find((start) => token.term.startsWith(start));
    return term === undefined ? [] : [{ ...token, term }];
  }

  private *likelyPieces(text: string): Generator<Span> {
    const isInPiece = (index: number): boolean => text.charCodeAt(index) > 32;
    for (let reached = 0; ;) {
      this.scanner.lastIndex = reached;
      const found = this.scanner.exec(text);
      if (!found) return;
      let [start, end] = [found.index, found.index + 1];
      while (start > reached && found.index - start < LONGEST_PIECE && isInPiece(start - 1)) start -= 1;
      while (end - found.index < LONGEST_PIECE && isInPiece(end)) end += 1;
      reached = end;
      yield { start, end };
    }
  }
}
