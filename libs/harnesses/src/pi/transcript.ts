import type { NewEventInput } from '#libs/contract';
import { continuedFrom, forkedFrom, said, toolResult, toolUse } from '../event-shapes.js';
import { timeIn, type Fields, fieldsOf, itemsOf, stringOf, timeOf } from '../values.js';
import { surveyOf } from './survey.js';

/** The type of the entry by which a resumed session names its source, and the start of the ids of its copies. */
export const MARK = 'carryover';

const EXIT_LINE = /\s*Command exited with code (\d+)$/;
/** `/skill:name words` reaches the transcript with the skill's whole text in front. */
const SKILL = /^<skill name="([^"]+)"[^>]*>\n.*?\n<\/skill>(?=\n\n|$)\s*/s;

export const typedText = (text: string): string => text.replace(SKILL, '/skill:$1 ').trimEnd();

/** Some model servers number the calls of each reply from nought, so a call's own id is not enough. */
const callKey = (reply: string | undefined, call: unknown): string | undefined =>
  reply && `${reply}:${String(call).slice(0, 100)}`;

/** Pictures are named, not sent: they cannot be redacted. */
function textOf(content: unknown): string {
  if (typeof content === 'string') return content;
  const blocks = itemsOf(content).map(fieldsOf);
  return blocks.map(({ type, text }) => (type === 'text' ? (stringOf(text) ?? '') : `[${String(type)}]`)).join('\n');
}

function assistantEvents({ content, stopReason, errorMessage }: Fields, reply?: string): NewEventInput[] {
  const events = itemsOf(content)
    .map(fieldsOf)
    .flatMap((block) => {
      if (block.type === 'toolCall') return [toolUse(callKey(reply, block.id), block.name, block.arguments)];
      if (block.type === 'thinking') return said('agent.thinking', stringOf(block.thinking));
      return said('agent.message', stringOf(block.text));
    });
  if (stopReason === 'aborted') return [...events, { type: 'user.interrupt' }];
  return [...events, ...said('system.message', stringOf(errorMessage))];
}

function resultOf({ toolCallId, content, isError }: Fields, reply?: string): NewEventInput {
  const text = textOf(content);
  const exit = isError === true ? EXIT_LINE.exec(text) : null;
  const outcome = { text: text.slice(0, exit?.index), failed: isError === true, exitCode: Number(exit?.[1]) };
  return toolResult(callKey(reply, toolCallId), outcome);
}

function messageEvents(message: Fields, reply?: string): NewEventInput[] {
  switch (message.role) {
    case 'user':
      return said('user.message', typedText(textOf(message.content)));
    case 'assistant':
      return assistantEvents(message, reply);
    case 'toolResult':
      return [resultOf(message, reply)];
    case 'bashExecution':
      // With `!!`, the person has kept the command from the model.
      if (message.excludeFromContext) return [];
      return said('system.message', `$ ${stringOf(message.command) ?? ''}\n${stringOf(message.output) ?? ''}`);
    default:
      return [];
  }
}

/** `reply` is the id of the entry that made the calls which this one holds or answers. */
function entryEvents(entry: Fields, reply?: string): NewEventInput[] {
  switch (entry.type) {
    case 'message':
      return messageEvents(fieldsOf(entry.message), reply);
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

export function eventsOf(entry: Fields, transcript: string): NewEventInput[] {
  const { fork, callers } = surveyOf(transcript);
  if (entry.type === 'session') return fork ? [forkedFrom(fork.parent, fork.lastCopyAt)] : [];
  const id = stringOf(entry.id);
  if ((fork && timeIn(entry) <= fork.lastCopyAt) || id?.startsWith(`${MARK}-`)) return [];
  return entryEvents(entry, callers.get(id) ?? id).map((event, index) => ({
    ...event,
    key: event.key ?? (id && `${id}:${index}`),
    processed_at: timeOf(entry.timestamp),
  }));
}
