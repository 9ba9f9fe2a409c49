import { basename } from 'node:path';
import type { NewEventInput } from '#libs/contract';
import { continuedFrom, forkedFrom, said, toolResult, toolUse } from '../event-shapes.js';
import { headerOf, recordsIn } from '../look-up.js';
import { type Fields, fieldsOf, itemsOf, stringOf, timeOf } from '../values.js';

/** The type of the entry by which a resumed session names its source, and the start of the ids of its copies. */
export const MARK = 'carryover';

const EXIT_LINE = /\s*Command exited with code (\d+)$/;
/** `/skill:name words` reaches the transcript with the skill's whole text in front. */
const SKILL = /^<skill name="([^"]+)"[^>]*>\n.*?\n<\/skill>(?=\n\n|$)\s*/s;

export const typedText = (text: string): string => text.replace(SKILL, '/skill:$1 ').trimEnd();

const millisOf = ({ timestamp }: Fields): number => Date.parse(stringOf(timestamp) ?? '');

/** Pictures are named, not sent: they cannot be redacted. */
function textOf(content: unknown): string {
  if (typeof content === 'string') return content;
  const blocks = itemsOf(content).map(fieldsOf);
  return blocks.map(({ type, text }) => (type === 'text' ? (stringOf(text) ?? '') : `[${String(type)}]`)).join('\n');
}

function assistantEvents({ content, stopReason, errorMessage }: Fields): NewEventInput[] {
  const events = itemsOf(content)
    .map(fieldsOf)
    .flatMap((block) => {
      if (block.type === 'toolCall') return [toolUse(stringOf(block.id), block.name, block.arguments)];
      if (block.type === 'thinking') return said('agent.thinking', stringOf(block.thinking));
      return said('agent.message', stringOf(block.text));
    });
  if (stopReason === 'aborted') return [...events, { type: 'user.interrupt' }];
  return [...events, ...said('system.message', stringOf(errorMessage))];
}

function resultOf({ toolCallId, content, isError }: Fields): NewEventInput {
  const text = textOf(content);
  const exit = isError === true ? EXIT_LINE.exec(text) : null;
  const outcome = { text: text.slice(0, exit?.index), failed: isError === true, exitCode: Number(exit?.[1]) };
  return toolResult(stringOf(toolCallId), outcome);
}

function messageEvents(message: Fields): NewEventInput[] {
  switch (message.role) {
    case 'user':
      return said('user.message', typedText(textOf(message.content)));
    case 'assistant':
      return assistantEvents(message);
    case 'toolResult':
      return [resultOf(message)];
    case 'bashExecution':
      // With `!!`, the person has kept the command from the model.
      if (message.excludeFromContext) return [];
      return said('system.message', `$ ${stringOf(message.command) ?? ''}\n${stringOf(message.output) ?? ''}`);
    default:
      return [];
  }
}

function entryEvents(entry: Fields): NewEventInput[] {
  switch (entry.type) {
    case 'message':
      return messageEvents(fieldsOf(entry.message));
    case 'compaction':
      return [{ type: 'agent.thread_context_compacted' }, ...said('system.message', stringOf(entry.summary))];
    case 'branch_summary':
      return said('system.message', stringOf(entry.summary));
    case 'custom_message':
      return said('system.message', textOf(entry.content));
    case 'custom':
      return entry.customType === MARK ? continuedFrom(entry.data) : [];
    default:
      return [];
  }
}

/** A fork starts with copies of its parent's entries, which keep their times. */
const forkTimeOf = (header: Fields): number => (header.parentSession ? millisOf(header) : -Infinity);

let latest: { transcript: string; forkTime: number } | undefined;

function isCopy(entry: Fields, transcript: string): boolean {
  if (latest?.transcript !== transcript) latest = { transcript, forkTime: forkTimeOf(headerOf(transcript)) };
  return millisOf(entry) < latest.forkTime || String(entry.id).startsWith(`${MARK}-`);
}

function forkEvents(header: Fields, transcript: string): NewEventInput[] {
  const path = stringOf(header.parentSession);
  const parent = path && (stringOf(headerOf(path).id) ?? /_([^_]+)\.jsonl$/.exec(basename(path))?.[1]);
  if (!parent) return [];
  let lastCopyAt: number | undefined;
  for (const entry of recordsIn(transcript)) {
    if (entry.type === 'session') continue;
    if (!(millisOf(entry) < forkTimeOf(header))) break;
    lastCopyAt = millisOf(entry);
  }
  return lastCopyAt === undefined ? [] : [forkedFrom(parent, lastCopyAt)];
}

export function eventsOf(entry: Fields, transcript: string): NewEventInput[] {
  if (entry.type === 'session') return forkEvents(entry, transcript);
  if (isCopy(entry, transcript)) return [];
  const id = stringOf(entry.id);
  return entryEvents(entry).map((event, index) => ({
    ...event,
    key: event.key ?? (id && `${id}:${index}`),
    processed_at: timeOf(entry.timestamp),
  }));
}
