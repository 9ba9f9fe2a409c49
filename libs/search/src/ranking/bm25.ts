import { capacityOf, forEachEntry, frequencyOf, LENGTHS, lengthStepOf } from '../store/blocks.js';
import type { PostingList } from '../store/postings.js';
import { FRAMING_TERMS } from '../text/english.js';
import type { WeightedTerm } from '../text/matcher.js';
import type { Corpus } from './corpus.js';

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
  private readonly damping: number[];

  constructor(private readonly corpus: Corpus) {
    this.scores = new Float32Array(corpus.slots);
    this.damping = LENGTHS.map((length) => K1 * (1 - B + (B * length) / corpus.averageLength));
  }

  add(term: string, lists: PostingList[], isPrefix = false): void {
    const { slots, impacts } = this.read(
      lists.filter((list) => list.term === term),
      isPrefix,
    );
    if (slots.length === 0) return;
    const emphasis = isPrefix ? PREFIX_WEIGHT : emphasisOf(term);
    const weight = emphasis * rarityOf(slots.length, this.corpus.documents);
    const { scores } = this;
    for (let index = 0; index < slots.length; index++) {
      const slot = slots[index] ?? 0;
      scores[slot] = (scores[slot] ?? 0) + weight * (impacts[index] ?? 0);
    }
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

  private read(lists: PostingList[], mayRepeat: boolean): { slots: Int32Array; impacts: Float32Array } {
    const capacity = lists.reduce((sum, { list }) => sum + capacityOf(list), 0);
    const [slots, impacts] = [new Int32Array(capacity), new Float32Array(capacity)];
    const seen = mayRepeat ? new Set<number>() : undefined;
    let count = 0;
    for (const { key, first, size, visible, scope } of this.corpus.sections) {
      const list = lists.find(({ collectionKey }) => collectionKey === key)?.list;
      if (!list) continue;
      const { weight } = scope;
      forEachEntry(list, (number, entry) => {
        // One past the size was written since the corpus was measured.
        if (number >= size || visible?.[number] === 0 || seen?.has(first + number)) return;
        seen?.add(first + number);
        const frequency = frequencyOf(entry);
        slots[count] = first + number;
        impacts[count++] = (weight * (K1 + 1) * frequency) / (frequency + (this.damping[lengthStepOf(entry)] ?? K1));
      });
    }
    return { slots: slots.subarray(0, count), impacts };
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
