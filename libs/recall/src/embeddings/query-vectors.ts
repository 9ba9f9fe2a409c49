import { Injectable } from '@nestjs/common';
import { ERRORS, type SearchResults } from '#libs/contract';
import { after, Clock, Config, Database, Log } from '#libs/platform';
import type { QueryVector } from '#libs/search';
import { Embedder, EmbeddingModels, Secrets } from '#libs/workspaces';

/** For so long after one search has waited in vain, no other does. */
const REST_MS = 15_000;

export interface EmbeddedQuery {
  vector?: QueryVector;
  warning?: SearchResults['warnings'][number];
}

const BY_WORDS = 'This search went by words alone.';
const UNAVAILABLE = {
  warning: { code: 'semantic_unavailable', message: `The embedding model gave no usable answer. ${BY_WORDS}` },
};
const INCOMPATIBLE = {
  warning: {
    code: 'semantic_index_incompatible',
    message: `${ERRORS.semantic_index_incompatible.message} ${BY_WORDS}`,
  },
};

/** Embeds a search's query, or says why the search must do without. It is called outside any transaction. */
@Injectable()
export class QueryVectors {
  /** By tenant and model. */
  private readonly restingUntil = new Map<string, Date>();

  constructor(
    private readonly db: Database,
    private readonly models: EmbeddingModels,
    private readonly secrets: Secrets,
    private readonly embedder: Embedder,
    private readonly config: Config,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async of(tenantId: string, workspaceId: string, text: string): Promise<EmbeddedQuery> {
    const [model, resolve] = await this.db.inTenant(tenantId, (tx) =>
      Promise.all([this.models.find(tx, workspaceId), this.secrets.resolver(tx, workspaceId)]),
    );
    if (!model) return {};
    if (model.isReplacing) return INCOMPATIBLE;
    // There is no vector yet to compare it with.
    if (model.dimensions === null) return model.failure ? UNAVAILABLE : {};
    const subject = `${tenantId}/${model.key}`;
    if (this.isResting(subject)) return UNAVAILABLE;

    const result = await this.embedder.embed({ model, resolve }, [text.toWellFormed()], this.config.embeddingWaitMs);
    if ('vectors' in result) return { vector: { modelKey: model.key, vector: result.vectors[0] ?? [] } };
    this.log.warn('could not embed a query', { workspace_id: workspaceId, failure: result.failure });
    if (result.failure === 'timed_out') this.restingUntil.set(subject, after(this.clock.now(), REST_MS));
    return UNAVAILABLE;
  }

  private isResting(subject: string): boolean {
    for (const [other, until] of this.restingUntil) if (until <= this.clock.now()) this.restingUntil.delete(other);
    return this.restingUntil.has(subject);
  }
}
