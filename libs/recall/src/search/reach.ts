import { Injectable } from '@nestjs/common';
import { can, demand, type Actor } from '#libs/auth';
import { SearchType, type SearchQuery } from '#libs/contract';
import { HandoffsRepository } from '#libs/handoffs';
import { MemoryStores } from '#libs/memory';
import type { Tx } from '#libs/platform';
import type { Scope } from '#libs/search';
import { SessionAccess, SessionsRepository } from '#libs/sessions';
import { Projects, type Project } from '#libs/workspaces';
import { handoffsCollection, sessionsCollection } from '../indexing/collections.js';

/** A memory was written to be read again. A session holds its wrong guesses too, and a baton retells a session. */
const WEIGHTS = { memory: 1, session: 0.85, handoff: 0.75 };

export interface TypedScope extends Scope {
  type: SearchType;
}

type Part = Pick<Scope, 'collectionId' | 'subjectIds' | 'hiddenId'>;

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
    const finders = {
      memory: () => this.ofStores(tx, actor, storeIds, project),
      session: () => this.ofSessions(tx, actor, workspaceId, query.session_id),
      handoff: () => this.ofHandoffs(tx, actor, workspaceId, query.include_expired ?? false),
    };
    const scopes = await Promise.all(
      types.map(async (type) => {
        const projectId = type === 'memory' ? undefined : project?.id;
        return (await finders[type]()).map((scope) => ({ ...scope, type, projectId, weight: WEIGHTS[type] }));
      }),
    );
    return scopes.flat();
  }

  private async ofStores(tx: Tx, actor: Actor, named: string[], project: Project | undefined): Promise<Part[]> {
    await Promise.all(named.map((id) => this.stores.get(tx, actor, id)));
    const ids =
      named.length > 0 ? named : await this.stores.idsInUse(tx, project?.workspaceId ?? actor.workspaceId, project?.id);
    return ids.map((collectionId) => ({ collectionId }));
  }

  /** An agent's own session has the words that it is looking for, and so has what it has handed off. */
  private async ofSessions(tx: Tx, actor: Actor, workspaceId: string, onlyId: string | undefined): Promise<Part[]> {
    if (onlyId) {
      const { session } = await this.access.read(tx, actor, onlyId, 'events');
      return [{ collectionId: sessionsCollection(session.workspaceId, session.ownerId), subjectIds: [session.id] }];
    }
    const shared = await this.sessions.listSharedWith(tx, actor, workspaceId);
    return [
      { collectionId: sessionsCollection(workspaceId, actor.memberId), hiddenId: actor.sessionId ?? undefined },
      ...shared.map(({ ownerId, ids }) => ({
        collectionId: sessionsCollection(workspaceId, ownerId),
        subjectIds: ids,
      })),
    ];
  }

  private async ofHandoffs(tx: Tx, actor: Actor, workspaceId: string, includeEnded: boolean): Promise<Part[]> {
    const subjectIds = await this.handoffs.idsToSearch(tx, actor, workspaceId, includeEnded);
    return [{ collectionId: handoffsCollection(workspaceId), subjectIds }];
  }
}
