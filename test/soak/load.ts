import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { Agent, reply, say } from '../support/agent.js';
import { Hosted } from '../support/hosted.js';
import { Store } from '../support/memory.js';
import type { Member } from '../support/world.js';
import type { Recorder } from './recorder.js';

const THINK_MS = 100;
const times = <Item>(count: number, make: (index: number) => Item) => Array.from({ length: count }, (_, n) => make(n));

/** What the checker needs of an event. */
function brief({ id, seq, type, content, input, handoff_id: handoff, mcp_tool_use_id: call, is_error: isError }) {
  return { id, seq, type, text: content?.[0]?.text, input, handoff, call, isError };
}

/** A model's part: it saves the latest prompt with a tool of the server, and then says that it has. */
export async function saveThenAnswer({ messages }) {
  await sleep(THINK_MS);
  const [token, talker] = [...JSON.stringify(messages).matchAll(/prompt-(\d+)-\d+/g)].at(-1)!;
  if (messages.at(-1).content.some(({ type }) => type === 'tool_result')) return { say: `Saved ${token}` };
  return { use: 'write_memory', input: { path: `/talker-${talker}.md`, content: `${token}\n`, append: true } };
}

/** Clients that compete with one another, and go on whatever befalls the servers. */
export class Load {
  readonly streams: { session: string; events: ReturnType<typeof brief>[]; cut?: AbortController }[] = [];
  private readonly stopping = new AbortController();
  private readonly givenUp = new AbortController();
  private readonly writers: Promise<void>[] = [];
  private readonly readers: Promise<void>[] = [];
  private store!: Store;
  private memories!: { id: string }[];
  private agents!: Agent[];
  private talkers!: Hosted[];
  private tokens = 0;

  constructor(
    private readonly member: Member,
    private readonly recorder: Recorder,
    private readonly random: () => number,
  ) {}

  async start() {
    this.store = await Store.create(this.member);
    this.memories = await Promise.all(times(3, (n) => this.store.write(`/list-${n}.md`, '')));
    this.agents = await Promise.all(times(3, () => Agent.start(this.member, { claim: false })));
    this.talkers = await Promise.all(times(4, () => Hosted.create(this.member)));
    for (const { id } of [...this.agents, ...this.talkers]) this.readers.push(this.follow(id));
    const clients = [
      ...times(6, () => () => this.append()),
      ...times(3, () => () => this.sendBatch()),
      () => this.compete(),
      ...this.talkers.map((talker, index) => () => this.talk(talker, index)),
    ];
    this.writers.push(...clients.map((client) => this.repeat(client)));
  }

  cutStreams() {
    for (const { cut } of this.streams) cut?.abort();
  }

  /** Each client finishes what it has begun, unless that takes longer than `patienceMs`. */
  async stopWriting(patienceMs: number) {
    this.stopping.abort();
    await Promise.race([Promise.all(this.writers), sleep(patienceMs, undefined, { ref: false })]);
  }

  async stop() {
    this.stopping.abort();
    this.givenUp.abort();
    this.cutStreams();
    await Promise.all([...this.writers, ...this.readers]);
  }

  /** What the servers say that they have. */
  async readBack() {
    const { member, store } = this;
    const entries = async (items, read) => Object.fromEntries(await Promise.all(items.map(read)));
    const files = {};
    for (const { id } of await member.list('/v1/memory_stores')) {
      Object.assign(files, await new Store(member, id).files());
    }
    const handoffs = await member.list('/v1/handoffs?limit=100');
    return {
      memories: await entries(this.memories, async ({ id, path }) => {
        const versions = await member.list(`${store.route}/memory_versions?memory_id=${id}&limit=100`);
        return [id, { content: files[path], versions: versions.length }];
      }),
      logs: await entries([...this.agents, ...this.talkers], async ({ id, path }) => [
        id,
        (await member.list(`${path}/events?include_extensions=true&limit=1000`)).map(brief),
      ]),
      holders: Object.fromEntries(handoffs.map(({ id, accepted_by_session_id: holder }) => [id, holder])),
      saved: Object.fromEntries(this.talkers.map(({ id }, index) => [id, files[`/talker-${index}.md`] ?? ''])),
    };
  }

  private async repeat(client: () => Promise<void>) {
    while (!this.stopping.signal.aborted) {
      await client();
      await sleep(2 * THINK_MS * this.random());
    }
  }

  private anyOf<Item>(items: Item[]) {
    return items[Math.floor(this.random() * items.length)];
  }

  private async append() {
    const [{ key }, { id: memory }] = [this.member, this.anyOf(this.memories)];
    const path = `${this.store.route}/memories/${memory}`;
    const keep = ({ content }) => ({ content });
    const read = await this.recorder.once({ kind: 'read', memory }, { key, path, keep });
    if (!read) return;
    const token = `w${this.tokens++}`;
    const precondition = { type: 'content_sha256', content_sha256: read.content_sha256 };
    const body = { content: `${read.content}${token}\n`, precondition };
    await this.recorder.once({ kind: 'append', memory, token }, { key, path, body, refusal: 409 });
  }

  private sendBatch() {
    const tokens = times(1 + Math.floor(5 * this.random()), () => `event-${this.tokens++}`);
    return this.send(this.anyOf(this.agents), tokens, reply);
  }

  private async send({ id: session, path }: Agent | Hosted, tokens: string[], eventOf: typeof say) {
    const call = {
      key: this.member.key,
      path: `${path}/events`,
      body: { events: tokens.map((token) => eventOf(token, { key: token })) },
      keep: ({ data }) => ({ seqs: data.map(({ seq }) => seq) }),
    };
    await this.recorder.untilAcknowledged({ kind: 'batch', session, tokens }, call, this.givenUp.signal);
  }

  private async compete() {
    const { key } = this.member;
    // Addressed to the agents' harness, or a hosted session could be briefed with it and give it back.
    const body = { summary: 'Carry on.', to_harness: 'claude-code' };
    const leave = { key, path: '/v1/handoffs', body, keep: ({ id }) => ({ handoff: id }) };
    const left = await this.recorder.once({ kind: 'leave' }, leave);
    if (!left) return;
    const claim = ({ id: session }: Agent) =>
      this.recorder.untilAcknowledged(
        { kind: 'claim', handoff: left.id, session },
        {
          key,
          path: `/v1/handoffs/${left.id}/accept`,
          body: { session_id: session },
          keep: ({ claimed }) => ({ claimed }),
        },
        this.givenUp.signal,
      );
    await Promise.all(this.agents.map(claim));
  }

  private async talk(talker: Hosted, index: number) {
    const token = `prompt-${index}-${this.tokens++}`;
    const { events } = this.streams.find(({ session }) => session === talker.id)!;
    const before = events.length;
    await this.send(talker, [token], say);
    const isIdle = () => events.slice(before).some(({ type }) => type === 'session.status_idle');
    while (!isIdle() && !this.givenUp.signal.aborted) await sleep(THINK_MS);
  }

  /** As a browser does: after any break, on any server, from the last id that it was given. */
  private async follow(session: string) {
    const stream: Load['streams'][number] = { session, events: [] };
    this.streams.push(stream);
    while (!this.givenUp.signal.aborted) {
      stream.cut = new AbortController();
      const parser = createParser({ onEvent: ({ data }) => stream.events.push(brief(JSON.parse(data))) });
      try {
        const url = `${this.recorder.anyUrl()}/v1/sessions/${session}/events/stream?include_extensions=true`;
        const headers = {
          authorization: `Bearer ${this.member.key}`,
          'last-event-id': stream.events.at(-1)?.id ?? '0',
        };
        const response = await fetch(url, { headers, signal: stream.cut.signal });
        for await (const text of response.body!.pipeThrough(new TextDecoderStream())) parser.feed(text);
      } catch {
        // Cut, by either end.
      }
      await sleep(THINK_MS);
    }
  }
}
