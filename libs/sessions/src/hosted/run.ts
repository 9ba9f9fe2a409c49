import type { SessionStatus, WorkFailure } from '#libs/contract';

/** A tool call that has no result yet. */
export interface OpenCall {
  /** Its event's. */
  id: string;
  /** Who is to give the result. */
  by: 'runner' | 'client' | 'server' | 'person';
  /** Only the server's own calls are known to have started. A runner may begin any that is ready. */
  stage: 'unconfirmed' | 'ready' | 'started';
}

/** Where a hosted session's loop stands. The conversation itself is in the log. */
export type Run = Readonly<{
  /** Rises with each step that is begun or disowned. A worker's word counts only under the epoch of its own step. */
  epoch: number;
  phase: 'idle' | 'queued' | 'stepping' | 'waiting';
  calls: readonly OpenCall[];
  /** The log has something that the model has not answered. */
  unread: boolean;
  /** Owed before the next model call. Only a `start` may claim a handoff. */
  briefing: 'start' | 'update' | null;
  /** Model calls since the last prompt. */
  steps: number;
  /** Tries of this step that have failed. */
  failures: number;
  /** Runners that have left this turn since one gave a result. */
  losses: number;
  /** It is to be finalized when this turn ends. */
  finalizing: boolean;
}>;

export const AT_REST = {
  phase: 'idle',
  calls: [],
  unread: false,
  steps: 0,
  failures: 0,
  losses: 0,
  finalizing: false,
} as const;
export const NEW_RUN: Run = { ...AT_REST, epoch: 0, briefing: 'start' };

/** Why a session can fail. */
export type Fault =
  | WorkFailure
  | 'startup_failed'
  | 'step_failed'
  | 'worker_lost'
  | 'runner_lost'
  | 'environment_unavailable'
  | 'access_lost'
  | 'model_unavailable'
  | 'model_address_refused'
  | 'model_key_refused'
  | 'model_rate_limited'
  | 'model_overloaded'
  | 'model_unreachable'
  | 'model_request_refused'
  | 'model_reply_too_long'
  | 'conversation_too_long';

export function statusOfRun({ phase, failures }: Run): Exclude<SessionStatus, 'terminated'> {
  if (phase === 'queued' && failures > 0) return 'rescheduling';
  return phase === 'queued' || phase === 'stepping' ? 'running' : 'idle';
}

export function isStepOf(run: Run, epoch: number): boolean {
  return run.phase === 'stepping' && run.epoch === epoch;
}

/** A runner may be executing it now. The official worker runs custom tools too. */
export function mayBeRunning({ by, stage }: OpenCall): boolean {
  return stage === 'ready' && (by === 'runner' || by === 'client');
}
