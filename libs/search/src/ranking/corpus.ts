import type { Tx } from '#libs/platform';

/** What the caller has checked may be searched. All else counts for nothing, in hits and in statistics alike. */
export interface Scope {
  collectionIds: string[];
  /** Subjects that are left out of those collections. */
  hiddenIds?: string[];
  /** Subjects that are searched besides, in whichever collection has them. */
  subjectIds?: string[];
  /** Only this project's documents are hits. */
  projectId?: string;
  /** By which its scores are multiplied. */
  weight: number;
}

interface Measured {
  key: string;
  collectionId: string;
  workspaceId: string;
  /** Of the embedding model, if its documents get vectors. */
  modelKey: string | null;
  size: number;
  documents: number;
  length: number;
  /** Only the documents that are named count, or else all but those. */
  isOnly: boolean;
  named: number[] | null;
}

/** What counts of one collection. */
export interface Section<Of extends Scope = Scope> extends Omit<Measured, 'isOnly' | 'named'> {
  scope: Of;
  /** The slot of its document number 0. */
  first: number;
  /** By number, where only some of it counts. */
  visible?: Uint8Array;
}

/**
 * The documents of one search, as one body of text. Each has a slot, so that its score is an element of one array. It is
 * measured and searched in one snapshot, so no posting lies past the size of its section.
 */
export class Corpus<Of extends Scope = Scope> {
  readonly sections: Section<Of>[] = [];
  slots = 0;
  documents = 0;
  private length = 0;

  static async of<Of extends Scope>(tx: Tx, scopes: Of[]): Promise<Corpus<Of>> {
    const measured = await Promise.all(
      scopes.map((scope) => Promise.all([measureCollections(tx, scope), measureSubjects(tx, scope)])),
    );
    const corpus = new Corpus<Of>();
    for (const [index, scope] of scopes.entries())
      for (const one of measured[index]?.flat() ?? []) corpus.add(scope, one);
    return corpus;
  }

  get averageLength(): number {
    return Math.max(this.length / this.documents, 1);
  }

  sectionAt(slot: number): Section<Of> {
    const section = this.sections.findLast(({ first }) => first <= slot);
    if (!section) throw new RangeError(`There is no slot ${slot}.`);
    return section;
  }

  private add(scope: Of, { isOnly, named, ...measured }: Measured): void {
    const visible = named ? new Uint8Array(measured.size).fill(Number(!isOnly)) : undefined;
    if (visible) for (const number of named ?? []) visible[number] = Number(isOnly);
    this.sections.push({ ...measured, scope, first: this.slots, visible });
    this.slots += measured.size;
    this.documents += measured.documents;
    this.length += measured.length;
  }
}

async function measureCollections(tx: Tx, { collectionIds, hiddenIds = [] }: Scope): Promise<Measured[]> {
  if (collectionIds.length === 0) return [];
  return tx.sql`
    SELECT c.key, c.id AS collection_id, c.workspace_id, c.model_key, c.next_number AS size, false AS is_only, h.named,
           c.document_count - h.documents AS documents, (c.total_length - h.length)::float8 AS length
      FROM unnest(${collectionIds}::text[]) WITH ORDINALITY wanted(id, place),
           LATERAL (SELECT * FROM search_collections WHERE id = wanted.id LIMIT 1) c,
           LATERAL (SELECT json_agg(number) AS named, count(*)::int AS documents, coalesce(sum(length), 0) AS length
                      FROM unnest(${hiddenIds}::text[]) subject,
                           LATERAL (SELECT number, length FROM search_documents
                                     WHERE subject_id = subject AND collection_key = c.key OFFSET 0) d) h
     ORDER BY place`;
}

/** Of a subject that several collections have, one copy counts. */
async function measureSubjects(tx: Tx, { subjectIds = [] }: Scope): Promise<Measured[]> {
  if (subjectIds.length === 0) return [];
  return tx.sql`
    SELECT c.key, c.id AS collection_id, c.workspace_id, c.model_key, c.next_number AS size, true AS is_only,
           v.named, v.documents, v.length
      FROM (SELECT collection_key, json_agg(number) AS named, count(*)::int AS documents, sum(length)::float8 AS length
              FROM unnest(${subjectIds}::text[]) subject,
                   LATERAL (SELECT collection_key, number, length, min(collection_key) OVER () AS first_key
                              FROM search_documents WHERE subject_id = subject) d
             WHERE collection_key = first_key GROUP BY collection_key) v,
           LATERAL (SELECT * FROM search_collections WHERE key = v.collection_key LIMIT 1) c
     ORDER BY c.id`;
}
