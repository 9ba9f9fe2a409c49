import { Injectable } from '@nestjs/common';
import { can, demand, type Actor } from '#libs/auth';
import { SearchType, type SearchQuery } from '#libs/contract';
import { HandoffsRepository } from '#libs/handoffs';
import { MemoryStores } from '#libs/memory';
import type { Tx } from '#libs/platform';
import type { Scope } from '#libs/search';
import { SessionAccess, SessionsRepository } from '#libs/sessions';
import { Projects, type Project } from '#libs/workspaces';
import { handoffCollectionsFor, sessionCollectionsFor } from '../indexing/collections.js';
import { listMisfiled } from '../indexing/refile.job.js';

/** A memory was written to be read again. A session holds its wrong guesses too, and a baton retells a session. */
const WEIGHTS = { memory: 1, session: 0.85, handoff: 0.75 };

export interface TypedScope extends Scope {
  type: SearchType;
}

type Part = Pick<Scope, 'collectionIds' | 'hiddenIds' | 'subjectIds'>;

function typesOf(actor: Actor, query: SearchQuery, storeIds: string[]): SearchType[] {
  const named: SearchType[] | undefined = query.session_id
    ? ['session']
    : (query.type ?? (storeIds.length > 0 ? ['memory'] : undefined));
  const readable = SearchType.options.filter((type) => can(actor, `${type}.read`));
  const types = named ?? (readable.length > 0 ? readable : SearchType.options);
  for (const type of types) demand(actor, `${type}.read`);
  const lacks = { memory: query.harness, session: query.tier ?? query.tag, handoff: query.tier ?? query.tag };
  return SearchType.options.filter((type) => types.includes(type) && lacks[type] === undefined);
}

/** What one search covers: what it asks for, of what its caller may read. An admin's oversight does not count. */
@Injectable()
export class Reach {
  constructor(
    private readonly projects: Projects,
    private readonly stores: MemoryStores,
    private readonly sessions: SessionsRepository,
    private readonly access: SessionAccess,
    private readonly handoffs: HandoffsRepository,
  ) {}

  async of(tx: Tx, actor: Actor, query: SearchQuery): Promise<TypedScope[]> {
    const storeIds = [...new Set([query.memory_store_id ?? [], query['memory_store_id[]'] ?? []].flat())];
    const types = typesOf(actor, query, storeIds);
    const projectName = query.project ?? query.project_id;
    const project = projectName === undefined ? undefined : await this.projects.getNamed(tx, actor, projectName);
    const workspaceId = project?.workspaceId ?? actor.workspaceId;
    const isByReaders = !query.session_id && types.some((type) => type !== 'memory');
    const misfiled = isByReaders ? await listMisfiled(tx) : undefined;
    const finders = {
      memory: () => this.ofStores(tx, actor, storeIds, project),
      session: () =>
        query.session_id
          ? this.ofSession(tx, actor, query.session_id)
          : this.ofSessions(tx, actor, workspaceId, misfiled?.sessionIds ?? []),
      handoff: () =>
        this.ofHandoffs(tx, actor, workspaceId, query.include_expired ?? false, misfiled?.handoffIds ?? []),
    };
    return Promise.all(
      types.map(async (type) => {
        const projectId = type === 'memory' ? undefined : project?.id;
        return { ...(await finders[type]()), type, projectId, weight: WEIGHTS[type] };
      }),
    );
  }

  private async ofStores(tx: Tx, actor: Actor, named: string[], project: Project | undefined): Promise<Part> {
    await Promise.all(named.map((id) => this.stores.get(tx, actor, id)));
    const ids =
      named.length > 0 ? named : await this.stores.idsInUse(tx, project?.workspaceId ?? actor.workspaceId, project?.id);
    return { collectionIds: ids };
  }

  private async ofSession(tx: Tx, actor: Actor, id: string): Promise<Part> {
    const { session } = await this.access.read(tx, actor, id, 'events');
    return { collectionIds: [], subjectIds: [session.id] };
  }

  /** An agent's own session has the words that it is looking for, and so has what it has handed off. */
  private async ofSessions(tx: Tx, actor: Actor, workspaceId: string, misfiled: string[]): Promise<Part> {
    const others = misfiled.filter((id) => id !== actor.sessionId);
    return {
      collectionIds: sessionCollectionsFor(workspaceId, actor.memberId),
      hiddenIds: actor.sessionId ? [actor.sessionId, ...others] : others,
      subjectIds: others.length > 0 ? await this.sessions.readableAmong(tx, actor, workspaceId, others) : [],
    };
  }

  private async ofHandoffs(
    tx: Tx,
    actor: Actor,
    workspaceId: string,
    includeEnded: boolean,
    misfiled: string[],
  ): Promise<Part> {
    const [own, overdue, readable] = await Promise.all([
      actor.sessionId ? this.handoffs.idsFrom(tx, actor.sessionId) : ([] as string[]),
      includeEnded ? [] : this.handoffs.idsOverdue(tx, actor, workspaceId),
      misfiled.length > 0 ? this.handoffs.visibleAmong(tx, actor, workspaceId, misfiled, includeEnded) : [],
    ]);
    return {
      collectionIds: handoffCollectionsFor(workspaceId, actor.memberId, includeEnded),
      hiddenIds: [...new Set([...own, ...overdue, ...misfiled])],
      subjectIds: readable.filter((id) => !own.includes(id)),
    };
  }
}
