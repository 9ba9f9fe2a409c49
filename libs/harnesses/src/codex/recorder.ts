import type { NewEventInput, Recorder } from '#libs/contract';
import { claudeStyleCall, claudeStyleReply } from '../claude-style.js';
import { toolUse } from '../event-shapes.js';
import { type Fields, stringOf } from '../values.js';
import { MOMENTS } from './hooks.js';
import { subagentRollouts } from './rollouts.js';
import { eventsOf } from './transcript.js';

/** A plan that the model updates from inside a script leaves no trace in the rollout. */
function planIn({ tool_name: tool, tool_use_id: id, tool_input: input }: Fields): NewEventInput[] | undefined {
  return tool === 'update_plan' ? [toolUse(stringOf(id), tool, input)] : undefined;
}

export const codexRecorder: Recorder = {
  harness: 'codex',

  readHook(payload) {
    const call = claudeStyleCall(payload, MOMENTS);
    if (!call) return undefined;
    // A subagent's hooks name its own rollout, and its turns are not the person's.
    if (stringOf(payload.agent_id)) return { moment: 'progress', externalId: call.externalId, cwd: call.cwd };
    return {
      ...call,
      text: stringOf(call.moment === 'prompt' ? payload.prompt : payload.last_assistant_message),
      replaces: payload.source === 'clear',
      events: planIn(payload),
    };
  },

  formatReply: (moment, reply) => claudeStyleReply(moment === 'prompt' ? 'UserPromptSubmit' : 'SessionStart', reply),
  subagentTranscripts: subagentRollouts,
  eventsOf,
};
