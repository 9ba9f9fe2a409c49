import type { Handoff as HandoffResource, HandoffState, Person } from '#libs/contract';
import type { Row } from '#libs/platform';
import { titleOf } from '#libs/sessions';

/**
 * A `checkpoint` is a session's automatic baton, which follows the session and makes way for newer ones. Once
 * `passed` to someone it is frozen, and from then on it behaves like one that was `written` on purpose.
 */
export type Origin = 'checkpoint' | 'passed' | 'written';

export interface Handoff extends Omit<Row.Handoff, 'state' | 'origin'> {
  state: HandoffState;
  origin: Origin;
}

/** A handoff is expired once its time is up, whether or not a worker has said so yet. */
export function stateAt(handoff: Handoff, now: Date): HandoffState {
  return handoff.state === 'open' && handoff.expiresAt <= now ? 'expired' : handoff.state;
}

export function membersNamedIn(handoff: Handoff): (string | null)[] {
  return [handoff.fromMemberId, handoff.toMemberId, handoff.acceptedByMemberId, handoff.declinedByMemberId];
}

export function toHandoffResource(handoff: Handoff, emails: Map<string, string>, now: Date): HandoffResource {
  const person = (id: string): Person => ({ id, email: emails.get(id) ?? '' });
  return {
    id: handoff.id,
    type: 'handoff',
    state: stateAt(handoff, now),
    automatic: handoff.origin !== 'written',
    title: titleOf(handoff.goal) ?? '',
    summary: handoff.summary,
    next_steps: handoff.nextSteps,
    open_questions: handoff.openQuestions,
    files_touched: handoff.filesTouched,
    workspace_id: handoff.workspaceId,
    project_id: handoff.projectId,
    cwd: handoff.cwd,
    branch: handoff.branch,
    from_user: person(handoff.fromMemberId),
    from_session_id: handoff.fromSessionId,
    from_harness: handoff.fromHarness,
    to_user: handoff.toMemberId,
    to_user_email: handoff.toMemberId && person(handoff.toMemberId).email,
    to_harness: handoff.toHarness,
    accepted_by_session_id: handoff.acceptedBySessionId,
    accepted_by_user: handoff.acceptedByMemberId === null ? null : person(handoff.acceptedByMemberId),
    accepted_at: handoff.acceptedAt?.toISOString() ?? null,
    declined_by_user: handoff.declinedByMemberId === null ? null : person(handoff.declinedByMemberId),
    decline_reason: handoff.declineReason,
    as_of: handoff.asOf.toISOString(),
    age_seconds: Math.max(0, Math.floor((now.getTime() - handoff.asOf.getTime()) / 1000)),
    expires_at: handoff.expiresAt.toISOString(),
    created_at: handoff.createdAt.toISOString(),
    updated_at: handoff.updatedAt.toISOString(),
  };
}
