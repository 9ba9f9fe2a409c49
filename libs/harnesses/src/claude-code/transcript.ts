import type { Content, NewEventInput } from '#libs/contract';
import { type Fields, fieldsOf, itemsOf, stringOf, timeOf } from '../values.js';

/** Claude Code files much of its own text under the user's role, in one of these tags. */
const HARNESS_TEXT =
  /^<(?:command-(?:name|message|args)|local-command-\w+|bash-(?:input|stdout|stderr)|task-notification|teammate-message|user-prompt-submit-hook|user-memory-input)[ >]/;
/** Context that it puts in front of a prompt. */
const PREAMBLE = /^\s*<(system-reminder|ide_opened_file|ide_selection)>.*?<\/\1>/s;
const INTERRUPT = /^\[Request interrupted by user[^\]]*\]$/;
/** A command that becomes a prompt, such as a skill. Those that Claude Code answers itself start with their name. */
const PROMPT_COMMAND =
  /^<command-message>[^<]*<\/command-message>\s*<command-name>([^<]*)<\/command-name>(?:\s*<command-args>(.*)<\/command-args>)?/s;

const asContent = (text: string): Content => [{ type: 'text', text }];

/** What the person typed, out of text in the user's role. Undefined if none of it is theirs. */
export function typedText(text: string): string | undefined {
  let rest = text;
  while (PREAMBLE.test(rest)) rest = rest.replace(PREAMBLE, '').trimStart();
  const [, command, args = ''] = PROMPT_COMMAND.exec(rest) ?? [];
  if (command) return `${command} ${args}`.trim();
  return rest.trim() === '' || HARNESS_TEXT.test(rest.trimStart()) ? undefined : rest;
}

function blocksOf(content: unknown): Fields[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : itemsOf(content).map(fieldsOf);
}

/** Pictures and documents are named, not sent: they cannot be redacted. */
function textOf(block: Fields): string {
  if (block.type === 'text') return stringOf(block.text) ?? '';
  return `[${[stringOf(block.type) ?? 'unknown', stringOf(block.tool_name)].filter(Boolean).join(' ')}]`;
}

function isFromPerson(record: Fields): boolean {
  const origin = fieldsOf(record.origin).kind ?? 'human';
  return origin === 'human' && record.isSidechain !== true && !record.isCompactSummary;
}

function userText(record: Fields, blocks: Fields[]): NewEventInput[] {
  const texts = blocks.map(textOf).filter((text) => text.trim() !== '');
  if (texts.length === 0 || record.isMeta) return [];
  if (texts.every((text) => INTERRUPT.test(text))) return [{ type: 'user.interrupt' }];
  const typed = isFromPerson(record) ? texts.flatMap((text) => typedText(text) ?? []) : [];
  if (typed.length > 0) return [{ type: 'user.message', content: asContent(typed.join('\n')) }];
  return [{ type: 'system.message', content: asContent(texts.join('\n')) }];
}

function toolResult(block: Fields): NewEventInput {
  const id = stringOf(block.tool_use_id);
  return {
    type: 'agent.tool_result',
    key: id && `${id}:result`,
    tool_use_id: id,
    content: asContent(blocksOf(block.content).map(textOf).join('\n')),
    is_error: block.is_error === true,
  };
}

function userEvents(record: Fields): NewEventInput[] {
  const blocks = blocksOf(fieldsOf(record.message).content);
  const results = blocks.filter(({ type }) => type === 'tool_result');
  const others = blocks.filter(({ type }) => type !== 'tool_result');
  return [...results.map(toolResult), ...userText(record, others)];
}

function assistantEvents(record: Fields): NewEventInput[] {
  const message = fieldsOf(record.message);
  // Such as "API Error: 529" or "No response requested.", which must not pass for the agent's last reply.
  const type = record.isApiErrorMessage || message.model === '<synthetic>' ? 'system.message' : 'agent.message';
  return blocksOf(message.content).flatMap((block): NewEventInput[] => {
    const [text, thinking, name] = [block.text, block.thinking, block.name].map(stringOf);
    if (block.type === 'text' && text?.trim()) return [{ type, content: asContent(text) }];
    if (block.type === 'thinking' && thinking) return [{ type: 'agent.thinking', content: asContent(thinking) }];
    if (block.type !== 'tool_use' || !name) return [];
    return [{ type: 'agent.tool_use', key: stringOf(block.id), name, input: fieldsOf(block.input) }];
  });
}

/** A prompt that is typed while the agent works joins the turn as an attachment. */
function attachmentEvents(record: Fields): NewEventInput[] {
  const attachment = fieldsOf(record.attachment);
  if (attachment.type !== 'queued_command' || (attachment.commandMode ?? 'prompt') !== 'prompt') return [];
  return userText({ ...record, ...attachment }, blocksOf(attachment.prompt));
}

function bareEventsOf(record: Fields): NewEventInput[] {
  switch (record.type) {
    case 'user':
      return userEvents(record);
    case 'assistant':
      return assistantEvents(record);
    case 'attachment':
      return attachmentEvents(record);
    case 'system':
      return record.subtype === 'compact_boundary' ? [{ type: 'agent.thread_context_compacted' }] : [];
    default:
      return [];
  }
}

export function eventsOf(record: Fields): NewEventInput[] {
  const uuid = stringOf(record.uuid);
  return bareEventsOf(record).map((event, index) => ({
    ...event,
    key: event.key ?? (uuid && index > 0 ? `${uuid}:${index}` : uuid),
    processed_at: timeOf(record.timestamp),
    ...(record.isSidechain === true && { subagent_id: stringOf(record.agentId) ?? 'subagent' }),
  }));
}
