import { fold, tokenize, type Token } from './tokenizer.js';

const LENGTH = 240;
/** The furthest that an edge moves to fall between two words. */
const LONGEST_WORD = 24;
const BLOCK = 1000;
const BLOCKS_READ = 8;

type Weights = ReadonlyMap<string, number>;

interface Span {
  start: number;
  end: number;
}

interface Passage extends Span {
  weight: number;
}

/** The stretch of `text` that best shows why it was found, on one line. `weights` has each query term's. */
export function snippetOf(text: string, phrases: string[], weights: Weights): string {
  const match = text.length > LENGTH ? (findPhrase(text, phrases) ?? findPassage(text, weights)) : undefined;
  const { start, end } = surround(text, match ?? { start: 0, end: 0 });
  const shown = text
    .slice(start, end)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/^\p{Cs}|\p{Cs}$/gu, '')
    .trim();
  return (/\S/.test(text.slice(0, start)) ? '…' : '') + shown + (/\S/.test(text.slice(end)) ? '…' : '');
}

function findPhrase(text: string, phrases: string[]): Span | undefined {
  for (const phrase of phrases) {
    const match = new RegExp(phrase.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'iu').exec(text);
    if (match) return { start: match.index, end: match.index + Math.min(match[0].length, LENGTH) };
  }
  return undefined;
}

/** Tokenizing is slow, so of a long text only the blocks that look most promising are read. */
function findPassage(text: string, weights: Weights): Span | undefined {
  const blocks = Array.from({ length: Math.ceil(text.length / BLOCK) }, (_, index) => {
    const offset = index * BLOCK;
    const block = text.slice(offset, offset + BLOCK + LENGTH);
    return { offset, block, promise: promiseOf(fold(block), weights) };
  });
  let best: Passage | undefined;
  for (const { offset, block, promise } of blocks.sort((a, b) => b.promise - a.promise).slice(0, BLOCKS_READ)) {
    if (!beats(promise, best)) break;
    const found = densest(block, weights);
    if (found && beats(found.weight, best)) best = { ...found, start: offset + found.start, end: offset + found.end };
  }
  return best;
}

/** The weight of the terms that a block may have. A stem's last letter need not be its word's: `happi`, `happy`. */
function promiseOf(folded: string, weights: Weights): number {
  const mayHave = (term: string): boolean => folded.includes(term.replace(/(?<=..)[eil]$/, ''));
  return [...weights].reduce((sum, [term, weight]) => (mayHave(term) ? sum + weight : sum), 0);
}

/** The same weights, added in another order, may differ in their last digit. */
const beats = (weight: number, best: Passage | undefined): boolean => weight > (best?.weight ?? 0) * (1 + 1e-9);

/** The first of the spans that fit a snippet and hold the weightiest set of terms. */
function densest(text: string, weights: Weights): Passage | undefined {
  let window: Token[] = [];
  let best: Passage | undefined;
  for (const hit of tokenize(text).filter(({ term }) => weights.has(term))) {
    // Of each term only the latest hit stays, which keeps the span tight and the window short.
    window = [...window.filter(({ term, start }) => term !== hit.term && hit.end - start <= LENGTH), hit];
    const weight = window.reduce((sum, { term }) => sum + (weights.get(term) ?? 0), 0);
    const start = window[0]?.start ?? hit.start;
    if (beats(weight, best)) best = { start, end: Math.min(hit.end, start + LENGTH), weight };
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
