// The second stage of ranking. BM25 cannot tell a text that answers in one place from one that has the words all over.
import { HEADING_WEIGHT, headingOf, type SearchDocument } from '../store/document.js';
import type { Matcher } from '../text/matcher.js';
import { tokenize, type Token } from '../text/tokenizer.js';

/** A passage is two neighbouring steps, so passages overlap by half. A long line counts as several. */
const STEP = /(?:\S[^\n]{0,399}\s*){1,2}/g;
const USUAL_LENGTH = 500;
// As in BM25, but in so little text a repeat says less.
const K1 = 0.7;
const B = 0.5;
/** For two words that are neighbours in the query and in the text. */
const PAIR_WEIGHT = 0.4;
/** Wider than this, two words have another between them, or are too far apart to care. */
const LONGEST_GAP = 30;
/** For the best passage that does not overlap the first. */
export const SECOND_WEIGHT = 0.25;

/** Scores documents by their best passages, for one query. */
export class Passages {
  private readonly weights: Map<string, number>;

  constructor(
    private readonly matcher: Matcher,
    words: string[],
  ) {
    this.weights = new Map(matcher.weights);
    for (const [index, word] of words.entries()) {
      const next = words[index + 1] ?? '';
      const [one, other] = [matcher.weights.get(word), matcher.weights.get(next)];
      // A pair is rarer than either of its words.
      if (one && other) this.weights.set(`${word} ${next}`, PAIR_WEIGHT * (Math.max(one, other) + 1));
    }
  }

  /** No document scores more. */
  get ceiling(): number {
    return (1 + SECOND_WEIGHT) * (K1 + 1) * [...this.weights.values()].reduce((sum, weight) => sum + weight, 0);
  }

  score(document: Pick<SearchDocument, 'path' | 'title' | 'text'>): number {
    const { text } = document;
    // The heading says what every passage is about.
    const heading = this.matchesIn(headingOf(document)).map(({ term }) => term);
    const steps = this.stepsOf(text);
    const scores = steps.slice(0, Math.max(steps.length - 1, 1)).map((step, index) => {
      const next = steps[index + 1];
      return this.scoreOf(heading, [...step.terms, ...(next?.terms ?? [])], step.length + (next?.length ?? 0));
    });
    const best = Math.max(...scores);
    const place = scores.indexOf(best);
    const hasOwnTerms = (index: number): boolean =>
      Boolean(steps[index]?.terms.length || steps[index + 1]?.terms.length);
    const others = scores.filter((_, index) => Math.abs(index - place) > 1 && hasOwnTerms(index));
    return best + SECOND_WEIGHT * Math.max(0, ...others);
  }

  private stepsOf(text: string): { terms: string[]; length: number }[] {
    const matches = this.matchesIn(text);
    let next = 0;
    const steps = [...text.matchAll(STEP)].map(({ 0: { length }, index }) => {
      const terms: string[] = [];
      for (let match = matches[next]; match && match.start < index + length; match = matches[++next])
        terms.push(match.term);
      return { terms, length };
    });
    return steps.length > 0 ? steps : [{ terms: [], length: 0 }];
  }

  /** Of terms and of pairs. */
  private matchesIn(text: string): Token[] {
    let previous: Token | undefined;
    return this.matcher.termsIn(text).flatMap((match) => {
      if (match.kind !== 'word') return [match];
      const pair = `${previous?.term} ${match.term}`;
      const gap = previous && this.weights.has(pair) ? text.slice(previous.end, match.start) : undefined;
      previous = match;
      const isPair =
        gap !== undefined && gap.length <= LONGEST_GAP && tokenize(gap).every(({ kind }) => kind !== 'word');
      return isPair ? [match, { ...match, term: pair }] : [match];
    });
  }

  private scoreOf(heading: string[], terms: string[], length: number): number {
    const frequencies = new Map<string, number>();
    for (const term of heading) frequencies.set(term, HEADING_WEIGHT);
    for (const term of terms) frequencies.set(term, (frequencies.get(term) ?? 0) + 1);
    const damping = K1 * (1 - B + (B * length) / USUAL_LENGTH);
    let score = 0;
    for (const [term, frequency] of frequencies)
      score += ((this.weights.get(term) ?? 0) * (K1 + 1) * frequency) / (frequency + damping);
    return score;
  }
}
