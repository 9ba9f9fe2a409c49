import { tokenize, type Token } from './tokenizer.js';

const LENGTH = 240;
/** The furthest that an edge moves to fall between two words. */
const LONGEST_WORD = 24;

interface Span {
  start: number;
  end: number;
}

/** The stretch of `text` that best shows why it was found, on one line. `weights` has each query term's. */
export function snippetOf(text: string, phrases: string[], weights: ReadonlyMap<string, number>): string {
  const match = text.length > LENGTH ? (findPhrase(text, phrases) ?? densest(text, weights)) : undefined;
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

/** The first of the spans that fit a snippet and hold the weightiest set of terms. */
function densest(text: string, weights: ReadonlyMap<string, number>): Span | undefined {
  const hits = tokenize(text).filter(({ term }) => weights.has(term));
  const window: Token[] = [];
  let best: (Span & { weight: number }) | undefined;
  for (const hit of hits) {
    // Of each term only the latest hit stays, which keeps the span tight and the window short.
    const kept = window.filter(({ term, start }) => term !== hit.term && hit.end - start <= LENGTH);
    window.splice(0, Infinity, ...kept, hit);
    const weight = window.reduce((sum, { term }) => sum + (weights.get(term) ?? 0), 0);
    if (best && weight <= best.weight + 1e-9) continue;
    const start = window[0]?.start ?? hit.start;
    best = { start, end: Math.min(hit.end, start + LENGTH), weight };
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
