import { createHash } from 'node:crypto';
import { LIMITS, NewEvent, type NewEventInput } from '#libs/contract';
import { scrubText } from '#libs/redaction';
import type { NumberedRecord } from '../archive.js';
import { type Fields, fieldsOf, itemsOf, stringOf, timeOf } from '../values.js';
import { OWN_EVENT } from './export.js';

const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 32);
const asText = (value: unknown): string => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));

/** Any string may be an id, and not any may be a key. */
function keyOf(id: unknown): string | undefined {
  const text = stringOf(id);
  return text && (text.length > LIMITS.name || /\p{Cc}/u.test(text) ? digest(text) : text);
}

function textOf(content: unknown): string {
  if (!Array.isArray(content)) return asText(content ?? '');
  return itemsOf(content)
    .map((block) => stringOf(fieldsOf(block).text) ?? stringOf(block) ?? '')
    .join('\n');
}

class Conversation {
  /** Carryover wrote it, so each entry is one event, under that event's key. */
  private isExport = false;
  private context: Record<string, string> = {};
  /** The id of each call's entry, by the provider's id of the call. */
  private readonly calls = new Map<unknown, unknown>();
  /** How often each prompt has come, as a stub and as a message. */
  private readonly prompts = new Map<string, { stub: number; message: number }>();

  eventsOf(entry: Fields): NewEventInput[] {
    switch (entry.type === 'custom_message' ? entry.custom_type : entry.type) {
      case 'session':
        this.isExport = 'carryover' in entry;
        return [];
      case 'message':
        // It is a copy from the session before.
        if (fieldsOf(entry.metadata).carried) return [];
        return this.message(entry.role, textOf(entry.content), fieldsOf(entry.metadata).kind);
      case 'turn_stub':
      case 'turn':
        return this.stub(entry.kind, textOf(entry.text));
      case 'turn_detail':
        return [
          ...this.message('user', textOf(entry.prompt), entry.kind),
          ...this.message('assistant', textOf(entry.response)),
        ];
      case 'accumulated_context':
        return this.facts(entry.content);
      case 'conversation_snapshot':
        return entry.accumulated_context ? this.facts(entry.accumulated_context) : [];
      case 'tool_intent':
      case 'tool_call':
        if (entry.tool_call_id) this.calls.set(entry.tool_call_id, entry.id);
        return [{ type: 'agent.tool_use', name: stringOf(entry.tool) ?? 'unknown', input: fieldsOf(entry.arguments) }];
      case 'tool_result':
        return [
          {
            type: 'agent.tool_result',
            tool_use_id: keyOf(this.calls.get(entry.tool_call_id) ?? entry.parent_id),
            content: textOf(entry.content),
            is_error: entry.ok === false,
          },
        ];
      case 'compaction':
        return [{ type: 'agent.thread_context_compacted', content: stringOf(entry.summary) }];
      case OWN_EVENT:
        return NewEvent.safeParse(entry.event).success ? [entry.event as NewEventInput] : [];
      default:
        return [];
    }
  }

  private message(role: unknown, content: string, kind?: unknown): NewEventInput[] {
    if (content.trim() === '') return [];
    if (role === 'user')
      return this.isExport ? [{ type: 'user.message', content }] : this.typed('message', kind, content);
    return [{ type: role === 'assistant' ? 'agent.message' : 'system.message', content }];
  }

  private stub(kind: unknown, text: string): NewEventInput[] {
    if (text.trim() === '') return [];
    if (!this.isExport) return this.typed('stub', kind, text);
    return kind === 'slash' ? [{ type: 'carryover.command', text }] : [];
  }

  /** A stub and its message come in either order, and either may be missing. Both give one key, so the first counts. */
  private typed(form: 'stub' | 'message', kind: unknown, content: string): NewEventInput[] {
    const mark = digest(scrubText(content, LIMITS.eventText).replace(/\s+/g, ''));
    const seen = this.prompts.get(mark) ?? { stub: 0, message: 0 };
    const before = Math.max(seen.stub, seen.message);
    this.prompts.set(mark, seen);
    seen[form] += 1;
    if (seen[form] <= before) return [];
    const key = `${mark}:${seen[form]}`;
    return [
      kind === 'slash' ? { type: 'carryover.command', key, text: content } : { type: 'user.message', key, content },
    ];
  }

  private facts(content: unknown): NewEventInput[] {
    const facts = Object.entries(fieldsOf(content)).map(([name, value]): [string, string] => [name, asText(value)]);
    this.context = { ...(!this.isExport && this.context), ...Object.fromEntries(facts) };
    return [{ type: 'carryover.context_changed', context: this.context }];
  }
}

export function* eventsOf(entries: Iterable<NumberedRecord>): Generator<NewEventInput> {
  const conversation = new Conversation();
  for (const { record: entry, line } of entries) {
    for (const event of conversation.eventsOf(entry)) {
      yield {
        ...event,
        key: event.key ?? keyOf(entry.id) ?? `line:${line}`,
        processed_at: timeOf(entry.timestamp ?? entry.ts),
        ...(typeof entry.subagent_id === 'string' && { subagent_id: entry.subagent_id }),
      };
    }
  }
}
