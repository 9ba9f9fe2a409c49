import type { Tx } from '#libs/platform';

/** A collection, or some of it, that the caller has checked may be searched. */
export interface Scope {
  collectionId: string;
  /** The rest of the collection then counts for nothing, in hits and in statistics alike. */
  subjectIds?: string[];
  /** In a collection that is otherwise searched whole, this subject counts for nothing. */
  hiddenId?: string;
  /** Only this project's documents are hits. */
  projectId?: string;
  /** By which its scores are multiplied. */
  weight: number;
}

export interface Section extends Scope {
  key: string;
  workspaceId: string;
  /** Of the embedding model, if its documents get vectors. */
  modelKey: string | null;
  documents: number;
  /** The slot of its document number 0. */
  first: number;
  size: number;
  /** By number, where only some of it counts. */
  visible?: Uint8Array;
}

interface Measured {
  key: string;
  collectionId: string;
  workspaceId: string;
  modelKey: string | null;
  size: number;
  documents: number;
  length: number;
  numbers: number[] | null;
  hidden: number[] | null;
}

/** The documents of one search, as one body of text. Each has a slot, so that its score is an element of one array. */
export class Corpus {
  readonly sections: Section[] = [];
  slots = 0;
  documents = 0;
  private length = 0;

  static async of(tx: Tx, scopes: Scope[]): Promise<Corpus> {
    const named = scopes.map(({ collectionId, subjectIds, hiddenId }) => ({
      id: collectionId,
      subjects: subjectIds,
      hidden: hiddenId,
    }));
    const rows = await tx.sql<Measured>`
      SELECT c.key, c.id AS collection_id, c.workspace_id, c.model_key, c.next_number AS size, to_json(v.numbers) AS numbers, h.numbers AS hidden,
             coalesce(cardinality(v.numbers), c.document_count - h.documents) AS documents,
             coalesce(v.length, c.total_length - h.length)::float8 AS length
        FROM json_to_recordset(${JSON.stringify(named)}) s(id text, subjects text[], hidden text),
             LATERAL (SELECT * FROM search_collections WHERE id = s.id LIMIT 1) c,
             LATERAL (SELECT array_agg(number) AS numbers, sum(length) AS length FROM unnest(s.subjects) subject,
                             LATERAL (SELECT number, length FROM search_documents
                                       WHERE collection_key = c.key AND subject_id = subject OFFSET 0) d) v,
             LATERAL (SELECT array_agg(number) AS numbers, count(*)::int AS documents, coalesce(sum(length), 0) AS length
                        FROM search_documents WHERE collection_key = c.key AND subject_id = s.hidden AND s.hidden IS NOT NULL) h
       WHERE s.subjects IS NULL OR v.numbers IS NOT NULL`;
    const measured = new Map(rows.map((row) => [row.collectionId, row]));
    const corpus = new Corpus();
    for (const scope of scopes) {
      const row = measured.get(scope.collectionId);
      if (row) corpus.add(scope, row);
    }
    return corpus;
  }

  get averageLength(): number {
    return Math.max(this.length / this.documents, 1);
  }

  sectionAt(slot: number): Section {
    const section = this.sections.findLast(({ first }) => first <= slot);
    if (!section) throw new RangeError(`There is no slot ${slot}.`);
    return section;
  }

  private add(scope: Scope, { length, numbers, hidden, ...measured }: Measured): void {
    const { size, documents } = measured;
    const visible = numbers || hidden ? new Uint8Array(size).fill(numbers ? 0 : 1) : undefined;
    if (visible) for (const number of numbers ?? []) visible[number] = 1;
    for (const number of hidden ?? []) visible?.fill(0, number, number + 1);
    this.sections.push({ ...scope, ...measured, first: this.slots, visible });
    this.slots += size;
    this.documents += documents;
    this.length += length;
  }
}
