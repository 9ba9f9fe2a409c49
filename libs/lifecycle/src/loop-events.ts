// The words in which a hosted session's log tells what its machine has decided. None of them is a dependency's own.
import type { LoopEvent, ServerResult } from '#libs/contract';
import type { Closure, EventDraft, Fault, HostedEffect, OpenCall } from '#libs/sessions';

const CLOSURES: Record<Closure, string> = {
  interrupted: 'The person interrupted this call. If it had begun, part of it may have been done.',
  ended: 'The session ended before this call had a result. If it had begun, part of it may have been done.',
  denied: 'The person denied this call, so it was not run.',
  unknown:
    'Error: outcome unknown. The process that had this call was lost. It may have run wholly, partly or not at all, and will not be run again. Check before you repeat it.',
  overtaken: 'The person replied with a message, which follows.',
};

const FAULTS: Record<Fault, string> = {
  startup_failed: 'The session could not be started.',
  step_failed: 'Something went wrong on the server.',
  worker_lost: "The session's step was lost with its worker.",
  runner_lost: 'One runner after another left without giving a result. Their logs may say why.',
  environment_unavailable: "The session's environment has been deleted, or is no longer shared.",
  access_lost: "The session's owner may no longer use sessions in its workspace.",
  workdir_not_found: 'The working directory does not exist on the runner.',
  workdir_not_allowed: 'The working directory lies outside the roots that the runner allows.',
  memory_folder_taken: "A store's folder already exists on the runner, and is not this session's.",
  memory_unavailable: 'The runner could not download an attached store.',
  session_token_missing: 'The runner was given no token for the attached stores.',
  model_unavailable:
    "The session's revision, its model or the model's key can no longer be used. An admin can see which.",
  model_address_refused: "The server may not call the model's address. An operator can allow it.",
  model_key_refused: "The model's provider refused its key. An admin can set another.",
  model_rate_limited: "The model's provider is limiting requests.",
  model_overloaded: "The model's provider is overloaded.",
  model_unreachable: "The model's provider could not be reached at its base_url, or gave no complete answer.",
  model_request_refused: "The model's provider refused the request. Check the model's id and base_url.",
  model_reply_too_long: "The model's reply was over the limit.",
  conversation_too_long:
    "The conversation does not fit the model, even when compacted. Check the model's context_window.",
};

/** The Managed Agents type, by which the official SDKs tell errors apart. */
function errorTypeOf(fault: Fault): string {
  if (fault === 'model_rate_limited' || fault === 'model_overloaded') return `${fault}_error`;
  return fault.startsWith('model_') ? 'model_request_failed_error' : 'unknown_error';
}

export function draftOf({ type, ...fields }: LoopEvent, key?: string): EventDraft {
  return { type, key, fields };
}

/** A call has one result, whoever gives it. A second has the same key, and so is not stored. */
export const resultKeyOf = (callId: string): string => `${callId}_result`;

export function resultOf(
  { id, by }: Pick<OpenCall, 'id' | 'by'>,
  texts: string[],
  isError: boolean,
  outcome?: ServerResult['outcome'],
): EventDraft {
  const result = { content: texts.map((text) => ({ type: 'text', text })), is_error: isError, outcome };
  const key = resultKeyOf(id);
  if (by === 'runner') return draftOf({ type: 'agent.tool_result', tool_use_id: id, ...result }, key);
  if (by === 'server') return draftOf({ type: 'agent.mcp_tool_result', mcp_tool_use_id: id, ...result }, key);
  return draftOf({ type: 'user.custom_tool_result', custom_tool_use_id: id, ...result }, key);
}

/** A call of another runtime's log has no stage. */
export function closureOf(
  call: Pick<OpenCall, 'id' | 'by'> & Partial<OpenCall>,
  why: Closure,
  reason?: string,
): EventDraft {
  const text = reason ? `${CLOSURES[why]} They said: ${reason}` : CLOSURES[why];
  if (why === 'overtaken') return resultOf(call, [text], false);
  return resultOf(call, [text], true, call.stage === 'unconfirmed' ? 'not_run' : 'unknown');
}

export function statusEventsOf(effect: HostedEffect): EventDraft[] {
  switch (effect.type) {
    case 'running':
    case 'terminated':
      return [draftOf({ type: `session.status_${effect.type}` })];
    case 'rescheduled':
      return [
        draftOf({ type: 'session.status_rescheduled', cause: { code: effect.fault, message: FAULTS[effect.fault] } }),
      ];
    case 'idle':
      return [draftOf({ type: 'session.status_idle', stop_reason: effect.reason, stop_details: null })];
    case 'error': {
      const message = `${FAULTS[effect.fault]} To try again, resume the session.`;
      const error = {
        type: errorTypeOf(effect.fault),
        code: effect.fault,
        message,
        retry_status: { type: 'exhausted' },
      };
      return [draftOf({ type: 'session.error', error })];
    }
    default:
      return [];
  }
}
