import { Injectable } from '@nestjs/common';
import { embeddingIdentity, type CheckFailure, type Descriptor } from '#libs/contract';
import { Clock, Outbox, sha256, type Tx } from '#libs/platform';

export interface EmbeddingModel {
  workspaceId: string;
  /** New with each change of model. Only vectors of one key are compared. */
  key: string;
  /** Of the active revision, as it is stored. */
  descriptor: Descriptor;
  /** Known from its first vectors. */
  dimensions: number | null;
  /** Another model built the index, and this one has not caught up. */
  isReplacing: boolean;
  notBefore: Date | null;
  failure: CheckFailure | null;
  /** Runs in a row. */
  failures: number;
}

/** Which embedding model each workspace has, and how it stands. A job brings the index into line with it. */
@Injectable()
export class EmbeddingModels {
  constructor(
    private readonly outbox: Outbox,
    private readonly clock: Clock,
  ) {}

  /** In the transaction that makes the descriptor the active one. */
  async follow(tx: Tx, workspaceId: string, { embedding }: Descriptor): Promise<void> {
    const fingerprint = embedding ? sha256(embeddingIdentity(embedding)) : null;
    const [former] = await tx.sql<{ hasBuilt: boolean }>`
      DELETE FROM embedding_models WHERE workspace_id = ${workspaceId} AND fingerprint IS DISTINCT FROM ${fingerprint}
      RETURNING is_replacing OR dimensions IS NOT NULL AS has_built`;
    if (embedding) {
      await tx.sql`
        INSERT INTO embedding_models (workspace_id, fingerprint, is_replacing)
        VALUES (${workspaceId}, ${fingerprint}, ${former?.hasBuilt ?? false}) ON CONFLICT DO NOTHING`;
      await this.hurry(tx, workspaceId);
    } else if (former) await this.outbox.schedule(tx, 'search.embed', workspaceId, this.clock.now());
  }

  async find(tx: Tx, workspaceId: string): Promise<EmbeddingModel | undefined> {
    const [model] = await tx.sql<EmbeddingModel>`
      SELECT m.*, (SELECT descriptor FROM workspace_revisions WHERE workspace_id = m.workspace_id ORDER BY number DESC LIMIT 1)
        FROM embedding_models m WHERE workspace_id = ${workspaceId}`;
    return model;
  }

  async lock(tx: Tx, workspaceId: string): Promise<EmbeddingModel | undefined> {
    await tx.sql`SELECT FROM embedding_models WHERE workspace_id = ${workspaceId} FOR NO KEY UPDATE`;
    return this.find(tx, workspaceId);
  }

  /** It changes nothing if the workspace has another model by now. */
  async update(
    tx: Tx,
    { workspaceId, key }: EmbeddingModel,
    data: Partial<Omit<EmbeddingModel, 'workspaceId' | 'key' | 'descriptor'>>,
  ): Promise<void> {
    await tx.prisma.embeddingModel.updateMany({ where: { workspaceId, key: BigInt(key) }, data });
  }

  /** For a store that was created just as a model was named, which neither transaction could see. */
  async scheduleAll(tx: Tx): Promise<void> {
    for (const { workspaceId } of await tx.prisma.embeddingModel.findMany())
      await this.outbox.schedule(tx, 'search.embed', workspaceId, this.clock.now());
  }

  /** Has a worker go on now, even if the last one failed. Nothing, with no model. */
  async hurry(tx: Tx, workspaceId: string): Promise<void> {
    const found = await tx.sql`
      UPDATE embedding_models SET not_before = CASE WHEN failure IS NULL THEN not_before END
       WHERE workspace_id = ${workspaceId} RETURNING key`;
    if (found.length > 0) await this.outbox.schedule(tx, 'search.embed', workspaceId, this.clock.now());
  }
}
