// Stored JSON has our own field names and fixed values beside users' text. Erasing one would break every row that has it.
import { z } from 'zod';
import * as contract from '#libs/contract';
import { emptyNotes } from '#libs/handoffs';
import { NEW_RUN } from '#libs/sessions';

/** Those that no schema of the contract has. */
const INTERNAL = `
  carryover.briefed carryover.session_opened carryover.session_ended span.model_request_start span.model_request_end
  model_request_start_id model_usage model_call_id context_through through_seq evaluated_permission mcp_server_name
  session.status_idle session.status_running session.status_rescheduled session.status_terminated session.error
  agent.thread_context_compacted stop_reason requires_action unconfirmed stepping startedAt firstEdit editedSince
  failedBefore exitCode interrupted unanswered versionId isSettled knownHosts conditions contentSha256 signature`;

const plain = (word: string): string => word.replaceAll('_', '').toLowerCase();

function wordsOf(schema: unknown): unknown[] {
  if (typeof schema !== 'object' || schema === null) return [];
  const {
    properties = {},
    enum: values,
    const: value,
  } = schema as { properties?: object; enum?: unknown; const?: unknown };
  return [...Object.keys(properties), values, value, ...Object.values(schema).flatMap(wordsOf)].flat();
}

function gather(): string {
  const schemas = Object.values<unknown>(contract).filter((value) => value instanceof z.ZodType);
  const words = schemas.flatMap((schema) => wordsOf(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' })));
  const stored = [...Object.keys(emptyNotes()), ...Object.keys(NEW_RUN), ...INTERNAL.split(/\s+/)];
  return plain([...new Set([...words, ...stored])].filter((word) => typeof word === 'string').join('\0'));
}

let vocabulary: string | undefined;

/** Or a part of one, in snake case or camel case. */
export const isOwnWord = (text: string): boolean => (vocabulary ??= gather()).includes(plain(text));
