import { Injectable } from '@nestjs/common';
import { workspaceNamed, type Principal } from '#libs/auth';
import type { EmbeddingStatus } from '#libs/contract';
import { Config, Database } from '#libs/platform';
import { EmbeddingBacklog, hasVectorIndex } from '#libs/search';
import { EmbeddingModels, type EmbeddingModel } from '#libs/workspaces';

function stateOf(model: EmbeddingModel | undefined, pending: number): EmbeddingStatus['state'] {
  if (!model) return 'off';
  if (model.isReplacing) return 'reindexing';
  return pending > 0 ? 'indexing' : 'ready';
}

@Injectable()
export class EmbeddingsService {
  constructor(
    private readonly db: Database,
    private readonly models: EmbeddingModels,
    private readonly backlog: EmbeddingBacklog,
    private readonly config: Config,
  ) {}

  status(caller: Principal, workspace: string): Promise<EmbeddingStatus> {
    const { id } = workspaceNamed(caller, workspace);
    return this.db.inTenant(caller.tenantId, async (tx) => {
      // In this order, so that the model is never older than the counts.
      const progress = await this.backlog.progress(tx, id);
      const model = await this.models.find(tx, id);
      const { documents = 0, pending = 0, refused = 0 } = model ? progress : {};
      return {
        type: 'embedding_status',
        workspace_id: id,
        state: stateOf(model, pending),
        model: model?.descriptor.embedding?.id ?? null,
        dimensions: model?.dimensions ?? null,
        memories: { total: documents, embedded: documents - pending - refused, pending, refused },
        failure: model?.failure ?? null,
        retry_at: (model?.failure && model.notBefore?.toISOString()) ?? null,
        pgvector: await hasVectorIndex(tx),
        scan_limit: this.config.embeddingScanLimit,
      };
    });
  }
}
