import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Clock, type Tx } from '#libs/platform';
import { readQuery, type Query } from './query.js';
import { snippetOf } from './snippet.js';

export interface SearchRequest {
  text: string;
  /** The caller has checked that the member may search these. They are ranked as one body of documents. */
  collectionIds: string[];
  memberId: string;
  limit: number;
}

export interface Hit {
  id: string;
  collectionId: string;
  path: string | null;
  title: string | null;
  updatedAt: Date;
  score: number;
  snippet: string;
}

interface Corpus {
  collectionKeys: string[];
  documents: number;
  averageLength: number;
  /** For each term of the query, how many documents have it. */
  counts: number[];
}

interface Term {
  term: string;
  weight: number;
  essential: boolean;
  /** All its postings are read. Those of the others are only looked up for the shortlist. */
  leading: boolean;
}

// BM25's usual constants: how soon repeats of a term stop counting, and how much a document's length does.
const K1 = 1.2;
const B = 0.75;
const LEADING_POSTINGS = 10_000;
const SHORTLIST = 500;
const LONG_TEXT = 10_000;

/** The reading side of the index. */
@Injectable()
export class Searcher {
  constructor(private readonly clock: Clock) {}

  /** Best first. */
  async search(tx: Tx, request: SearchRequest): Promise<Hit[]> {
    const query = readQuery(request.text);
    const corpus = await measure(tx, request.collectionIds, query.terms);
    const terms = corpus ? weigh(query, corpus) : [];
    if (!corpus || terms.length === 0) return [];

    const weights = new Map(terms.map(({ term, weight }) => [term, weight]));
    const hits: Hit[] = [];
    for (const { text, ...hit } of await this.rank(tx, request, query, corpus, terms)) {
      // A page of long texts must not keep every other request waiting.
      if (text.length > LONG_TEXT) await setImmediate();
      hits.push({ ...hit, snippet: snippetOf(text, query.phrases, weights) });
    }
    return hits;
  }

  /**
   * Each lateral subquery has a LIMIT or OFFSET, which keeps the planner from trading its index lookups for a scan.
   * Holding a phrase is worth the most that BM25 can give, so such a document goes before every other.
   */
  private rank(tx: Tx, request: SearchRequest, query: Query, corpus: Corpus, terms: Term[]) {
    const column = <Key extends keyof Term>(key: Key): Term[Key][] => terms.map((term) => term[key]);
    const phraseScore = terms.reduce((sum, { weight }) => sum + weight, 0);
    return tx.sql<Omit<Hit, 'snippet'> & { text: string }>`
      WITH terms AS MATERIALIZED (
        SELECT * FROM unnest(${column('term')}::text[], ${column('weight')}::float8[], ${column('essential')}::bool[],
                             ${column('leading')}::bool[]) t(term, weight, essential, leads)
      ), shortlist AS MATERIALIZED (
        SELECT d.key, d.collection_key, d.damping, d.updated_at, count(*) FILTER (WHERE t.essential) AS essentials,
               sum(t.weight * p.frequency / (p.frequency + d.damping)) AS score
          FROM terms t, unnest(${corpus.collectionKeys}::bigint[]) c(key),
               LATERAL (SELECT document_key, frequency FROM search_postings
                         WHERE collection_key = c.key AND term = t.term OFFSET 0) p,
               LATERAL (SELECT key, collection_key, updated_at,
                               ${K1 * (1 - B)}::float8 + ${(K1 * B) / corpus.averageLength}::float8 * length AS damping
                          FROM search_documents
                         WHERE key = p.document_key AND (owner_id IS NULL OR owner_id = ${request.memberId})
                           AND (expires_at IS NULL OR expires_at > ${this.clock.now()}) OFFSET 0) d
         WHERE t.leads
         GROUP BY d.key, d.collection_key, d.damping, d.updated_at
         ORDER BY count(*) FILTER (WHERE t.essential) = (SELECT count(*) FROM terms WHERE leads AND essential) DESC,
                  score DESC, d.updated_at DESC
         LIMIT ${SHORTLIST}
      ), scored AS MATERIALIZED (
        SELECT s.key, s.updated_at, s.score + rest.score AS score,
               s.essentials + rest.essentials = ${query.essential.length} AS has_all
          FROM shortlist s, LATERAL (
            SELECT coalesce(sum(t.weight * p.frequency / (p.frequency + s.damping)), 0) AS score,
                   count(*) FILTER (WHERE t.essential) AS essentials
              FROM terms t, LATERAL (SELECT frequency FROM search_postings
                                      WHERE collection_key = s.collection_key AND term = t.term AND document_key = s.key
                                      LIMIT 1) p
             WHERE NOT t.leads) rest
      ), best AS MATERIALIZED (
        SELECT key, score + CASE WHEN has_all THEN ${phraseScore}::float8 * (
                 SELECT count(*) FROM unnest(${query.phrases}::text[]) phrase
                  WHERE (SELECT strpos(lower(concat_ws(chr(10), path, title, text)), lower(phrase)) > 0
                           FROM search_documents WHERE key = s.key)) ELSE 0 END AS score
          FROM scored s
         WHERE has_all OR NOT ${query.needsAll}
         ORDER BY 2 DESC, updated_at DESC, key
         LIMIT ${request.limit}
      )
      SELECT d.id, (SELECT id FROM search_collections WHERE key = d.collection_key) AS collection_id,
             d.path, d.title, d.text, d.updated_at, best.score
        FROM best, LATERAL (SELECT * FROM search_documents WHERE key = best.key LIMIT 1) d
       ORDER BY best.score DESC, d.updated_at DESC, d.key`;
  }
}

/** Gives nothing if the collections are empty. */
async function measure(tx: Tx, collectionIds: string[], terms: string[]): Promise<Corpus | undefined> {
  const [corpus] = await tx.sql<Corpus>`
    WITH collections AS MATERIALIZED (
      SELECT * FROM search_collections WHERE id = ANY(${collectionIds}) AND document_count > 0)
    SELECT array_agg(key) AS collection_keys, sum(document_count)::int AS documents,
           greatest(sum(total_length)::float8 / sum(document_count), 1) AS average_length,
           ARRAY(SELECT (SELECT sum((SELECT count(*) FROM search_postings WHERE collection_key = c.key AND term = t.term))
                           FROM collections c)::int
                   FROM unnest(${terms}::text[]) WITH ORDINALITY t(term, place) ORDER BY place) AS counts
      FROM collections HAVING count(*) > 0`;
  return corpus;
}

/** The query's terms that some document has. The rarest lead, and always one that is essential. */
function weigh(query: Query, { documents, counts }: Corpus): Term[] {
  const present = query.terms
    .map((term, index) => ({ term, count: counts[index] ?? 0, essential: query.essential.includes(term) }))
    .filter(({ count }) => count > 0)
    .sort((one, other) => one.count - other.count);
  const rarestEssential = present.find(({ essential }) => essential);
  let postings = 0;
  return present.map(({ term, count, essential }, index) => {
    postings += count;
    return {
      term,
      essential,
      weight: (K1 + 1) * Math.log(1 + (documents - count + 0.5) / (count + 0.5)),
      leading: index === 0 || term === rarestEssential?.term || postings <= LEADING_POSTINGS,
    };
  });
}
