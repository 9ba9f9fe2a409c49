// The part of ranking that goes by embeddings.
import type { Tx } from '#libs/platform';
import { cosineOf, packVector, SIGNATURE_BITS, signatureOf } from '../vectors/encoding.js';
import { askIndex, hasVectorIndex, scan, type Visit } from '../vectors/neighbours.js';
import type { Corpus, Section } from './corpus.js';

/** No model puts related texts further apart than this. */
const LEAST_COSINE = 0.1;

export interface QueryVector {
  modelKey: string;
  vector: number[];
}

export interface Nearness {
  /** 1 for the nearest document, and down to 0 for one that is no nearer than the average of those compared. */
  share: number;
  /** Of its nearest piece. */
  start: number;
}

export class Meaning {
  /** By slot, from the signatures: higher is nearer, and nought is unknown. */
  readonly estimates: Float32Array;
  /** A collection was too large to be compared whole. */
  isPartial = false;

  private constructor(
    private readonly corpus: Corpus,
    private readonly query: QueryVector,
  ) {
    this.estimates = new Float32Array(corpus.slots);
  }

  static async of(tx: Tx, corpus: Corpus, query: QueryVector, scanLimit: number): Promise<Meaning> {
    const meaning = new Meaning(corpus, query);
    const signature = signatureOf(query.vector);
    const sections = corpus.sections.filter(({ modelKey }) => modelKey === query.modelKey);
    await Promise.all(sections.map((section) => meaning.estimate(tx, section, signature, scanLimit)));
    return meaning;
  }

  /** Compares the vectors themselves. Models differ in how near they put all texts, so only differences count. */
  async compare(tx: Tx, slots: number[]): Promise<Map<number, Nearness>> {
    const sections = slots.map((slot) => this.corpus.sectionAt(slot));
    const pieces = await tx.sql<{ slot: number; start: number; vector: Buffer }>`
      SELECT c.slot, v.*
        FROM unnest(${slots}::int[], ${sections.map(({ key }) => key)}::bigint[], ${sections.map(({ first }) => first)}::int[]) c(slot, key, first),
             LATERAL (SELECT start, vector FROM search_vectors
                       WHERE collection_key = c.key AND number = c.slot - c.first AND model_key = ${this.query.modelKey} OFFSET 0) v`;
    const wanted = packVector(this.query.vector);
    const best = new Map<number, { cosine: number; start: number }>();
    for (const { slot, start, vector } of pieces) {
      const cosine = cosineOf(wanted, vector);
      if (cosine > (best.get(slot)?.cosine ?? -Infinity)) best.set(slot, { cosine, start });
    }
    const cosines = [...best.values()].map(({ cosine }) => cosine);
    // As if one more were unrelated, so that a document that is alone stands out too.
    const floor = Math.max(cosines.reduce((sum, cosine) => sum + cosine, 0) / (cosines.length + 1), LEAST_COSINE);
    const range = Math.max(...cosines) - floor;
    const near = [...best].filter(([, { cosine }]) => cosine > floor);
    return new Map(near.map(([slot, { cosine, start }]) => [slot, { share: (cosine - floor) / range, start }]));
  }

  private async estimate(tx: Tx, section: Section, signature: string, scanLimit: number): Promise<void> {
    const { estimates } = this;
    const { key, first, size, visible, documents } = section;
    const probe = { collectionKey: key, modelKey: this.query.modelKey, signature };
    const visit: Visit = (number, distance) => {
      if (number >= size || visible?.[number] === 0) return;
      estimates[first + number] = Math.max(estimates[first + number] ?? 0, SIGNATURE_BITS + 1 - distance);
    };
    if (documents <= scanLimit) return scan(tx, probe, visit);
    if ((await hasVectorIndex(tx)) && (await askIndex(tx, probe, visit))) return;
    this.isPartial = true;
    return scan(tx, probe, visit, scanLimit);
  }
}
