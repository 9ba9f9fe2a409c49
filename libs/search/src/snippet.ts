import { fold, tokenize, type Token } from './tokenizer.js';

const LENGTH = 240;
/** The furthest that an edge moves to fall between two words. */
const LONGEST_WORD = 24;
const TOKENIZED_CHARACTERS = 10_000;

type Weights = ReadonlyMap<string, number>;

interface Span {
  start: number;
  end: number;
}

/** The stretch of `text` that best shows why it was found, on one line. `weights` has each query term's. */
export function snippetOf(text: string, phrases: string[], weights: Weights): string {
  const match = text.length > LENGTH ? (findPhrase(text, phrases) ?? densest(text, weights)) : undefined;
  const { start, end } = surround(text, match ?? { start: 0, end: 0 });
  const shown = text
    .slice(start, end)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/^\p{Cs}|\p{Cs}$/gu, '')
    .trim();
  return (/\S/.test(text.slice(0, start)) ? '…' : '') + shown + (/\S/.test(text.slice(end)) ? '…' : '');
}

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function findPhrase(text: string, phrases: string[]): Span | undefined {
  for (const phrase of phrases) {
    const match = new RegExp(escaped(phrase), 'iu').exec(text);
    if (match) return { start: match.index, end: match.index + Math.min(match[0].length, LENGTH) };
  }
  return undefined;
}

/** Tokenizing is slow, so it is done only for pieces that look like a term, once for each, and within a budget. */
function* findTerms(text: string, weights: Weights): Generator<Token> {
  // A stem's last letter need not be its word's: `happi` and `happy`, `hope` and `hoping`.
  const likely = new RegExp([...weights.keys()].map((term) => escaped(term.replace(/(?<=..)[eil]$/, ''))).join('|'));
  const known = new Map<string, Token[]>();
  let budget = TOKENIZED_CHARACTERS;
  for (const { 0: piece, index } of text.matchAll(/\S{1,200}/gu)) {
    let hits = known.get(piece);
    if (!hits) {
      if (!likely.test(fold(piece))) continue;
      if ((budget -= piece.length) < 0) return;
      hits = tokenize(piece).filter(({ term }) => weights.has(term));
      known.set(piece, hits);
    }
    for (const hit of hits) yield { ...hit, start: index + hit.start, end: index + hit.end };
  }
}

/** The first of the spans that fit a snippet and hold the weightiest set of terms. */
function densest(text: string, weights: Weights): Span | undefined {
  let window: Token[] = [];
  let best: Span | undefined;
  let weightToBeat = 0;
  for (const hit of findTerms(text, weights)) {
    // Of each term only the latest hit stays, which keeps the span tight and the window short.
    window = [...window.filter(({ term, start }) => term !== hit.term && hit.end - start <= LENGTH), hit];
    const weight = window.reduce((sum, { term }) => sum + (weights.get(term) ?? 0), 0);
    if (weight <= weightToBeat) continue;
    best = { start: window[0]?.start ?? hit.start, end: hit.end };
    // The same weights, added in another order, may differ in their last digit.
    weightToBeat = weight * (1 + 1e-9);
    if (window.length === weights.size) break;
  }
  return best;
}

/** Widens a span to a snippet's length, more after it than before. */
function surround(text: string, match: Span): Span {
  const room = LENGTH - (match.end - match.start);
  let start = Math.max(0, Math.min(match.start - Math.floor(room / 3), text.length - LENGTH));
  let end = start + LENGTH;
  if (start > 0) start += text.slice(start, Math.min(match.start, start + LONGEST_WORD)).search(/\s/) + 1;
  if (end < text.length)
    end -= /\s\S*$/.exec(text.slice(Math.max(match.end, end - LONGEST_WORD), end))?.[0].length ?? 0;
  return { start, end };
}
