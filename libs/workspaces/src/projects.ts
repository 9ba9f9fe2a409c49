import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { newId, type ListProjects, type Page } from '#libs/contract';
import { AppError, byCreation, Clock, notFound, sha256, type Prisma, type Row, type Tx } from '#libs/platform';
import { normalizeRemote, type Place } from './place.js';

export type Project = Row.Project;

const CHOICES_SHOWN = 10;

@Injectable()
export class Projects {
  constructor(private readonly clock: Clock) {}

  /** The project at a place, made on first use. */
  async ensure(tx: Tx, actor: Actor, place: Place): Promise<Project> {
    const existing = await this.findAt(tx, actor, place);
    if (existing) return existing;

    const key = keyOf(actor, place);
    const name = posix.basename(place.remote ?? place.home) || '/';
    await tx.prisma.project.createMany({
      data: { ...key, id: newId('project'), name, remote: place.remote, createdAt: this.clock.now() },
      skipDuplicates: true,
    });
    return tx.prisma.project.findFirstOrThrow({ where: key });
  }

  async findAt(tx: Tx, actor: Actor, place: Place): Promise<Project | undefined> {
    return (await tx.prisma.project.findFirst({ where: keyOf(actor, place) })) ?? undefined;
  }

  async get(tx: Tx, actor: Actor, id: string): Promise<Project> {
    const project = await tx.prisma.project.findFirst({ where: { id, workspaceId: { in: actor.workspaceIds } } });
    if (!project) throw notFound('Project');
    return project;
  }

  /** By id, remote or name. A name that several projects have is refused, never guessed. */
  async getNamed(tx: Tx, actor: Actor, name: string): Promise<Project> {
    const matches = await tx.prisma.project.findMany({
      where: { workspaceId: actor.workspaceId, ...named(name) },
      take: CHOICES_SHOWN,
    });
    const [project, ...others] = matches;
    if (!project) throw notFound('Project');
    if (others.length === 0) return project;
    const choices = matches.map(({ id, remote }) => `${id} (${remote ?? 'no remote'})`).join(', ');
    throw new AppError('project_required', { message: `Several projects have that name. Use an id: ${choices}.` });
  }

  async list(tx: Tx, actor: Actor, query: ListProjects): Promise<Page<Project>> {
    const { where, args, toPage } = byCreation(query);
    const filters = { workspaceId: actor.workspaceId, ...(query.project && named(query.project)) };
    return toPage(await tx.prisma.project.findMany({ ...args, where: { ...where, ...filters } }));
  }
}

function named(name: string): Prisma.ProjectWhereInput {
  const remote = normalizeRemote(name) ?? name.toLowerCase();
  return { OR: [{ id: name }, { remote }, { name }, { name: name.toLowerCase() }] };
}

/** Two people's `/home/dev/app` are not one project, so a key with no remote names the member. */
function keyOf(actor: Actor, place: Place): Pick<Project, 'workspaceId' | 'keySha256'> {
  const key = place.remote ? `remote:${place.remote}` : `folder:${actor.memberId}:${place.home}`;
  return { workspaceId: actor.workspaceId, keySha256: sha256(key) };
}
