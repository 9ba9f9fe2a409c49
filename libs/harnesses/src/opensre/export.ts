// A session as JSONL version 2. `docs/import.md` describes the entries.
import { type Content, NewEvent, type Session, type SessionEvent, textOf } from '#libs/contract';
import { type Fields, stringOf } from '../values.js';

/** The `custom_type` of an event that the format has no entry for. */
export const OWN_EVENT = 'carryover_event';

/** They steer a live session, and mean nothing in a copy. */
const LEFT_OUT = /^carryover\.(?:turn_started|turn_ended|briefing_missed)$/;

const custom = (type: string, fields: Fields): Fields => ({ type: 'custom_message', custom_type: type, ...fields });
const stub = (kind: string, text: unknown): Fields => custom('turn_stub', { kind, text, display: false });

/** Pictures and documents are named. */
export function plainTextOf({ content }: SessionEvent): string {
  const blocks = Array.isArray(content) ? (content as Content) : [];
  return blocks.map((block) => (block.type === 'text' ? textOf([block]) : `[${block.type}]`)).join('\n');
}

/** Turns events into lines. An entry's id is its event's key, so that importing it adds nothing that is there. */
export class SessionLines {
  private parent: unknown = null;
  /** Those that have no result yet, by the id of their event. */
  private readonly calls = new Map<unknown, Fields>();

  constructor(private readonly session: Session) {}

  header(remote: string | null): string {
    const { id, external_id: externalId, harness, created_at: createdAt, cwd, branch, model, title } = this.session;
    const carryover = { session_id: id, harness, branch, remote, model: model?.id, provider: model?.provider };
    const header = { type: 'session', version: 2, id: externalId, created_at: createdAt, cwd, carryover };
    const name = { id: 'carryover:name', parent_id: null, timestamp: createdAt, sidecar: true };
    const lines = [header, ...(title ? [{ ...name, ...custom('session_name', { name: title }) }] : [])];
    return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
  }

  of(event: SessionEvent): string {
    const id = event.key ?? event.id;
    const entry = this.entryOf(event, id);
    if (!entry) return '';
    const opening =
      entry.role === 'user' ? this.line(`${id}:stub`, event.processed_at, stub('chat', entry.content)) : '';
    return opening + this.line(id, event.processed_at, { ...entry, subagent_id: event.subagent_id });
  }

  end(): string {
    const { closed_at: closedAt, prompt_count: turns } = this.session;
    return closedAt
      ? this.line('carryover:leaf', closedAt, { type: 'leaf', total_turns: turns, ended_at: closedAt })
      : '';
  }

  private line(id: string, timestamp: string, fields: Fields): string {
    const entry = { id, parent_id: this.parent, timestamp, ...fields };
    this.parent = id;
    return `${JSON.stringify(entry)}\n`;
  }

  private entryOf(event: SessionEvent, id: string): Fields | undefined {
    const { type } = event;
    if (type.endsWith('tool_use')) {
      const call = { tool: event.name, tool_call_id: id };
      this.calls.set(event.id, call);
      return { type: 'tool_call', ...call, arguments: event.input };
    }
    if (type.endsWith('tool_result')) {
      const callId = event.tool_use_id ?? event.mcp_tool_use_id ?? event.custom_tool_use_id;
      const call = this.calls.get(callId) ?? { tool: 'unknown', tool_call_id: stringOf(callId) ?? id };
      this.calls.delete(callId);
      return { type: 'tool_result', ...call, ok: !event.is_error, content: plainTextOf(event) };
    }
    if ((type === 'user.message' || type === 'agent.message') && event.subagent_id === undefined)
      return { type: 'message', role: type === 'user.message' ? 'user' : 'assistant', content: plainTextOf(event) };
    if (type === 'carryover.command') return stub('slash', event.text);
    if (type === 'carryover.context_changed') return custom('accumulated_context', { content: event.context });

    const { id: _id, seq: _seq, key: _key, processed_at: _at, received_at: _received, ...fields } = event;
    return LEFT_OUT.test(type) || !NewEvent.safeParse(fields).success
      ? undefined
      : custom(OWN_EVENT, { event: fields });
  }
}
