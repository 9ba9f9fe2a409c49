import { Injectable } from '@nestjs/common';
import { demand, TeamChanges, type Actor, type Principal } from '#libs/auth';
import type * as Wire from '#libs/contract';
import { Database, notFound, type Tx } from '#libs/platform';
import { placeOf, Projects, Workspaces, type Project, type Workspace } from '#libs/workspaces';
import { toProjectResource, toWorkspaceResource } from './resources.js';
import { MemoryStores } from './stores.js';

/** Workspaces and projects, each with its store. */
@Injectable()
export class DirectoryService {
  constructor(
    private readonly db: Database,
    private readonly changes: TeamChanges,
    private readonly workspaces: Workspaces,
    private readonly projects: Projects,
    private readonly stores: MemoryStores,
  ) {}

  listWorkspaces(caller: Principal, scope: Wire.ListWorkspaces['scope'] = 'mine'): Promise<Wire.Workspace[]> {
    if (scope === 'all') demand(caller, 'tenant.administer');
    return this.db.inTenant(caller.tenantId, async (tx) => {
      const workspaces = await this.workspaces.list(tx, scope === 'all' ? undefined : caller.workspaceIds);
      return Promise.all(workspaces.map((workspace) => this.describeWorkspace(tx, workspace)));
    });
  }

  createWorkspace(caller: Principal, name: string): Promise<Wire.Workspace> {
    return this.changes.make(caller, async (tx) =>
      this.describeWorkspace(tx, await this.workspaces.create(tx, caller, name)),
    );
  }

  listProjects(actor: Actor, query: Wire.ListProjects): Promise<Wire.Page<Wire.Project>> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const page = await this.projects.list(tx, actor, query);
      return { ...page, data: await Promise.all(page.data.map((project) => this.describe(tx, project))) };
    });
  }

  getProject(actor: Actor, id: string): Promise<Wire.Project> {
    return this.db.inTenant(actor.tenantId, async (tx) => this.describe(tx, await this.projects.get(tx, actor, id)));
  }

  ensureProjectAt(actor: Actor, location: Wire.Location): Promise<Wire.Project> {
    return this.db.inTenant(actor.tenantId, async (tx) =>
      this.describe(tx, await this.projects.ensure(tx, actor, placeOf(location))),
    );
  }

  getProjectAt(actor: Actor, location: Wire.Location): Promise<Wire.Project> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const project = await this.projects.findAt(tx, actor, placeOf(location));
      if (!project) throw notFound('Project');
      return this.describe(tx, project);
    });
  }

  private async describeWorkspace(tx: Tx, workspace: Workspace): Promise<Wire.Workspace> {
    return toWorkspaceResource(workspace, (await this.stores.ensureForWorkspace(tx, workspace.id)).id);
  }

  private async describe(tx: Tx, project: Project): Promise<Wire.Project> {
    return toProjectResource(project, (await this.stores.ensureForProject(tx, project)).id);
  }
}
