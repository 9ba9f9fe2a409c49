import type { Tx } from '#libs/platform';
import type { SearchDocument } from '../store/document.js';
import type { Phrase } from '../text/query.js';
import { bestOf } from './bm25.js';
import type { Corpus } from './corpus.js';

/** A document that lacks an attribute passes no filter on it. */
export interface Filters {
  memberId?: string;
  harness?: string;
  branch?: string;
  tier?: string;
  /** It has every one, in any case. */
  tags?: string[];
  since?: Date;
  until?: Date;
  /** Leaves out what has expired by then. */
  liveAt?: Date;
  exceptSubjectIds?: string[];
}

export interface Wanted {
  filters: Filters;
  phrases: Phrase[];
  subjects: number;
  partsEach: number;
  /** How far down the ranking to look at each try. By default ever further, to its end. */
  depths?: number[];
}

export interface Candidate extends Required<SearchDocument> {
  slot: number;
}

const WIDENING = 8;

function* widening(first: number): Generator<number> {
  for (let depth = first; ; depth *= WIDENING) yield depth;
}

/** The best documents that pass the filters. It goes on down the ranking until it has enough, so no filter can empty a page. */
export async function findCandidates(
  tx: Tx,
  corpus: Corpus,
  scores: Float32Array,
  wanted: Wanted,
): Promise<Candidate[]> {
  let found: Candidate[] = [];
  for (const depth of wanted.depths ?? widening(2 * wanted.subjects)) {
    const slots = bestOf(scores, depth);
    found = slots.length > 0 ? await load(tx, corpus, slots, wanted) : [];
    const isEnough = new Set(found.map(({ subjectId }) => subjectId)).size >= wanted.subjects;
    if (isEnough || slots.length < depth) break;
  }
  return found;
}

function load(
  tx: Tx,
  corpus: Corpus,
  slots: number[],
  { filters: f, phrases, subjects, partsEach }: Wanted,
): Promise<Candidate[]> {
  const sections = slots.map((slot) => corpus.sectionAt(slot));
  const numbers = slots.map((slot, index) => slot - (sections[index]?.first ?? 0));
  return tx.sql<Candidate>`
    WITH passing AS (
      SELECT c.*, row_number() OVER parts AS nth, first_value(c.place) OVER parts AS subject_place
        FROM unnest(${slots}::int[], ${sections.map(({ key }) => key)}::bigint[], ${numbers}::int[],
                    ${sections.map(({ scope }) => scope.projectId)}::text[]) WITH ORDINALITY c(slot, key, number, project_id, place),
             LATERAL (
               SELECT subject_id FROM search_documents
                WHERE collection_key = c.key AND number = c.number
                  AND (c.project_id IS NULL OR project_id = c.project_id)
                  AND (${f.memberId}::text IS NULL OR member_id = ${f.memberId})
                  AND (${f.harness}::text IS NULL OR harness = ${f.harness})
                  AND (${f.branch}::text IS NULL OR branch = ${f.branch})
                  AND (${f.tier}::text IS NULL OR tier = ${f.tier})
                  AND tags @> ${f.tags?.map((tag) => tag.toLowerCase()) ?? []}
                  AND updated_at BETWEEN ${f.since ?? '-infinity'} AND ${f.until ?? 'infinity'}
                  AND coalesce(expires_at > ${f.liveAt}, true)
                  AND subject_id <> ALL(${f.exceptSubjectIds ?? []})
                  AND (${phrases.length === 0} OR concat_ws(chr(10), path, title, text) ~* ALL(${phrases.map(({ pattern }) => pattern)}))
                LIMIT 1) d
      WINDOW parts AS (PARTITION BY d.subject_id ORDER BY c.place)
    ), chosen AS (
      SELECT *, dense_rank() OVER (ORDER BY subject_place) AS subject_rank FROM passing WHERE nth <= ${partsEach}
    )
    SELECT c.slot, d.* FROM chosen c,
           LATERAL (SELECT subject_id, part, turn, path, title, text, member_id, project_id, harness, branch, tier, tags, expires_at, updated_at
                      FROM search_documents WHERE collection_key = c.key AND number = c.number LIMIT 1) d
     WHERE c.subject_rank <= ${subjects}`;
}
