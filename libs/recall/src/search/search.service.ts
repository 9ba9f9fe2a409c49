import { Injectable } from '@nestjs/common';
import { Members, type Actor } from '#libs/auth';
import { plural, type MemoryHit, type SearchQuery, type SearchResults } from '#libs/contract';
import { Supersessions } from '#libs/memory';
import { Clock, Database, type Tx } from '#libs/platform';
import { Corpus, hasMeaning, Searcher, type Filters, type Found } from '#libs/search';
import { QueryVectors, type EmbeddedQuery } from '../embeddings/query-vectors.js';
import { Hits, rounded } from './hits.js';
import { Reach, type TypedScope } from './reach.js';
import { hitsWithin, snippetLengthFor } from './token-budget.js';

/** What one search covers, and leaves out. */
interface Ground {
  corpus: Corpus<TypedScope>;
  filters: Filters;
  successors: Map<string, string>;
}

function warningsOf({ ignoredQuotes, isPartial }: Found, overBudget: number): SearchResults['warnings'] {
  return [
    ignoredQuotes && {
      code: 'quotes_ignored',
      message: 'Nothing holds the quoted text, so it was taken as plain words.',
    },
    isPartial && {
      code: 'semantic_partial',
      message: 'In a store this large, only the newest memories were compared by meaning.',
    },
    overBudget > 0 && { code: 'over_budget', message: `The token budget leaves out ${plural(overBudget, 'hit')}.` },
  ].filter((warning) => warning !== false);
}

function explanationOf({ documents, terms }: Found): SearchResults['explain'] {
  return {
    documents,
    terms: terms.map(({ isPrefix, weight, ...term }) => ({ ...term, weight: rounded(weight), prefix: isPrefix })),
  };
}

@Injectable()
export class SearchService {
  constructor(
    private readonly db: Database,
    private readonly reach: Reach,
    private readonly members: Members,
    private readonly supersessions: Supersessions,
    private readonly searcher: Searcher,
    private readonly queryVectors: QueryVectors,
    private readonly hits: Hits,
    private readonly clock: Clock,
  ) {}

  /**
   * In a snapshot, or it could miss what a job moves between collections meanwhile. The query is embedded between two
   * transactions, so only a search that covers vectors takes a second.
   */
  async search(actor: Actor, query: SearchQuery): Promise<SearchResults> {
    const first = await this.db.inSnapshot(actor.tenantId, async (tx) => {
      const ground = await this.groundOf(tx, actor, query);
      const embedded = ground.corpus.sections.find(({ modelKey }) => modelKey !== null);
      return embedded && hasMeaning(query.q) ? embedded : this.answer(tx, query, ground, {});
    });
    if ('data' in first) return first;
    const embedded = await this.queryVectors.of(actor.tenantId, first.workspaceId, query.q);
    return this.db.inSnapshot(actor.tenantId, async (tx) =>
      this.answer(tx, query, await this.groundOf(tx, actor, query), embedded),
    );
  }

  async searchMemories(actor: Actor, query: Omit<SearchQuery, 'type'>): Promise<MemoryHit[]> {
    const { data } = await this.search(actor, { ...query, type: ['memory'] });
    return data.filter((hit) => hit.type === 'memory');
  }

  private async groundOf(tx: Tx, actor: Actor, query: SearchQuery): Promise<Ground> {
    const scopes = await this.reach.of(tx, actor, query);
    const storeIds = scopes.filter(({ type }) => type === 'memory').flatMap(({ collectionIds }) => collectionIds);
    const [corpus, filters, successors] = await Promise.all([
      Corpus.of(tx, scopes),
      this.filtersOf(tx, actor, query),
      this.supersessions.of(tx, storeIds),
    ]);
    const superseded = query.include_superseded ? [] : [...successors.keys()];
    return { corpus, successors, filters: { ...filters, exceptSubjectIds: superseded } };
  }

  private async answer(
    tx: Tx,
    query: SearchQuery,
    ground: Ground,
    { vector, warning }: EmbeddedQuery,
  ): Promise<SearchResults> {
    const { corpus, filters, successors } = ground;
    const found = await this.searcher.search(tx, {
      text: query.q,
      vector,
      corpus,
      filters,
      limit: query.limit,
      snippetLength: (hits) => snippetLengthFor(query.max_tokens, hits),
      byPart: query.session_id !== undefined,
    });

    const typed = found.hits.map((hit) => ({ ...hit, type: corpus.sectionAt(hit.slot).scope.type }));
    const hits = await this.hits.describe(tx, typed, successors, query.explain);
    const data = hitsWithin(query.max_tokens, hits);
    const warnings = [warning ?? [], warningsOf(found, hits.length - data.length)].flat();
    return { data, next_page: null, warnings, explain: query.explain ? explanationOf(found) : undefined };
  }

  private async filtersOf(tx: Tx, actor: Actor, query: SearchQuery): Promise<Filters> {
    const { person, harness, branch, tier, tag: tags, since, until } = query;
    return {
      memberId: person === 'me' ? actor.memberId : person && (await this.members.get(tx, person)).id,
      harness,
      branch,
      tier,
      tags,
      since: since ? new Date(since) : undefined,
      until: until ? new Date(until) : undefined,
      liveAt: query.include_expired ? undefined : this.clock.now(),
    };
  }
}
