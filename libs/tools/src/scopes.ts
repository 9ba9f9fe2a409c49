import { Injectable } from '@nestjs/common';
import { MemoryStores, type Author, type MemoryStore } from '#libs/memory';
import { AppError, Database, invalid, type Tx } from '#libs/platform';
import { inertLine } from '#libs/recall';
import { attachedSessionId, SessionsRepository, type Session } from '#libs/sessions';
import { placeOf, Projects, type Project } from '#libs/workspaces';
import type { ToolCall } from './tool.js';

export interface Where {
  project?: string;
  shared?: boolean;
  session_id?: string;
}

export interface Scope {
  /** Names the session even before its hooks have reached the server, so that none of its writes goes unsigned. */
  author: Author;
  session: Session | undefined;
  project: Project | undefined;
  /** The project's own. */
  store: MemoryStore | undefined;
  sharedStore: MemoryStore;
}

/**
 * Works out which project and session a call means, from that call alone. There is no "last active project": with two
 * windows open, that would send one's notes to the other's.
 */
@Injectable()
export class Scopes {
  constructor(
    private readonly db: Database,
    private readonly sessions: SessionsRepository,
    private readonly projects: Projects,
    private readonly stores: MemoryStores,
  ) {}

  /** Only a write makes a project of a folder that has none yet. */
  find(call: ToolCall, where: Where, purpose: 'read' | 'write' = 'read'): Promise<Scope> {
    if (where.shared && where.project) throw invalid([{ message: 'Give project or shared, not both.' }]);
    return this.db.inTenant(call.actor.tenantId, async (tx) => {
      const session = await this.findSession(tx, call, where);
      const project = where.shared ? undefined : await this.findProject(tx, call, where, session, purpose);
      return {
        author: { ...call.actor, sessionId: session?.id ?? sessionIdIn(call) },
        session,
        project,
        store: project && (await this.stores.ensureForProject(tx, project)),
        sharedStore: await this.stores.ensureForWorkspace(
          tx,
          project?.workspaceId ?? session?.workspaceId ?? call.actor.workspaceId,
        ),
      };
    });
  }

  /** The one store that the call is about. */
  async getStore(call: ToolCall, where: Where, purpose?: 'read' | 'write'): Promise<Scope & { store: MemoryStore }> {
    const scope = await this.find(call, where, purpose);
    const store = where.shared ? scope.sharedStore : scope.store;
    if (store) return { ...scope, store };
    if (call.context) throw new AppError('not_found', { message: "This folder's project has no memories yet." });
    throw projectRequired();
  }

  async findSession(tx: Tx, call: ToolCall, where: Where): Promise<Session | undefined> {
    if (where.session_id) return this.sessions.getOwned(tx, call.actor, where.session_id);
    const id = sessionIdIn(call);
    return id ? this.sessions.find(tx, id) : undefined;
  }

  private async findProject(
    tx: Tx,
    { actor, context }: ToolCall,
    where: Where,
    session: Session | undefined,
    purpose: 'read' | 'write',
  ): Promise<Project | undefined> {
    if (where.project) return this.projects.getNamed(tx, actor, where.project);
    if (where.session_id && session) return this.projects.get(tx, actor, session.projectId);
    if (!context) return undefined;
    const place = placeOf(context);
    return purpose === 'write' ? this.projects.ensure(tx, actor, place) : this.projects.findAt(tx, actor, place);
  }
}

function sessionIdIn({ actor, context }: ToolCall): string | undefined {
  if (!context?.harness || !context.external_id) return undefined;
  return attachedSessionId(actor.memberId, context.harness, context.external_id);
}

export function projectRequired(): AppError {
  return new AppError('project_required', {
    message: 'This call does not say which project it is for. Give project (see list_projects) or session_id.',
  });
}

export function nameOfStore({ kind, name, id, projectId }: MemoryStore): string {
  if (kind === 'workspace') return 'the shared store';
  return `${kind === 'project' ? 'project' : 'the store'} ${inertLine(name)} (${projectId ?? id})`;
}
