import type { NewEventInput } from '#libs/contract';
import type { NumberedRecord } from '../archive.js';
import { type Fields, fieldsOf, itemsOf, stringOf, timeOf } from '../values.js';

/** What penguin puts into the user's text. One that is not closed runs to the end. */
const HARNESS_BLOCK = /^\s*\[(context_summary|handoff_from|model_switch_from|use_skills|goal)\].*?(?:\[\/\1\]|$)/s;

function typedText(text: string): string {
  let rest = text;
  while (HARNESS_BLOCK.test(rest)) rest = rest.replace(HARNESS_BLOCK, '').trimStart();
  return rest;
}

/** A subagent has a trace of its own, in which its parent takes the person's place. */
function userEvents(text: string, sender: unknown = 'user'): NewEventInput[] {
  const typed = sender === 'user' || sender === 'parent_agent' ? typedText(text) : '';
  const added = text.slice(0, text.length - typed.length).trim();
  return [
    ...(added ? [{ type: 'system.message' as const, content: added }] : []),
    ...(typed.trim() ? [{ type: 'user.message' as const, content: typed }] : []),
  ];
}

function inputOf(source: unknown): Fields {
  if (typeof source !== 'string') return fieldsOf(source);
  try {
    return fieldsOf(JSON.parse(source));
  } catch {
    return { arguments: source };
  }
}

/** A record has no id, and a provider may number its calls anew in each request, so a key is a place in a shard. */
class Shard {
  /** The events of the request under way, which count only if it completes. */
  private request?: NewEventInput[];
  /** While penguin has the model write a summary: the words in which it asked for that. */
  private compaction?: { instruction?: string };
  private readonly callKeys = new Map<unknown, string>();

  take(record: Fields, key: string): NewEventInput[] {
    const payload = fieldsOf(record.payload);
    const stamp = (event: NewEventInput, index: number): NewEventInput => ({
      ...event,
      key: index > 0 ? `${key}:${index}` : key,
      processed_at: timeOf(record.timestamp),
    });
    if (payload.type === 'request_begin' || payload.type === 'request_end') {
      const events = this.settle(payload.type === 'request_end' && payload.status === 'completed');
      if (payload.type === 'request_begin') this.request = [];
      return events;
    }
    const events = (record.type === 'model_msg' ? this.message(payload, key) : this.notice(payload)).map(stamp);
    this.request?.push(...events);
    return this.request ? [] : events;
  }

  /** What the person said and did stands, whatever became of the request. */
  settle(completed: boolean): NewEventInput[] {
    const events = this.request ?? [];
    this.request = undefined;
    const isOfModel = ({ type }: NewEventInput): boolean => /^agent\.(?:message|thinking|tool_use)$/.test(type);
    // A call that has a result has run.
    const ran = new Set(events.map((event) => event.tool_use_id));
    return events.filter((event) => completed || !isOfModel(event) || ran.has(event.key));
  }

  private notice({ type, status = 'completed' }: Fields): NewEventInput[] {
    if (type === 'abort') return [{ type: 'user.interrupt' }];
    if (type === 'compaction_begin') this.compaction = {};
    if (type !== 'compaction_end') return [];
    this.compaction = undefined;
    return status === 'completed' ? [{ type: 'agent.thread_context_compacted' }] : [];
  }

  private message(payload: Fields, key: string): NewEventInput[] {
    const events = this.eventsOf(payload, key);
    if (!this.compaction) return events;
    const prompt = stringOf(events.find(({ type }) => type === 'user.message')?.content);
    this.compaction.instruction ??= prompt;
    if (!prompt || prompt === this.compaction.instruction) return [];
    // Another prompt: penguin was killed while it compacted, and the person has resumed.
    this.compaction = undefined;
    return events;
  }

  private eventsOf(payload: Fields, key: string): NewEventInput[] {
    const [text, thinking, name] = [payload.text, payload.thinking, payload.name].map(stringOf);
    switch (payload.type) {
      case 'text':
        if (!text?.trim()) return [];
        if (payload.role === 'user') return userEvents(text, payload.sender ?? undefined);
        return [{ type: payload.role === 'assistant' ? 'agent.message' : 'system.message', content: text }];
      case 'thinking':
        return thinking ? [{ type: 'agent.thinking', content: thinking }] : [];
      case 'tool_call':
        this.callKeys.set(payload.tool_call_id, key);
        return name ? [{ type: 'agent.tool_use', name, input: inputOf(payload.arguments) }] : [];
      case 'tool_call_output': {
        const content = [stringOf(payload.output) ?? '', ...itemsOf(payload.images).map(() => '[image]')].join('\n');
        const failed = (payload.stop_reason ?? 'completed') !== 'completed';
        return [
          {
            type: 'agent.tool_result',
            tool_use_id: this.callKeys.get(payload.tool_call_id),
            content,
            is_error: failed,
          },
        ];
      }
      // Pictures are named, not sent: they cannot be redacted.
      case 'image_url':
      case 'inline_data':
        return [{ type: 'system.message', content: '[image]' }];
      default:
        return [];
    }
  }
}

/** A shard whose name has lost its number is told from the others by its first time. */
export function* eventsOfShard(records: Iterable<NumberedRecord>, number?: string): Generator<NewEventInput> {
  const shard = new Shard();
  let name = number;
  for (const { record, line } of records) {
    name ??= timeOf(record.timestamp);
    yield* shard.take(record, `${name}:${line}`);
  }
  yield* shard.settle(false);
}
