import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Config, type Tx } from '#libs/platform';
import { readLists } from '../store/postings.js';
import { Matcher } from '../text/matcher.js';
import { readQuery, type Query } from '../text/query.js';
import { snippetOf, type Snippet } from '../text/snippet.js';
import { Bm25 } from './bm25.js';
import { findCandidates, type Candidate, type Filters, type Wanted } from './candidates.js';
import type { Corpus } from './corpus.js';
import { Meaning, type Nearness, type QueryVector } from './meaning.js';
import { PassageReader, PassageScorer, type Reading } from './passages.js';

export interface SearchRequest {
  text: string;
  corpus: Corpus;
  /** The text's embedding. Without it, words alone count. */
  vector?: QueryVector;
  filters: Filters;
  limit: number;
  /** Given how many hits there are. */
  snippetLength: (hits: number) => number;
  /** Each part is a hit of its own, where by default a subject's best part stands for it. */
  byPart?: boolean;
}

/** They add up to the score. */
export interface Reasons {
  bm25: number;
  passage: number;
  /** For holding the whole query as it was typed. */
  exact: number;
  /** For a second part that matches too. */
  elsewhere: number;
  /** For being near it in meaning. Only in a search with a vector. */
  semantic?: number;
}

type Shortlisted = Candidate & { isExact: boolean; nearness?: Nearness };

interface Scored extends Candidate {
  score: number;
  reasons: Reasons;
  nearness?: Nearness;
}

export interface Hit extends Scored {
  snippet: Snippet;
}

export interface Found {
  /** Best first. */
  hits: Hit[];
  documents: number;
  terms: { term: string; documents: number; weight: number; isPrefix: boolean }[];
  /** Nothing holds the quoted phrases, so they were taken as plain words. */
  ignoredQuotes: boolean;
  /** Only some of a large collection was compared by meaning. */
  isPartial: boolean;
}

const RERANKED = 20;
const PARTS_RERANKED = 3;
/** Of the documents that have all of a query's words, at most this many are read to see whether they hold it as typed. */
const EXACT_DEPTH = 500;
/** For the second best part of a subject. */
const SECOND_WEIGHT = 0.25;
/** For each document that is reranked for its words, this many of the nearest are compared by their vectors. */
const NEAREST_EACH = 3;
/**
 * The nearest document gets this times the weight of the query's words. Having them gives about twice their weight, by
 * BM25 and the passage, so it is worth half of them.
 */
const SEMANTIC_WEIGHT = 1;
const SHORTEST_PREFIX = 4;
/** A page of long texts must not keep every other request waiting. */
const LONG_TEXT = 10_000;

const bestFirst = (a: Scored, b: Scored): number => b.score - a.score || +b.updatedAt - +a.updatedAt || a.slot - b.slot;

/** The reading side of the index. */
@Injectable()
export class Searcher {
  constructor(private readonly config: Config) {}

  async search(tx: Tx, request: SearchRequest): Promise<Found> {
    const query = readQuery(request.text);
    const { corpus, vector } = request;
    const [bm25, meaning] = await Promise.all([
      scoreAll(tx, corpus, query),
      vector && Meaning.of(tx, corpus, vector, this.config.embeddingScanLimit),
    ]);
    const terms = bm25.terms.map(({ term, weight, isPrefix, slots }) => ({
      term,
      weight,
      isPrefix,
      documents: slots.length,
    }));
    const found: Found = {
      hits: [],
      documents: corpus.documents,
      terms,
      ignoredQuotes: false,
      isPartial: meaning?.isPartial ?? false,
    };
    if (terms.length === 0 && !meaning) return found;

    let shortlist = await findShortlist(tx, bm25, meaning, query, request);
    if (shortlist.length === 0 && query.quoted.length > 0 && query.hasLooseWords) {
      shortlist = await findShortlist(tx, bm25, meaning, { ...query, quoted: [] }, request);
      found.ignoredQuotes = shortlist.length > 0;
    }

    const matcher = new Matcher(terms, [query.whole ?? [], query.quoted].flat());
    const mostSemantic = meaning && SEMANTIC_WEIGHT * bm25.worthOf(query.words);
    const scored = await rerank(shortlist, corpus, bm25, matcher, query.words, mostSemantic);
    const best = (request.byPart ? scored : bySubject(scored)).slice(0, request.limit);
    for (const hit of best) {
      if (hit.text.length > LONG_TEXT) await setImmediate();
      const snippet = snippetOf(hit.text, matcher, request.snippetLength(best.length), hit.nearness?.start);
      found.hits.push({ ...hit, snippet });
    }
    return found;
  }
}

async function scoreAll(tx: Tx, corpus: Corpus, { terms, words }: Query): Promise<Bm25> {
  const ids = corpus.sections.map(({ collectionId }) => collectionId);
  const lists = await readLists(tx, ids, terms, 'exact');
  const bm25 = new Bm25(corpus);
  for (const term of terms) bm25.add(term, lists);

  // A word that no document has may be the start of one that some do.
  const starts = terms.filter((term) => words.includes(term) && term.length >= SHORTEST_PREFIX && !bm25.has(term));
  const longer = starts.length > 0 ? await readLists(tx, ids, starts, 'prefix') : [];
  for (const start of starts) bm25.add(start, longer, true);
  return bm25;
}

/** The best by BM25, the best of those that hold the query as typed, and the nearest in meaning. */
async function findShortlist(
  tx: Tx,
  bm25: Bm25,
  meaning: Meaning | undefined,
  { whole, quoted, needsAll, terms }: Query,
  { corpus, filters, limit, byPart }: SearchRequest,
): Promise<Shortlisted[]> {
  const needed = needsAll ? terms : quoted.flatMap((phrase) => phrase.terms);
  const size = Math.max(limit, RERANKED);
  const wanted: Wanted = {
    filters,
    phrases: quoted,
    subjects: byPart ? 1 : size,
    partsEach: byPart ? size : PARTS_RERANKED,
  };
  const [best, exact, near] = await Promise.all([
    findCandidates(tx, corpus, bm25.withAll(needed), byPart ? { ...wanted, depths: [corpus.slots] } : wanted),
    whole
      ? findCandidates(tx, corpus, bm25.withAll([...needed, ...whole.terms]), {
          ...wanted,
          phrases: [whole],
          depths: byPart ? [EXACT_DEPTH] : [2 * size, EXACT_DEPTH],
        })
      : [],
    meaning
      ? findCandidates(tx, corpus, bm25.withAll(needed, meaning.estimates), {
          ...wanted,
          subjects: NEAREST_EACH * size,
        })
      : [],
  ]);
  const shortlist = new Map<number, Shortlisted>();
  for (const candidate of best) shortlist.set(candidate.slot, { ...candidate, isExact: false });
  for (const candidate of exact) shortlist.set(candidate.slot, { ...candidate, isExact: true });
  if (!meaning) return [...shortlist.values()];

  const nearness = await meaning.compare(tx, [...new Set([...shortlist.keys(), ...near.map(({ slot }) => slot)])]);
  const others = near.filter(({ slot }) => nearness.has(slot) && !shortlist.has(slot));
  return [...shortlist.values(), ...others].map((candidate) => ({
    isExact: false,
    ...candidate,
    nearness: nearness.get(candidate.slot),
  }));
}

async function rerank(
  shortlist: Shortlisted[],
  corpus: Corpus,
  bm25: Bm25,
  matcher: Matcher,
  words: string[],
  mostSemantic: number | undefined,
): Promise<Scored[]> {
  const reader = new PassageReader(matcher, words);
  const read: (Shortlisted & { reading: Reading })[] = [];
  for (const candidate of shortlist) {
    if (candidate.text.length > LONG_TEXT) await setImmediate();
    read.push({ ...candidate, reading: reader.read(candidate) });
  }
  const passages = new PassageScorer(
    bm25.terms,
    words,
    read.map(({ reading }) => reading),
  );
  const scored = read.map(({ isExact, reading, ...candidate }) => {
    const { weight } = corpus.sectionAt(candidate.slot).scope;
    const semantic = weight * (mostSemantic ?? 0) * (candidate.nearness?.share ?? 0);
    const reasons = {
      bm25: bm25.scores[candidate.slot] ?? 0,
      passage: weight * passages.score(reading),
      // More than the rest can add up to.
      exact: isExact ? 3 * passages.ceiling + (mostSemantic ?? 0) : 0,
      elsewhere: 0,
      ...(mostSemantic !== undefined && { semantic }),
    };
    return { ...candidate, reasons, score: reasons.bm25 + reasons.passage + reasons.exact + semantic };
  });
  return scored.sort(bestFirst);
}

function bySubject(sorted: Scored[]): Scored[] {
  const subjects = new Map<string, Scored>();
  for (const part of sorted) {
    const best = subjects.get(part.subjectId);
    if (!best) subjects.set(part.subjectId, part);
    else if (best.reasons.elsewhere === 0) {
      best.reasons.elsewhere = SECOND_WEIGHT * (part.reasons.bm25 + part.reasons.passage);
      best.score += best.reasons.elsewhere;
    }
  }
  return [...subjects.values()].sort(bestFirst);
}
