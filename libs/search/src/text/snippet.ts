import type { Matcher, Span } from './matcher.js';
import type { Token } from './tokenizer.js';

/** The furthest that an edge moves to fall between two words. */
const LONGEST_WORD = 24;

export interface Snippet {
  /** Plain, on one line. */
  text: string;
  /** In order, and apart from each other. */
  highlights: Span[];
}

/** About `length` characters of `text` that best show why it was found. Where no word matches, from `otherwise`. */
export function snippetOf(text: string, matcher: Matcher, length: number, otherwise = 0): Snippet {
  const match = text.length > length ? (matcher.phrasesIn(text)[0] ?? densest(text, matcher, length)) : undefined;
  const { start, end } = surround(
    text,
    match ?? { start: otherwise, end: Math.min(otherwise + length, text.length) },
    length,
  );
  const middle = text
    .slice(start, end)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/^\p{Cs}|\p{Cs}$/gu, '')
    .trim();
  const shown = (/\S/.test(text.slice(0, start)) ? '…' : '') + middle + (/\S/.test(text.slice(end)) ? '…' : '');
  return { text: shown, highlights: merged([...matcher.phrasesIn(shown), ...matcher.termsIn(shown)]) };
}

function merged(spans: Span[]): Span[] {
  const apart: Span[] = [];
  for (const { start, end } of spans.toSorted((one, other) => one.start - other.start)) {
    const last = apart.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else apart.push({ start, end });
  }
  return apart;
}

/** The first of the spans that fit a snippet and hold the weightiest set of terms. */
function densest(text: string, matcher: Matcher, length: number): Span | undefined {
  const { weights } = matcher;
  let window: Token[] = [];
  let best: Span | undefined;
  let weightToBeat = 0;
  for (const hit of matcher.termsIn(text)) {
    // Of each term only the latest hit stays, which keeps the span tight and the window short.
    window = [...window.filter(({ term, start }) => term !== hit.term && hit.end - start <= length), hit];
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
function surround(text: string, match: Span, length: number): Span {
  const room = Math.max(0, length - (match.end - match.start));
  let start = Math.max(0, Math.min(match.start - Math.floor(room / 3), text.length - length));
  let end = start + length;
  if (start > 0) start += text.slice(start, Math.min(match.start, start + LONGEST_WORD)).search(/\s/) + 1;
  if (end < text.length)
    end -= /\s\S*$/.exec(text.slice(Math.max(match.end, end - LONGEST_WORD), end))?.[0].length ?? 0;
  return { start, end };
}
