import { Injectable } from '@nestjs/common';
import { can, demand, TeamChanges, workspaceNamed, type Principal } from '#libs/auth';
import type * as Wire from '#libs/contract';
import { Database, type Tx } from '#libs/platform';
import { Revisions, Workspaces, type Workspace } from '#libs/workspaces';
import { MemoryStores } from './stores.js';

/** Workspaces as the API shows them, each with its shared store. */
@Injectable()
export class WorkspacesService {
  constructor(
    private readonly db: Database,
    private readonly changes: TeamChanges,
    private readonly workspaces: Workspaces,
    private readonly revisions: Revisions,
    private readonly stores: MemoryStores,
  ) {}

  list(caller: Principal, { scope, include_removed: includeRemoved }: Wire.ListWorkspaces): Promise<Wire.Workspace[]> {
    if (scope === 'all') demand(caller, 'tenant.administer');
    return this.db.inTenant(caller.tenantId, async (tx) => {
      const all = await this.workspaces.list(tx, {
        ids: scope === 'all' ? undefined : caller.workspaceIds,
        includeRemoved,
      });
      return Promise.all(all.map((workspace) => this.describe(tx, workspace)));
    });
  }

  get(caller: Principal, name: string): Promise<Wire.Workspace> {
    const known = can(caller, 'tenant.administer') ? name : workspaceNamed(caller, name).id;
    return this.db.inTenant(caller.tenantId, async (tx) => this.describe(tx, await this.workspaces.get(tx, known)));
  }

  create(caller: Principal, request: Wire.CreateWorkspace): Promise<Wire.Workspace> {
    return this.changes.make(caller, async (tx) =>
      this.describe(tx, await this.workspaces.create(tx, caller, request)),
    );
  }

  update(caller: Principal, name: string, request: Wire.UpdateWorkspace): Promise<Wire.Workspace> {
    return this.change(caller, name, (tx, current) => this.workspaces.update(tx, caller, current, request));
  }

  remove(caller: Principal, name: string): Promise<Wire.Workspace> {
    return this.change(caller, name, (tx, current) => this.workspaces.remove(tx, caller, current));
  }

  restore(caller: Principal, name: string): Promise<Wire.Workspace> {
    return this.change(caller, name, (tx, current) => this.workspaces.restore(tx, caller, current));
  }

  purge(caller: Principal, name: string): Promise<Wire.Workspace> {
    return this.change(caller, name, (tx, current) => this.workspaces.purge(tx, caller, current).then(() => current));
  }

  private change(
    caller: Principal,
    name: string,
    work: (tx: Tx, current: Workspace) => Promise<Workspace>,
  ): Promise<Wire.Workspace> {
    return this.changes.make(caller, async (tx) =>
      this.describe(tx, await work(tx, await this.workspaces.get(tx, name))),
    );
  }

  private async describe(tx: Tx, workspace: Workspace): Promise<Wire.Workspace> {
    return {
      id: workspace.id,
      type: 'workspace',
      name: workspace.name,
      is_default: workspace.isDefault,
      remotes: workspace.remotes,
      revision_id: (await this.revisions.getActive(tx, workspace.id)).id,
      memory_store_id: (await this.stores.ensureForWorkspace(tx, workspace.id)).id,
      created_at: workspace.createdAt.toISOString(),
      removed_at: workspace.removedAt?.toISOString() ?? null,
    };
  }
}
