import { Injectable } from '@nestjs/common';
import { AppError, Database, Maintenance, type Tx } from '#libs/platform';
import { chooseModel, keyOfModel, type ChosenModel, type WantedModel } from './models.js';
import { Bindings } from './readiness/bindings.js';
import { Readiness, refusalOf } from './readiness/readiness.js';
import type { Revision } from './revisions/revision.js';
import { Revisions } from './revisions/revisions.js';

export interface Candidate {
  tenantId: string;
  workspaceId: string;
  /** Of a session that is being resumed. A new one gets the active revision. */
  revisionId?: string;
  /** Null for the workspace's default. */
  model: WantedModel | null;
}

export interface Admitted extends ChosenModel {
  revision: Revision;
}

/**
 * Lets a hosted session start or resume: barrier, revision, bindings, model, readiness, storage. Probes cannot run inside a
 * transaction, so a lease stands in for the locks from the first one to the last.
 */
@Injectable()
export class HostedAdmissions {
  constructor(
    private readonly db: Database,
    private readonly maintenance: Maintenance,
    private readonly revisions: Revisions,
    private readonly bindings: Bindings,
    private readonly readiness: Readiness,
  ) {}

  async admit<Result>(candidate: Candidate, store: (tx: Tx, admitted: Admitted) => Promise<Result>): Promise<Result> {
    const { tenantId, workspaceId, revisionId } = candidate;
    const { revision, lease } = await this.db.inTenant(tenantId, async (tx) => {
      await this.maintenance.admit(tx);
      await this.revisions.lock(tx, workspaceId, 'shared');
      const pinned = revisionId
        ? await this.revisions.getPinned(tx, workspaceId, revisionId)
        : await this.revisions.pin(tx, workspaceId);
      return { revision: pinned, lease: await this.maintenance.lease(tx, pinned.id) };
    });
    try {
      const chosen = await this.demandReady(revision, candidate.model);
      return await this.db.inTenant(tenantId, async (tx) => {
        if (!(await this.maintenance.release(tx, lease))) throw new AppError('dependency_unavailable');
        // The workspace may have been removed meanwhile.
        await (revisionId ? this.revisions.lock(tx, workspaceId, 'shared') : this.revisions.pin(tx, workspaceId));
        return store(tx, { ...chosen, revision });
      });
    } catch (error) {
      // If this fails too, the lease runs out by itself.
      await this.db.inTenant(tenantId, (tx) => this.maintenance.release(tx, lease)).catch(() => undefined);
      throw error instanceof AppError ? error : new AppError('dependency_unavailable', { cause: error });
    }
  }

  private async demandReady(revision: Revision, wanted: WantedModel | null): Promise<ChosenModel> {
    const bound = await this.bindings.of(revision);
    if (bound.faults.length > 0)
      throw new AppError('workspace_not_activatable', { cause: new Error(JSON.stringify(bound.faults)) });
    const chosen = chooseModel(revision.descriptor, wanted);
    await keyOfModel(chosen.model, bound.resolve);
    const { checks } = await this.readiness.check(revision, bound);
    const refusal = refusalOf(checks);
    if (refusal) throw new AppError(refusal, { cause: new Error(JSON.stringify(checks)) });
    return chosen;
  }
}
