import type { NewEventInput } from '#libs/contract';
import { type Fields, fieldsOf, stringOf } from './values.js';

type Speech = 'user.message' | 'agent.message' | 'agent.thinking' | 'system.message';

/** Nothing for blank text. */
export function said(type: Speech, text: string | undefined, key?: string): NewEventInput[] {
  return text?.trim() ? [{ type, key, content: [{ type: 'text', text }] }] : [];
}

export function toolUse(key: string | undefined, name: unknown, input: unknown): NewEventInput {
  return { type: 'agent.tool_use', key, name: stringOf(name) ?? 'unknown', input: fieldsOf(input) };
}

export interface ToolOutcome {
  text: string;
  failed?: boolean;
  exitCode?: number;
}

/** A command that failed starts with its exit code, which is where a baton looks for it. */
export function toolResult(callKey: string | undefined, { text, failed, exitCode }: ToolOutcome): NewEventInput {
  return {
    type: 'agent.tool_result',
    key: callKey && `${callKey}:result`,
    tool_use_id: callKey,
    content: [{ type: 'text', text: exitCode ? `Exit code ${exitCode}\n${text}` : text }],
    is_error: Boolean(failed || exitCode),
  };
}

/** What a resumer leaves in a session, for `continuedFrom` to read. */
export const markOf = ({ sessionId, seq }: { sessionId: string; seq: number }): Fields => ({
  session_id: sessionId,
  through_seq: seq,
});

export function continuedFrom(mark: unknown): NewEventInput[] {
  const { session_id: id, through_seq: seq } = fieldsOf(mark);
  if (typeof id !== 'string' || typeof seq !== 'number') return [];
  return [{ type: 'carryover.forked', key: 'forked', session_id: id, through_seq: seq }];
}

/** `lastCopyAt` is the time of the last record that the fork took over, in milliseconds. */
export function forkedFrom(parent: string, lastCopyAt: number): NewEventInput {
  const at = new Date(lastCopyAt + 1).toISOString();
  return { type: 'carryover.forked', key: 'forked', parent_external_id: parent, processed_at: at };
}
