import type { NewEventInput } from '#libs/contract';
import { said, toolResult, type ToolOutcome, toolUse } from '../event-shapes.js';
import { type Fields, fieldsOf, itemsOf, parsedFields, stringOf, timeOf } from '../values.js';
import { commandOf, eventsOfItem, textOf } from './items.js';
import { lineageOf, MARK, originOf } from './lineage.js';
import { isSubagent } from './rollouts.js';

/** The tools that matter, of those for which Codex makes no item. */
const WITHOUT_ITEM = new Set(['update_plan', 'request_user_input', 'spawn_agent', 'followup_task']);
const REPORT = /^(?:[A-Z][^\n]*\n){1,6}?Output:\n/;
const EXIT_CODE = /^(?:Exit code:|Process exited with code) (-?\d+)$/m;
const PATCHED_FILE = /^\*\*\* (?:Add|Update|Delete) File: (.+)$/m;

function callIn({ call_id: id, name, namespace, input, arguments: json }: Fields): NewEventInput {
  const fields = typeof input === 'string' ? { input, path: PATCHED_FILE.exec(input)?.[1] } : parsedFields(json);
  const fullName = String(namespace).startsWith('mcp__') ? `${String(namespace)}__${String(name)}` : name;
  return toolUse(
    stringOf(id),
    fullName,
    'command' in fields ? { ...fields, command: commandOf(fields.command) } : fields,
  );
}

/** A command's output comes behind a few lines about it, or from early versions, as JSON. */
function outcomeOf(content: unknown): ToolOutcome {
  const text = textOf(content);
  const { output, metadata } = text.startsWith('{"output":') ? parsedFields(text) : {};
  if (typeof output === 'string') return { text: output, exitCode: Number(fieldsOf(metadata).exit_code) || undefined };
  const [report = ''] = REPORT.exec(text) ?? [];
  const exitCode = EXIT_CODE.exec(report)?.[1];
  return exitCode === undefined ? { text } : { text: text.slice(report.length), exitCode: Number(exitCode) };
}

/** Of what the model was sent, only tool calls count: its messages hold the briefing and Codex's own instructions. */
function modelEvents(payload: Fields, isLegacy: boolean): NewEventInput[] {
  switch (payload.type) {
    case 'function_call':
    case 'custom_tool_call':
      return isLegacy || WITHOUT_ITEM.has(String(payload.name)) ? [callIn(payload)] : [];
    case 'function_call_output':
    case 'custom_tool_call_output': {
      const isAnswer = stringOf(payload.output)?.startsWith('{"answers"');
      return isLegacy || isAnswer ? [toolResult(stringOf(payload.call_id), outcomeOf(payload.output))] : [];
    }
    default:
      return [];
  }
}

function legacyEvents(payload: Fields): NewEventInput[] {
  switch (payload.type) {
    case 'user_message': {
      const pictures = [...itemsOf(payload.images), ...itemsOf(payload.local_images)].map(() => '[image]');
      return said('user.message', [...pictures, stringOf(payload.message) ?? ''].join('\n'));
    }
    case 'agent_message':
      return said('agent.message', stringOf(payload.message));
    case 'agent_reasoning':
      return said('agent.thinking', stringOf(payload.text));
    case 'context_compacted':
      return [{ type: 'agent.thread_context_compacted' }];
    default:
      return [];
  }
}

function bareEventsOf({ type }: Fields, payload: Fields, isLegacy: boolean): NewEventInput[] {
  if (type === 'response_item') return modelEvents(payload, isLegacy);
  if (type !== 'event_msg') return [];
  if (payload.type === 'turn_aborted') return payload.reason === 'interrupted' ? [{ type: 'user.interrupt' }] : [];
  if (payload.type === 'task_complete') return said('system.message', stringOf(fieldsOf(payload.error).message));
  if (payload.type !== 'item_completed') return isLegacy ? legacyEvents(payload) : [];
  const item = fieldsOf(payload.item);
  return String(item.id).startsWith(MARK) ? [] : eventsOfItem(item);
}

export function eventsOf(record: Fields, path: string): NewEventInput[] {
  const { meta, isLegacy, isCopy } = lineageOf(path);
  const payload = fieldsOf(record.payload);
  const at = timeOf(record.timestamp);
  if (record.type === 'session_meta')
    return payload.id === meta.id ? originOf(record, path).map((event) => ({ processed_at: at, ...event })) : [];
  if (isCopy(record)) return [];
  const events = bareEventsOf(record, payload, isLegacy).map((event) => ({ ...event, processed_at: at }));
  if (!isSubagent(meta)) return events;
  // A subagent's task is not the person's prompt.
  return events.map((event) => ({
    ...(event.type === 'user.message' ? { ...event, type: 'system.message' } : event),
    subagent_id: stringOf(meta.id) ?? 'subagent',
  }));
}
