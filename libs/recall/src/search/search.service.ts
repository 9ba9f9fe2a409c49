import { Injectable } from '@nestjs/common';
import { Members, type Actor } from '#libs/auth';
import { plural, type MemoryHit, type SearchQuery, type SearchResults } from '#libs/contract';
import { Supersessions } from '#libs/memory';
import { Clock, Database, type Tx } from '#libs/platform';
import { Searcher, type Filters, type Found } from '#libs/search';
import { Hits, rounded } from './hits.js';
import { Reach } from './reach.js';
import { hitsWithin, snippetLengthFor } from './token-budget.js';

function warningsOf({ ignoredQuotes }: Found, overBudget: number): SearchResults['warnings'] {
  return [
    ignoredQuotes && {
      code: 'quotes_ignored',
      message: 'Nothing holds the quoted text, so it was taken as plain words.',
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
    private readonly hits: Hits,
    private readonly clock: Clock,
  ) {}

  /** An agent is not shown its own session, which has the words that it is looking for. */
  search(actor: Actor, query: SearchQuery): Promise<SearchResults> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const scopes = await this.reach.of(tx, actor, query);
      const storeIds = scopes.filter(({ type }) => type === 'memory').map(({ collectionId }) => collectionId);
      const [filters, successors] = await Promise.all([
        this.filtersOf(tx, actor, query),
        this.supersessions.of(tx, storeIds),
      ]);
      const superseded = query.include_superseded ? [] : [...successors.keys()];
      const own = actor.sessionId && !query.session_id ? [actor.sessionId] : [];
      const found = await this.searcher.search(tx, {
        text: query.q,
        scopes,
        filters: { ...filters, exceptSubjectIds: [...superseded, ...own] },
        limit: query.limit,
        snippetLength: (hits) => snippetLengthFor(query.max_tokens, hits),
        byPart: query.session_id !== undefined,
      });

      const types = new Map(scopes.map(({ collectionId, type }) => [collectionId, type]));
      const typed = found.hits.map((hit) => ({ ...hit, type: types.get(hit.collectionId) ?? 'memory' }));
      const hits = await this.hits.describe(tx, typed, successors, query.explain);
      const data = hitsWithin(query.max_tokens, hits);
      const warnings = warningsOf(found, hits.length - data.length);
      return { data, next_page: null, warnings, explain: query.explain ? explanationOf(found) : undefined };
    });
  }

  async searchMemories(actor: Actor, query: Omit<SearchQuery, 'type'>): Promise<MemoryHit[]> {
    const { data } = await this.search(actor, { ...query, type: ['memory'] });
    return data.filter((hit) => hit.type === 'memory');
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
