import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import type * as Wire from '#libs/contract';
import { Database, notFound, type Tx } from '#libs/platform';
import { placeOf, Projects, type Project } from '#libs/workspaces';
import { oneLine } from './one-line.js';
import { toProjectResource } from './resources.js';
import { MemoryStores } from './stores.js';

/** Projects as the API shows them, each with its store. */
@Injectable()
export class ProjectsService {
  constructor(
    private readonly db: Database,
    private readonly projects: Projects,
    private readonly stores: MemoryStores,
  ) {}

  list(actor: Actor, query: Wire.ListProjects): Promise<Wire.Page<Wire.Project>> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const page = await this.projects.list(tx, actor, query);
      return { ...page, data: await Promise.all(page.data.map((project) => this.describe(tx, project))) };
    });
  }

  get(actor: Actor, id: string): Promise<Wire.Project> {
    return this.answer(actor, (tx) => this.projects.get(tx, actor, id));
  }

  ensureAt(actor: Actor, location: Wire.Location): Promise<Wire.Project> {
    return this.answer(actor, (tx) => this.projects.ensure(tx, actor, placeOf(location)));
  }

  getAt(actor: Actor, location: Wire.Location): Promise<Wire.Project> {
    return this.answer(actor, async (tx) => {
      const project = await this.projects.findAt(tx, actor, placeOf(location));
      if (!project) throw notFound('Project');
      return project;
    });
  }

  /** Its store follows, unless someone has given that a name of its own. */
  rename(actor: Actor, id: string, name: string): Promise<Wire.Project> {
    return this.answer(actor, async (tx) => {
      const project = await this.projects.get(tx, actor, id);
      const where = { projectId: id, archivedAt: null, name: oneLine(project.name) };
      await tx.prisma.memoryStore.updateMany({ where, data: { name: oneLine(name) || 'project' } });
      return this.projects.rename(tx, project, name.trim() || name);
    });
  }

  addRemote(actor: Actor, id: string, request: Wire.AddProjectRemote): Promise<Wire.Project> {
    return this.answer(actor, (tx) => this.projects.addRemote(tx, actor, id, request));
  }

  private answer(actor: Actor, work: (tx: Tx) => Promise<Project>): Promise<Wire.Project> {
    return this.db.inTenant(actor.tenantId, async (tx) => this.describe(tx, await work(tx)));
  }

  private async describe(tx: Tx, project: Project): Promise<Wire.Project> {
    return toProjectResource(project, (await this.stores.ensureForProject(tx, project)).id);
  }
}
