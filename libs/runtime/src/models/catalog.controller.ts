import { Controller, Get, Param, Query } from '@nestjs/common';
import { Caller, Requires, workspaceNamed, type Actor } from '#libs/auth';
import { CatalogEntry, ListModels, pageOf, type Page } from '#libs/contract';
import { Database, Operation } from '#libs/platform';
import { Revisions } from '#libs/workspaces';

/** Gives only names. A model's address and where its key is kept are for admins, who can read the descriptor. */
@Controller('v1/workspaces/:workspace/models')
export class CatalogController {
  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
  ) {}

  @Get()
  @Requires('session.use')
  @Operation("The models that a workspace's hosted sessions can use", pageOf(CatalogEntry))
  async list(
    @Caller() actor: Actor,
    @Param('workspace') name: string,
    @Query({ schema: ListModels }) { revision_id: revisionId }: ListModels,
  ): Promise<Page<CatalogEntry>> {
    const { id: workspaceId } = workspaceNamed(actor, name);
    const { descriptor } = await this.db.inTenant(actor.tenantId, (tx) =>
      revisionId ? this.revisions.getPinned(tx, workspaceId, revisionId) : this.revisions.getActive(tx, workspaceId),
    );
    const { models = [], default_model: usual } = descriptor;
    const data = models.map(({ provider, id }) => ({
      provider,
      id,
      is_default: provider === usual?.provider && id === usual.id,
    }));
    return { data, next_page: null };
  }
}
