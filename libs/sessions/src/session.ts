import { idFromBytes, type Metadata, type Session as SessionResource, type SessionState } from '#libs/contract';
import { sha256, type Row } from '#libs/platform';
import { isLive, isReadOnly, type CloseReason, type Lifecycle } from './session.machine.js';

export interface Session extends Omit<Row.Session, 'kind' | 'state' | 'closeReason' | 'metadata'> {
  kind: SessionResource['kind'];
  state: SessionState;
  closeReason: CloseReason | null;
  metadata: Metadata;
  ownerEmail: string;
}

/**
 * There is one session for each owner, harness and native id, so its id follows from those. That gives it a lock
 * before it has a row, and a tombstone that keeps nothing of it.
 */
export function attachedSessionId(ownerId: string, harness: string, externalId: string): string {
  return idFromBytes('session', Buffer.from(sha256(JSON.stringify([ownerId, harness, externalId])), 'hex'));
}

const UNPINNED = {
  code: 'no_workspace_revision',
  message: "This session pins no revision, so it goes by the workspace's active one.",
};

export function lifecycleOf({ state, closeReason, archivedAt, reportedAt }: Session): Lifecycle {
  return { state, closeReason, archived: archivedAt !== null, reportedAt };
}

/** `quietSince` is the start of the quiet period that ends now. */
export function isActive(session: Session, quietSince: Date): boolean {
  return isLive(lifecycleOf(session)) && session.lastActiveAt > quietSince;
}

export function toSessionResource(session: Session, quietSince: Date): SessionResource {
  return {
    id: session.id,
    type: 'session',
    kind: session.kind,
    state: session.state,
    status: isReadOnly(lifecycleOf(session)) ? 'terminated' : 'idle',
    active: isActive(session, quietSince),
    title: session.title ?? session.promptTitle,
    group: session.groupName,
    metadata: session.metadata,
    owner: { id: session.ownerId, email: session.ownerEmail },
    harness: session.harness,
    external_id: session.externalId,
    workspace_id: session.workspaceId,
    workspace_revision_id: session.revisionId,
    warnings: session.revisionId ? [] : [UNPINNED],
    project_id: session.projectId,
    cwd: session.cwd,
    branch: session.branch,
    event_count: session.eventCount,
    prompt_count: session.promptCount,
    created_at: session.createdAt.toISOString(),
    updated_at: session.updatedAt.toISOString(),
    last_active_at: session.lastActiveAt.toISOString(),
    closed_at: session.closedAt?.toISOString() ?? null,
    archived_at: session.archivedAt?.toISOString() ?? null,
    agent: null,
    environment_id: null,
    forked_from: null,
    runner_id: null,
    workdir: null,
    model: null,
    thinking: null,
    approval_mode: null,
    context: {},
    waiting_for: [],
    budget: null,
    resources: [],
    vault_ids: [],
    outcome_evaluations: [],
    stats: {},
    usage: {},
    async_tools: { type: 'disabled' },
  };
}
