import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { AuditLog, Members, workspaceNamed, type Principal } from '#libs/auth';
import type * as Wire from '#libs/contract';
import { Descriptor } from '#libs/contract';
import { AppError, Database, invalid, notFound, parse, readCursor, toPage, type Tx } from '#libs/platform';
import { EmbeddingModels } from '../embedding/embedding-models.js';
import { demandNoSecrets } from '../secrets/demand-no-secrets.js';
import { captureRulesOf, type Revision } from './revision.js';
import { revisionIdOf, Revisions } from './revisions.js';

@Injectable()
export class RevisionsService {
  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly embeddingModels: EmbeddingModels,
    private readonly members: Members,
    private readonly audit: AuditLog,
  ) {}

  publish(caller: Principal, workspace: string, request: Wire.PublishRevision): Promise<Wire.Revision> {
    const workspaceId = workspaceNamed(caller, workspace).id;
    demandNoSecrets(request.descriptor, ['descriptor']);
    return this.db.inTenant(caller.tenantId, async (tx) => {
      await this.revisions.lock(tx, workspaceId);
      return this.activate(tx, caller, workspaceId, request);
    });
  }

  rollBack(caller: Principal, workspace: string, id: string, guard: Wire.ActivateRevision): Promise<Wire.Revision> {
    const workspaceId = workspaceNamed(caller, workspace).id;
    return this.db.inTenant(caller.tenantId, async (tx) => {
      await this.revisions.lock(tx, workspaceId);
      const { descriptor } = await this.getNamed(tx, workspaceId, id);
      return this.activate(tx, caller, workspaceId, {
        ...guard,
        ...parse(z.object({ descriptor: Descriptor }), { descriptor }),
      });
    });
  }

  get(caller: Principal, workspace: string, id: string): Promise<Wire.Revision> {
    const workspaceId = workspaceNamed(caller, workspace).id;
    return this.db.inTenant(caller.tenantId, async (tx) => this.present(tx, await this.getNamed(tx, workspaceId, id)));
  }

  /** The one that was active last comes first. */
  list(caller: Principal, workspace: string, { limit, page }: Wire.PageQuery): Promise<Wire.Page<Wire.Revision>> {
    const workspaceId = workspaceNamed(caller, workspace).id;
    return this.db.inTenant(caller.tenantId, async (tx) => {
      const rows = await tx.sql<Revision>`
        SELECT * FROM workspace_revisions
         WHERE workspace_id = ${workspaceId} AND (number >= ${readCursor(page, z.int32())}) IS NOT TRUE
         ORDER BY number DESC LIMIT ${limit + 1}`;
      const { data, next_page } = toPage(rows, limit, ({ number }) => number);
      return { data: data.map(await this.presenter(tx, workspaceId, data)), next_page };
    });
  }

  /** Of each workspace that the caller can start a session in, with the one that is chosen by default first. */
  listCaptureRules(caller: Principal): Promise<Wire.WorkspaceRules[]> {
    return this.db.inTenant(caller.tenantId, (tx) =>
      Promise.all(
        caller.workspaces
          .filter(({ isRemoved }) => !isRemoved)
          .map(async ({ id, name, isDefault, remotes }) => {
            const revision = await this.revisions.getActive(tx, id);
            const workspace = { workspace_id: id, workspace_name: name, is_default: isDefault, remotes };
            return {
              type: 'capture_rules' as const,
              ...workspace,
              revision_id: revision.id,
              capture: captureRulesOf(revision.descriptor),
            };
          }),
      ),
    );
  }

  private async activate(
    tx: Tx,
    caller: Principal,
    workspaceId: string,
    request: Wire.PublishRevision,
  ): Promise<Wire.Revision> {
    const { descriptor, expected_revision_id: expected } = request;
    const active = await this.revisions.getActive(tx, workspaceId);
    // Before the guard, so that a request whose answer was lost can be repeated.
    if (active.id === revisionIdOf(descriptor)) return this.present(tx, active);
    if (expected && expected !== active.id) {
      throw new AppError('workspace_revision_changed', { details: { active_revision_id: active.id } });
    }
    const [missing] = await missingStores(tx, workspaceId, descriptor);
    if (missing !== undefined) {
      throw invalid([
        { path: ['descriptor', 'stores', missing, 'memory_store_id'], message: 'is not a store of this workspace' },
      ]);
    }
    const revision = await this.revisions.activate(tx, workspaceId, descriptor, caller.memberId);
    await this.embeddingModels.follow(tx, workspaceId, descriptor);
    await this.audit.record(tx, caller, 'workspace.publish', workspaceId, { from: active.id, to: revision.id });
    return this.present(tx, revision);
  }

  private async getNamed(tx: Tx, workspaceId: string, id: string): Promise<Revision> {
    const revision =
      id === 'active'
        ? await this.revisions.getActive(tx, workspaceId)
        : await this.revisions.find(tx, workspaceId, id);
    if (!revision) throw notFound('Revision');
    return revision;
  }

  private async present(tx: Tx, revision: Revision): Promise<Wire.Revision> {
    return (await this.presenter(tx, revision.workspaceId, [revision]))(revision);
  }

  private async presenter(
    tx: Tx,
    workspaceId: string,
    shown: Revision[],
  ): Promise<(revision: Revision) => Wire.Revision> {
    const [active, pins, emails] = await Promise.all([
      this.revisions.getActive(tx, workspaceId),
      this.revisions.pins(
        tx,
        workspaceId,
        shown.map(({ id }) => id),
      ),
      this.members.emails(
        tx,
        shown.map(({ activatedBy }) => activatedBy),
      ),
    ]);
    return ({ id, descriptor, createdAt, activatedAt, activatedBy }) => ({
      id,
      type: 'workspace_revision',
      workspace_id: workspaceId,
      active: id === active.id,
      descriptor,
      session_count: pins.get(id) ?? 0,
      created_at: createdAt.toISOString(),
      activated_at: activatedAt.toISOString(),
      activated_by: activatedBy ? { id: activatedBy, email: emails.get(activatedBy) ?? '' } : null,
    });
  }
}

/** The places in `stores` of those that the workspace does not have. */
export async function missingStores(tx: Tx, workspaceId: string, { stores = [] }: Descriptor): Promise<number[]> {
  const ids = stores.map(({ memory_store_id }) => memory_store_id);
  const found = await tx.prisma.memoryStore.findMany({ where: { workspaceId, id: { in: ids } }, select: { id: true } });
  return ids.flatMap((id, index) => (found.some((store) => store.id === id) ? [] : [index]));
}
