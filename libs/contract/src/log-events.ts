// What those who show a conversation need to know of its events. Apart from the schemas, so that a page needs no zod.
import type { Content, SessionEvent } from './events.js';
import type { HostedInput, LoopEvent, StopReason, ToolUseEvent } from './hosted-events.js';

/** The API types only the fields that all events share. */
export type LogEvent = (LoopEvent | HostedInput) & Pick<SessionEvent, 'id' | 'seq'>;
export type Call = ToolUseEvent & { id: string };
export type Result = Extract<LogEvent, { type: `${string}tool_result` }>;

export const isCall = (event: LogEvent): event is LogEvent & Call => event.type.endsWith('tool_use');
export const isResult = (event: LogEvent): event is Result => event.type.endsWith('tool_result');

export function textOf(content: Content | undefined): string {
  return (content ?? []).flatMap((block) => (typeof block.text === 'string' ? [block.text] : [])).join('\n');
}

export function callIdOf(result: Result): string {
  if ('mcp_tool_use_id' in result) return result.mcp_tool_use_id;
  return 'custom_tool_use_id' in result ? result.custom_tool_use_id : result.tool_use_id;
}

/** The part of a call's input that says most about it. */
export function gistOf(input: unknown): string {
  const {
    command,
    file_path: file,
    path,
    pattern,
    query,
    url,
    question,
    key,
  } = Object(input) as Record<string, unknown>;
  const gist = [command, file, pattern, path, query, url, question, key].find((value) => typeof value === 'string');
  return gist ?? JSON.stringify(input);
}

const CUTS = {
  closed: 'The session was closed in the middle of the turn.',
  output_limit: "The reply was cut off at the model's max_output_tokens.",
};

/** Why a turn ended early. For a failure or an interrupt, an event before it says so. */
export function describeStop(reason: StopReason): string | undefined {
  if (reason.type === 'budget_reached') return `Stopped by a budget. ${reason.message}`;
  if (reason.type === 'end_turn' && reason.cut_short && reason.cut_short !== 'interrupted')
    return CUTS[reason.cut_short];
  return reason.type === 'refusal' ? 'The model refused to go on.' : undefined;
}
