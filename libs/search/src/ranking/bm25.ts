import { frequencyOf, LENGTHS, lengthStepOf } from '../store/blocks.js';
import type { PostingList } from '../store/postings.js';
import { FRAMING_TERMS } from '../text/english.js';
import type { WeightedTerm } from '../text/matcher.js';
import type { Corpus } from './corpus.js';
import { occurrencesOf } from './occurrences.js';

// The usual constants: how soon repeats of a term stop counting, and how much a document's length does.
const K1 = 1.2;
const B = 0.75;
const FRAMING_WEIGHT = 0.3;
/** A word that merely starts like the query's is weaker evidence. */
const PREFIX_WEIGHT = 0.5;

export interface Term extends WeightedTerm {
  /** The documents that have it. */
  slots: Int32Array;
  /** Its weight is its rarity times this. */
  emphasis: number;
}

/** Of a term that `count` of `total` texts have. */
export const rarityOf = (count: number, total: number): number =>
  Math.log(1 + (Math.max(total - count, 0) + 0.5) / (count + 0.5));

const emphasisOf = (term: string): number => (FRAMING_TERMS.has(term) ? FRAMING_WEIGHT : 1);

/** Every document's exact score: nothing is pruned. */
export class Bm25 {
  readonly scores: Float32Array;
  /** Those that some document has. */
  readonly terms: Term[] = [];
  private readonly damping: Float64Array;

  constructor(private readonly corpus: Corpus) {
    this.scores = new Float32Array(corpus.slots);
    this.damping = Float64Array.from(LENGTHS, (length) => K1 * (1 - B + (B * length) / corpus.averageLength));
  }

  add(term: string, lists: PostingList[], isPrefix = false): void {
    const own = lists.filter((list) => list.term === term);
    const { slots, entries, runs } = occurrencesOf(this.corpus, own, isPrefix);
    if (slots.length === 0) return;
    const emphasis = isPrefix ? PREFIX_WEIGHT : emphasisOf(term);
    const weight = emphasis * rarityOf(slots.length, this.corpus.documents);
    for (const { start, end, section } of runs)
      this.score(slots.subarray(start, end), entries.subarray(start, end), weight * section.scope.weight);
    this.terms.push({ term, weight, emphasis, isPrefix, slots });
  }

  has(term: string): boolean {
    return this.terms.some((known) => known.term === term);
  }

  /** What a document of the usual length would score for having each word once, even those that none has. */
  worthOf(words: string[]): number {
    const weightOf = (word: string): number =>
      this.terms.find(({ term }) => term === word)?.weight ?? emphasisOf(word) * rarityOf(1, this.corpus.documents);
    return [...new Set(words)].reduce((sum, word) => sum + weightOf(word), 0);
  }

  /** The scores, or others by slot, with nought for each document that lacks one of these terms. */
  withAll(terms: string[], all = this.scores): Float32Array {
    if (terms.length === 0) return all;
    const wanted = this.terms.filter(({ term }) => terms.includes(term));
    if (wanted.length < new Set(terms).size) return new Float32Array(0);
    const held = new Uint16Array(this.scores.length);
    const scores = new Float32Array(this.scores.length);
    for (const { slots } of wanted) {
      for (const slot of slots) {
        if ((held[slot] = (held[slot] ?? 0) + 1) === wanted.length) scores[slot] = all[slot] ?? 0;
      }
    }
    return scores;
  }

  private score(slots: Int32Array, entries: Int32Array, weight: number): void {
    const { scores, damping } = this;
    const most = weight * (K1 + 1);
    for (let index = 0; index < slots.length; index++) {
      const slot = slots[index] ?? 0;
      const entry = entries[index] ?? 0;
      const frequency = frequencyOf(entry);
      scores[slot] = (scores[slot] ?? 0) + (most * frequency) / (frequency + (damping[lengthStepOf(entry)] ?? K1));
    }
  }
}

/** The slots with the highest scores, best first. Of equals, the later one goes first. */
export function bestOf(scores: Float32Array, count: number): number[] {
  let best: number[] = [];
  let toBeat = 0;
  const trim = (): number[] => best.sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0) || b - a).slice(0, count);
  for (let slot = scores.length - 1; slot >= 0; slot--) {
    if ((scores[slot] ?? 0) <= toBeat || best.push(slot) < 2 * count) continue;
    best = trim();
    toBeat = scores[best.at(-1) ?? slot] ?? 0;
  }
  return trim();
}
