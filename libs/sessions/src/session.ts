import {
  idFromBytes,
  type Metadata,
  type Session as SessionResource,
  type SessionState,
  type SessionStatus,
  type TokenUsage,
} from '#libs/contract';
import { sha256, type Row } from '#libs/platform';
import { hostedFields, type Hosting } from './hosted/hosting.js';
import { statusOfRun, type Run } from './hosted/run.js';
import { isLive, isReadOnly, type CloseReason, type Lifecycle } from './session.machine.js';

interface Typed {
  kind: SessionResource['kind'];
  state: SessionState;
  closeReason: CloseReason | null;
  metadata: Metadata;
  forkedFrom: SessionResource['forked_from'];
  harnessModel: SessionResource['model'];
  hosting: Hosting | null;
  /** It stays when a harness takes the session back, so that its epoch never falls. */
  run: Run | null;
  usage: TokenUsage | null;
  ownerEmail: string;
}

export type Session = Omit<Row.Session, keyof Typed> & Typed;
export type HostedSession = Session & { hosting: Hosting; run: Run };

export function isHosted(session: Session | undefined): session is HostedSession {
  return session?.kind === 'hosted';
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
  return isLive(lifecycleOf(session)) && (isHosted(session) || session.lastActiveAt > quietSince);
}

function statusOf(session: Session): SessionStatus {
  if (isReadOnly(lifecycleOf(session))) return 'terminated';
  return session.run ? statusOfRun(session.run) : 'idle';
}

export function toSessionResource(session: Session, quietSince: Date): SessionResource {
  return {
    id: session.id,
    type: 'session',
    kind: session.kind,
    state: session.state,
    status: statusOf(session),
    active: isActive(session, quietSince),
    title: session.title ?? session.promptTitle,
    group: session.groupName,
    metadata: session.metadata,
    owner: { id: session.ownerId, email: session.ownerEmail },
    harness: session.harness,
    external_id: session.externalId,
    workspace_id: session.workspaceId,
    workspace_revision_id: session.revisionId,
    warnings: session.revisionId ? (session.hosting?.warnings ?? []) : [UNPINNED],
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
    forked_from: session.forkedFrom,
    ...hostedFields(session.hosting, session.run),
    model: session.hosting?.model ?? session.harnessModel,
    usage: session.usage ?? {},
    budget: null,
    vault_ids: [],
    outcome_evaluations: [],
    stats: {},
    async_tools: { type: 'disabled' },
  };
}
