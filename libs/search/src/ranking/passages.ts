// The second stage of ranking. BM25 cannot tell a text that answers in one place from one that has the words all over.
import { HEADING_WEIGHT, headingOf, type SearchDocument } from '../store/document.js';
import type { Matcher } from '../text/matcher.js';
import { tokenize, type Token } from '../text/tokenizer.js';
import { rarityOf, type Term } from './bm25.js';

/** A passage is two neighbouring steps of two lines each, so passages overlap by half. A long line counts as several. */
const STEP = /(?:\S[^\n]{0,399}\s*){1,2}/g;
const USUAL_LENGTH = 500;
// As in BM25, but in so little text a repeat says less.
const K1 = 0.7;
const B = 0.5;
/** For two words that are neighbours in the query and in the text. */
const PAIR_WEIGHT = 0.6;
/** Wider than this, two words have another between them, or are too far apart to care. */
const LONGEST_GAP = 30;

interface Step {
  /** Terms, and pairs of them, once for each match. */
  matches: string[];
  length: number;
}

/** Where one document matches. Its heading says what every passage is about. */
export interface Reading {
  heading: string[];
  steps: Step[];
}

const pairsOf = (words: string[]): [string, string][] =>
  words.slice(1).map((word, index) => [words[index] ?? '', word]);

export class PassageReader {
  private readonly pairs: Set<string>;

  constructor(
    private readonly matcher: Matcher,
    words: string[],
  ) {
    this.pairs = new Set(pairsOf(words).map((pair) => pair.join(' ')));
  }

  read(document: Pick<SearchDocument, 'path' | 'title' | 'text'>): Reading {
    const all = this.matchesIn(document.text);
    let next = 0;
    const steps = [...document.text.matchAll(STEP)].map(({ 0: { length }, index }) => {
      const matches: string[] = [];
      for (let match = all[next]; match && match.start < index + length; match = all[++next]) matches.push(match.term);
      return { matches, length };
    });
    return { heading: this.matchesIn(headingOf(document)).map(({ term }) => term), steps };
  }

  private matchesIn(text: string): Token[] {
    let previous: Token | undefined;
    return this.matcher.termsIn(text).flatMap((match) => {
      if (match.kind !== 'word') return [match];
      const pair = `${previous?.term} ${match.term}`;
      const gap = previous && this.pairs.has(pair) ? text.slice(previous.end, match.start) : undefined;
      previous = match;
      const isPair =
        gap !== undefined && gap.length <= LONGEST_GAP && tokenize(gap).every(({ kind }) => kind !== 'word');
      return isPair ? [match, { ...match, term: pair }] : [match];
    });
  }
}

/** Scores the documents of one shortlist by their best passage. */
export class PassageScorer {
  private readonly weights = new Map<string, number>();

  constructor(terms: Term[], words: string[], readings: Reading[]) {
    const steps = readings.flatMap((reading) => reading.steps);
    const counts = new Map<string, number>();
    for (const { matches } of steps) for (const term of new Set(matches)) counts.set(term, (counts.get(term) ?? 0) + 1);
    // A word that every document has may still tell their passages apart.
    for (const { term, weight, emphasis } of terms)
      this.weights.set(term, Math.max(weight, emphasis * rarityOf(counts.get(term) ?? 0, steps.length)));
    for (const pair of pairsOf(words)) {
      const [one, other] = pair.map((word) => this.weights.get(word));
      // A pair is rarer than either of its words.
      if (one && other) this.weights.set(pair.join(' '), PAIR_WEIGHT * (Math.max(one, other) + 1));
    }
  }

  /** No document scores more. */
  get ceiling(): number {
    return (K1 + 1) * [...this.weights.values()].reduce((sum, weight) => sum + weight, 0);
  }

  score({ heading, steps }: Reading): number {
    let best = 0;
    for (let start = 0; start === 0 || start < steps.length - 1; start++)
      best = Math.max(best, this.scoreOf(heading, steps.slice(start, start + 2)));
    return best;
  }

  private scoreOf(heading: string[], steps: Step[]): number {
    const frequencies = new Map(heading.map((term) => [term, HEADING_WEIGHT]));
    let length = 0;
    for (const step of steps) {
      length += step.length;
      for (const term of step.matches) frequencies.set(term, (frequencies.get(term) ?? 0) + 1);
    }
    const damping = K1 * (1 - B + (B * length) / USUAL_LENGTH);
    let score = 0;
    for (const [term, frequency] of frequencies)
      score += ((this.weights.get(term) ?? 0) * (K1 + 1) * frequency) / (frequency + damping);
    return score;
  }
}
