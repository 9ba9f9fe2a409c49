// A session is `{info, parent?}`, and a message is `{info, parts}`: from the plugin, from the database and in an export.
import type { NewEventInput } from '#libs/contract';
import { continuedFrom, forkedFrom, said, toolResult, toolUse } from '../event-shapes.js';
import { type Fields, fieldsOf, itemsOf, stringOf } from '../values.js';

/** The field of a resumed session's metadata that names its source, and a piece of the ids of its copies. */
export const MARK = 'carryover';

const PATCHED_FILE = /^\*\*\* (?:Add|Update|Delete) File: (.+)$/m;

export function isoOf(millis: unknown): string | undefined {
  return typeof millis === 'number' && millis >= 0 && millis < Date.UTC(10_000, 0)
    ? new Date(millis).toISOString()
    : undefined;
}

const at = (millis: unknown, events: NewEventInput[]): NewEventInput[] =>
  events.map((event) => ({ processed_at: isoOf(millis), ...event }));

/** A synthetic part is opencode's own, such as the text of a file that the prompt names. */
function promptEvents(part: Fields, key: string, isSubagent: boolean): NewEventInput[] {
  if (part.type === 'compaction') return [{ type: 'agent.thread_context_compacted', key }];
  const text = stringOf(part.text);
  if (part.type !== 'text' || part.synthetic || part.ignored || !text) return [];
  // `opencode run` puts quotes around a prompt of several words.
  const isQuoted = text.includes(' ') && /^".*"$/s.test(text) && !/(?<!\\)"/.test(text.slice(1, -1));
  const typed = isQuoted ? text.slice(1, -1).replaceAll('\\"', '"') : text;
  return said(isSubagent ? 'system.message' : 'user.message', typed, key);
}

function toolEvents({ tool, state }: Fields, key: string): NewEventInput[] {
  const { status, input, output, error, metadata, time } = fieldsOf(state);
  if (status === 'pending') return [];
  const patched = PATCHED_FILE.exec(stringOf(fieldsOf(input).patchText) ?? '')?.[1];
  const call = at(fieldsOf(time).start, [
    toolUse(key, tool, { ...fieldsOf(input), ...(patched && { path: patched }) }),
  ]);
  if (status !== 'completed' && status !== 'error') return call;
  const text = stringOf(output) ?? stringOf(error) ?? '';
  const outcome = { text, failed: status === 'error', exitCode: Number(fieldsOf(metadata).exit) };
  return [...call, ...at(fieldsOf(time).end, [toolResult(key, outcome)])];
}

function replyEvents(part: Fields, key: string, isSummary: boolean): NewEventInput[] {
  if (part.type === 'tool') return toolEvents(part, key);
  const { start, end } = fieldsOf(part.time);
  const isUnfinished = start !== undefined && end === undefined;
  if (isUnfinished || (part.type !== 'text' && part.type !== 'reasoning')) return [];
  const type = part.type === 'reasoning' ? 'agent.thinking' : isSummary ? 'system.message' : 'agent.message';
  return at(start, said(type, stringOf(part.text), key));
}

function errorEvents({ id, error }: Fields): NewEventInput[] {
  const { name, data } = fieldsOf(error);
  const key = `${String(id)}:error`;
  if (name === 'MessageAbortedError') return [{ type: 'user.interrupt', key }];
  return said('system.message', stringOf(fieldsOf(data).message) ?? stringOf(name), key);
}

export function originOf({ info, parent }: Fields): NewEventInput[] {
  const { id, lastCopyAt } = fieldsOf(parent);
  if (typeof id === 'string' && isoOf(lastCopyAt)) return [forkedFrom(id, Number(lastCopyAt))];
  const { metadata, time } = fieldsOf(info);
  return at(fieldsOf(time).created, continuedFrom(fieldsOf(metadata)[MARK]));
}

/** A message may come more than once, with some of its parts. */
export function eventsOf(message: Fields, session: Fields): NewEventInput[] {
  const [info, own] = [fieldsOf(message.info), fieldsOf(session.info)];
  const { created, completed } = fieldsOf(info.time);
  const isParents = Boolean(session.parent) && Number(created) < Number(fieldsOf(own.time).created);
  if (isParents || String(info.id).includes(MARK)) return [];

  const subagentId = info.sessionID === own.id ? undefined : stringOf(info.sessionID);
  const events = itemsOf(message.parts)
    .map(fieldsOf)
    .flatMap((part) => {
      const key = stringOf(part.id);
      if (!key) return [];
      return info.role === 'user'
        ? promptEvents(part, key, Boolean(subagentId))
        : replyEvents(part, key, info.summary === true);
    });
  return [...events, ...at(completed, errorEvents(info))].map((event) => ({
    ...event,
    processed_at: event.processed_at ?? isoOf(created),
    ...(subagentId && { subagent_id: subagentId }),
  }));
}
