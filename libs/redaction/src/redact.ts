import { DETECTORS, SHORTEST_TOKEN } from './detectors.js';
import { type Finding, MASK } from './values.js';

export interface Secret {
  /** Counted from 1. */
  line: number;
  /** In words, such as `GitHub token`. */
  kind: string;
}

const SHORTEST_TEXT_WITH_A_SECRET = 8;

/** Most keys and names are. Any secret but a token has a sign or a space before it. */
export const isShortWord = (text: string): boolean => text.length < SHORTEST_TOKEN && /^[\w./-]*$/.test(text);

/** In order, with overlaps merged. Of two that start together, the earlier detector, which is more exact, names it. */
function find(text: string): Finding[] {
  if (text.length < SHORTEST_TEXT_WITH_A_SECRET || isShortWord(text)) return [];
  const merged: Finding[] = [];
  for (const finding of DETECTORS.flatMap((detect) => [...detect(text)]).sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && finding.start < last.end) {
      last.end = Math.max(last.end, finding.end);
      if (finding.confidence === 'certain') last.confidence = 'certain';
    } else {
      merged.push(finding);
    }
  }
  return merged;
}

/** Masks everything that may be a secret, and leaves the name or header in front of it. */
export function redactText(text: string): string {
  let redacted = '';
  let copiedUpTo = 0;
  for (const { start, end } of find(text)) {
    redacted += text.slice(copiedUpTo, start) + MASK;
    copiedUpTo = end;
  }
  return redacted + text.slice(copiedUpTo);
}

const wordingOf = (text: string, start: number, end: number): string => text.slice(start, end).replaceAll('\r', '');

/**
 * Only what is surely a secret. `redactText` masks more, such as the plain word in `password: postgres`.
 * One that the text `known` has too is left out.
 */
export function findSecrets(text: string, known = ''): Secret[] {
  const found = find(text).filter(({ confidence }) => confidence === 'certain');
  if (found.length === 0) return [];
  const old = new Set(find(known).map(({ start, end }) => wordingOf(known, start, end)));
  let line = 1;
  let lineEnd = text.indexOf('\n');
  return found
    .filter(({ start, end }) => !old.has(wordingOf(text, start, end)))
    .map(({ start, kind }) => {
      for (; lineEnd >= 0 && lineEnd < start; lineEnd = text.indexOf('\n', lineEnd + 1)) line += 1;
      return { line, kind };
    });
}
