// Cursor's transcripts have no times, no ids and no tool results, so a session is recorded from its hooks alone.
import type { NewEventInput, Recorder } from '#libs/contract';
import { said, toolResult, type ToolOutcome, toolUse } from '../event-shapes.js';
import { type Fields, itemsOf, parsedFields, stringOf } from '../values.js';
import { MOMENTS } from './hooks.js';

/** The same for both runs of a hook that is installed twice. A generation is one turn. */
function keyOf(payload: Fields, ...facts: unknown[]): string {
  const text = JSON.stringify([payload.generation_id ?? Date.now(), payload.hook_event_name, ...facts]);
  return process.getBuiltinModule('node:crypto').hash('sha256', text, 'base64url').slice(0, 22);
}

function outcomeOf({ tool_output: output, error_message: error, hook_event_name: event }: Fields): ToolOutcome {
  if (event === 'postToolUseFailure') return { text: stringOf(error) ?? '', failed: true };
  const { exitCode, stdout, stderr, output: both } = parsedFields(output);
  if (typeof exitCode !== 'number') return { text: typeof output === 'string' ? output : JSON.stringify(output ?? '') };
  return { text: stringOf(both) ?? [stdout, stderr].flatMap((text) => stringOf(text) ?? []).join('\n'), exitCode };
}

function eventsIn(payload: Fields): NewEventInput[] {
  switch (payload.hook_event_name) {
    case 'beforeSubmitPrompt':
      return said('user.message', stringOf(payload.prompt), `${keyOf(payload, payload.prompt)}:text`);
    case 'afterAgentResponse':
      return said('agent.message', stringOf(payload.text), `${keyOf(payload, payload.text)}:text`);
    case 'postToolUse':
    case 'postToolUseFailure': {
      const key = keyOf(payload, payload.tool_use_id ?? [payload.tool_input, payload.duration]);
      return [toolUse(key, payload.tool_name, parsedFields(payload.tool_input)), toolResult(key, outcomeOf(payload))];
    }
    case 'preCompact':
      return [{ type: 'agent.thread_context_compacted', key: keyOf(payload, payload.message_count) }];
    case 'stop':
      return payload.status === 'aborted' ? [{ type: 'user.interrupt', key: keyOf(payload) }] : [];
    default:
      return [];
  }
}

export const cursorRecorder: Recorder = {
  harness: 'cursor',
  briefsOnlyAtStart: true,

  readHook(payload) {
    const event = stringOf(payload.hook_event_name);
    const moment = MOMENTS.get(event ?? '');
    if (event && !moment) return undefined;
    const externalId = stringOf(payload.conversation_id) ?? stringOf(payload.session_id);
    if (!externalId || !moment) throw new Error('The payload needs a conversation_id and a hook_event_name.');
    // A user's hooks run in ~/.cursor, and `cwd` is a tool's, if it is there at all.
    const cwd = stringOf(itemsOf(payload.workspace_roots)[0]) ?? stringOf(payload.cwd);
    return { moment, externalId, cwd, events: eventsIn(payload) };
  },

  formatReply(moment, { briefing, notice }) {
    const reply = moment === 'prompt' ? { continue: true } : { additional_context: briefing };
    return JSON.stringify({ ...reply, user_message: notice });
  },

  subagentTranscripts: () => [],
  eventsOf: () => [],
};
