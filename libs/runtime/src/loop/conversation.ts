// From a session's log to the conversation in it. The log is in the order of arrival, and may be a harness's.
import { totalTokens, type Content, type TokenUsage } from '#libs/contract';
import { CALL_REFERENCES, eventId, type Facts } from '#libs/sessions';
import type { Seal } from '../models/model.js';
import { describeFacts } from './prompts.js';
import type { RecentLog } from './recent-log.js';

export interface Call {
  /** As the model knows it. */
  id: string;
  name: string;
  input: unknown;
  seal?: Seal;
  result?: { content: Content; isError: boolean };
}

/** What the model was newly told, and what it then said. */
export interface Exchange {
  /** All that follows this place in the log is of this exchange or a later one. */
  after: number;
  input: Content;
  thoughts: { text: string; seal?: Seal }[];
  texts: string[];
  calls: Call[];
}

export interface Conversation {
  summary?: string;
  /** The last has no reply: it is what the model has yet to answer. */
  exchanges: Exchange[];
  /** Names the model and all that stands before the first exchange. A seal is good only under the prefix that it was made under. */
  prefix: string;
  /** What the provider last counted, unless there has been a summary since, and how many exchanges that covered. */
  counted?: { tokens: number; exchanges: number };
}

/** Each has this shape only in the types of event that define it. A harness may add any field to any other. */
interface Fields extends Record<string, unknown> {
  content?: Content;
  seal?: Seal;
  model_usage?: TokenUsage;
  context?: Facts;
}

export function conversationOf(sessionId: string, log: RecentLog, prefix: string): Conversation {
  const reader = new Reader(sessionId, prefix, log.summary?.seq ?? 0);
  for (const { seq, type, payload } of log.events) {
    const fields = JSON.parse(payload) as Fields;
    if (fields.subagent_id === undefined) reader.read(seq, type, fields);
  }
  reader.begin(log.events.at(-1)?.seq ?? 0);
  reader.exchanges[0]?.input.unshift(...reader.inherited);
  return { summary: log.summary?.text, exchanges: reader.exchanges, prefix, counted: reader.counted };
}

const note = (text: string): Content => [{ type: 'text', text }];

const wordsOf = ({ content = [] }: Fields): string =>
  content.map((block) => (typeof block.text === 'string' ? block.text : '')).join('\n');

class Reader {
  readonly exchanges: Exchange[] = [];
  counted: Conversation['counted'];
  inherited: Content = [];
  /** Stored, but not yet shown to the model as of the event that is being read. */
  private unseen: { seq: number; content: Content; isBriefing?: true }[] = [];
  private replying?: { exchange: Exchange; isSealed: boolean };
  private readonly calls = new Map<unknown, Call>();
  private readonly callIds = new Set<string>();

  constructor(
    private readonly sessionId: string,
    private readonly prefix: string,
    private readonly summarySeq: number,
  ) {}

  read(seq: number, type: string, fields: Fields): void {
    if (type === 'span.model_request_start') {
      if (typeof fields.context_through === 'number')
        this.replying = { exchange: this.begin(fields.context_through), isSealed: fields.prefix === this.prefix };
    } else if (type === 'span.model_request_end') {
      if (this.replying && seq > this.summarySeq)
        this.counted = { tokens: totalTokens(fields.model_usage), exchanges: this.exchanges.length };
      this.replying = undefined;
    } else if (type === 'carryover.inherited') {
      // It is stored when the session is first hosted, but tells of the time before its first event.
      if (this.summarySeq === 0) this.inherited = note(String(fields.text));
    } else if (type.startsWith('agent.') && !type.endsWith('_result')) {
      this.replying ??= { exchange: this.begin(seq - 1), isSealed: false };
      this.readReply(seq, type, fields, this.replying);
    } else {
      this.replying = undefined;
      this.readInput(seq, type, fields);
    }
  }

  /** Starts the exchange whose request had the log up to `through`. A message that came during that call is the next one's. */
  begin(through: number): Exchange {
    const seen = this.unseen.filter(({ seq }) => seq <= through);
    this.unseen = this.unseen.slice(seen.length);
    // A briefing is made after the prompt that calls for it, and reads better before. A later one replaces it.
    const briefing = seen.findLast(({ isBriefing }) => isBriefing)?.content ?? [];
    const input = [...briefing, ...seen.flatMap(({ isBriefing, content }) => (isBriefing ? [] : content))];
    const exchange = { after: seen[0] ? seen[0].seq - 1 : through, input, thoughts: [], texts: [], calls: [] };
    this.exchanges.push(exchange);
    return exchange;
  }

  private readInput(seq: number, type: string, fields: Fields): void {
    const { content = [] } = fields;
    if (type === 'user.message') this.unseen.push({ seq, content });
    else if (type === 'system.message')
      this.unseen.push({ seq, content: [...note('A note from the system:'), ...content] });
    else if (type === 'carryover.briefed')
      this.unseen.push({ seq, content: note(String(fields.text)), isBriefing: true });
    else if (type === 'carryover.context_changed') {
      if (fields.by === 'user')
        this.unseen.push({
          seq,
          content: note(describeFacts(fields.context ?? {}) || "This session's context is now empty."),
        });
    } else {
      const call = CALL_REFERENCES.map((name) => this.calls.get(fields[name])).find(Boolean);
      if (call) call.result ??= { content, isError: fields.is_error === true };
    }
  }

  private readReply(
    seq: number,
    type: string,
    fields: Fields,
    { exchange, isSealed }: { exchange: Exchange; isSealed: boolean },
  ): void {
    if (type === 'agent.message') exchange.texts.push(wordsOf(fields));
    else if (type === 'agent.thinking')
      exchange.thoughts.push(...(isSealed ? [{ text: wordsOf(fields), seal: fields.seal }] : []));
    else {
      const name =
        String(fields.name)
          .replace(/[^\w-]/g, '_')
          .slice(0, 64) || 'tool';
      const call = {
        id: this.callIdFor(seq, fields.model_call_id),
        name,
        input: fields.input,
        seal: isSealed ? fields.seal : undefined,
      };
      exchange.calls.push(call);
      this.calls.set(eventId(this.sessionId, seq), call);
    }
  }

  /** Some servers give every call the same id, and others take only nine letters and digits. */
  private callIdFor(seq: number, given: unknown): string {
    const isUsable = typeof given === 'string' && /^[\w-]{1,40}$/.test(given) && !this.callIds.has(given);
    const id = isUsable ? given : `c${String(seq).padStart(8, '0')}`;
    this.callIds.add(id);
    return id;
  }
}
