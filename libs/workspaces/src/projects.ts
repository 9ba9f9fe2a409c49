import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import { AuditLog, type Actor } from '#libs/auth';
import { newId, type AddProjectRemote, type ListProjects, type Page } from '#libs/contract';
import { AppError, byCreation, Clock, invalid, notFound, sha256, type Prisma, type Row, type Tx } from '#libs/platform';
import { normalizeTypedRemote, workspaceOfRemote } from '#libs/redaction';
import type { Place } from './place.js';

export type Project = Row.Project;

const CHOICES_SHOWN = 10;

/** Where work at a place belongs: the workspace that the request named, else the one whose pattern matches, else the first. */
export function workspaceAt(actor: Actor, { remote }: Pick<Place, 'remote'>): string {
  if (actor.namedWorkspace) return actor.workspaceId;
  const inUse = actor.workspaces.filter(({ isRemoved }) => !isRemoved);
  return workspaceOfRemote(inUse, remote)?.id ?? actor.workspaceId;
}

@Injectable()
export class Projects {
  constructor(
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  /** The project at a place, made on first use. */
  async ensure(tx: Tx, actor: Actor, place: Place): Promise<Project> {
    const existing = await this.findAt(tx, actor, place);
    if (existing && place.remote && hasNoRemote(existing))
      return save(tx, existing, { addedRemotes: await tx.masked([place.remote]) });
    if (existing) return existing;

    const key = keyOf(actor, place);
    const name = posix.basename(place.remote ?? place.home) || '/';
    await tx.prisma.project.createMany({
      data: {
        ...key,
        id: newId('project'),
        ...(await tx.masked({ name, remote: place.remote })),
        createdAt: this.clock.now(),
      },
      skipDuplicates: true,
    });
    return tx.prisma.project.findFirstOrThrow({ where: key });
  }

  /** A folder that is given its first remote stays the project that it was, unless that remote has one already. */
  async findAt(tx: Tx, actor: Actor, place: Place): Promise<Project | undefined> {
    const { workspaceId, keySha256 } = keyOf(actor, place);
    const project = await findByKey(tx, workspaceId, keySha256, place.remote);
    if (project || !place.remote) return project;
    const ofFolder = await findByKey(tx, workspaceId, folderKey(actor, place), null);
    return ofFolder && hasNoRemote(ofFolder) ? ofFolder : undefined;
  }

  async get(tx: Tx, actor: Actor, id: string): Promise<Project> {
    const project = await tx.prisma.project.findFirst({ where: { id, workspaceId: { in: actor.workspaceIds } } });
    if (!project) throw notFound('Project');
    return project;
  }

  /** By id, remote or name. A name that several projects have is refused, never guessed. */
  async getNamed(tx: Tx, actor: Actor, name: string): Promise<Project> {
    const matches = await tx.prisma.project.findMany({ where: await named(tx, actor, name), take: CHOICES_SHOWN });
    const [project, ...others] = matches;
    if (!project) throw notFound('Project');
    if (others.length === 0) return project;
    const choices = matches
      .map(({ id, remote, addedRemotes }) => `${id} (${remote ?? addedRemotes[0] ?? 'no remote'})`)
      .join(', ');
    throw new AppError('project_required', { message: `Several projects have that name. Use an id: ${choices}.` });
  }

  async list(tx: Tx, actor: Actor, query: ListProjects): Promise<Page<Project>> {
    const { where, args, toPage } = byCreation(query);
    const filters = query.project ? await named(tx, actor, query.project) : { workspaceId: actor.workspaceId };
    return toPage(await tx.prisma.project.findMany({ ...args, where: { ...where, ...filters } }));
  }

  rename(tx: Tx, project: Project, name: string): Promise<Project> {
    return save(tx, project, { name });
  }

  /** For a repository that has moved. Its old remote goes on leading here too. */
  async addRemote(tx: Tx, actor: Actor, id: string, request: AddProjectRemote): Promise<Project> {
    const remote = normalizeTypedRemote(request.remote);
    if (!/^[^/*\s]+\/[^*]+$/.test(remote))
      throw invalid([{ path: ['remote'], message: 'must be a git remote on a host' }]);
    const { workspaceId } = await this.get(tx, actor, id);
    await tx.lock('projectRemotes', workspaceId);

    const holder = await findByKey(tx, workspaceId, remoteKey(remote), remote);
    if (holder?.id === id) return holder;
    if (holder && !request.take_over) {
      const message = `That remote leads to the project ${holder.id}. With take_over it leads here, and that one stays as it is.`;
      throw new AppError('name_taken', { message, details: { project_id: holder.id } });
    }
    if (holder) await save(tx, holder, { addedRemotes: holder.addedRemotes.filter((added) => added !== remote) });
    await this.audit.record(tx, actor, 'project.add_remote', id, { remote, taken_from: holder?.id });
    const project = await this.get(tx, actor, id);
    return project.keySha256 === remoteKey(remote) ? project : save(tx, project, { addedRemotes: { push: remote } });
  }
}

/** A remote that was added on purpose goes before one that made a project by being used. */
async function findByKey(
  tx: Tx,
  workspaceId: string,
  keySha256: string,
  remote: string | null,
): Promise<Project | undefined> {
  const [project] = await tx.sql<Project>`
    (SELECT * FROM projects WHERE workspace_id = ${workspaceId} AND added_remotes <> '{}' AND ${remote} = ANY (added_remotes))
    UNION ALL
    (SELECT * FROM projects WHERE workspace_id = ${workspaceId} AND key_sha256 = ${keySha256})
    LIMIT 1`;
  return project;
}

function save(tx: Tx, { tenantId, id }: Project, data: Prisma.ProjectUpdateInput): Promise<Project> {
  return tx.prisma.project.update({ where: { tenantId_id: { tenantId, id } }, data });
}

async function named(tx: Tx, actor: Actor, name: string): Promise<Prisma.ProjectWhereInput> {
  const remote = normalizeTypedRemote(name);
  const holder = await findByKey(tx, workspaceAt(actor, { remote }), remoteKey(remote), remote);
  return {
    OR: [
      { workspaceId: { in: actor.workspaceIds }, id: holder?.id ?? name },
      { workspaceId: actor.workspaceId, name: { in: [name, name.toLowerCase()] } },
    ],
  };
}

const hasNoRemote = ({ remote, addedRemotes }: Project): boolean => remote === null && addedRemotes.length === 0;

const remoteKey = (remote: string): string => sha256(`remote:${remote}`);

/** Two people's `/home/dev/app` are not one project, so it names the member. */
const folderKey = ({ memberId }: Actor, { home }: Place): string => sha256(`folder:${memberId}:${home}`);

function keyOf(actor: Actor, place: Place): Pick<Project, 'workspaceId' | 'keySha256'> {
  const keySha256 = place.remote ? remoteKey(place.remote) : folderKey(actor, place);
  return { workspaceId: workspaceAt(actor, place), keySha256 };
}
