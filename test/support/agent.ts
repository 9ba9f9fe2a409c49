import { randomUUID } from 'node:crypto';
import type { Member } from './world.js';

export const say = (text: string, more = {}) => ({ type: 'user.message', content: [{ type: 'text', text }], ...more });
export const reply = (text: string, more = {}) => ({ ...say(text, more), type: 'agent.message' });

/** A tool call and its result. */
export function tool(name: string, input: object, output = '', isError = false) {
  const key = `toolu_${randomUUID()}`;
  return [
    { type: 'agent.tool_use', key, name, input },
    { type: 'agent.tool_result', tool_use_id: key, content: [{ type: 'text', text: output }], is_error: isError },
  ];
}

/** A checkout of the same repository, wherever it lies. */
export function checkout({ root = '/home/dev/shop', dir = '', branch = 'main' as string | null } = {}) {
  return { cwd: root + dir, git: { remote: 'git@git.example:acme/shop.git', root, branch, commit: 'a1b2c3d4e5f6' } };
}

/** One attached session, driven over the API as a harness's hooks would drive it. */
export class Agent {
  /** The answer to its latest attach. */
  attachment;

  private constructor(
    readonly member: Member,
    readonly request: Record<string, unknown>,
  ) {}

  static async start(member: Member, request: Record<string, unknown> = {}) {
    const agent = new Agent(member, { harness: 'claude-code', external_id: randomUUID(), ...checkout(), ...request });
    await agent.attach();
    return agent;
  }

  /** A session that did one turn, and claimed nothing. */
  static async working(member: Member, prompt = 'Add a discount helper', request: Record<string, unknown> = {}) {
    const agent = await Agent.start(member, { claim: false, ...request });
    await agent.turn(prompt);
    return agent;
  }

  static async finished(...args: Parameters<typeof Agent.working>) {
    const agent = await Agent.working(...args);
    await agent.close();
    return agent;
  }

  get id(): string {
    return this.attachment.session.id;
  }

  get path() {
    return `/v1/sessions/${this.id}`;
  }

  async attach(changes: Record<string, unknown> = {}) {
    this.attachment = await this.member.post('/v1/sessions/attach', { ...this.request, ...changes });
    return this.attachment;
  }

  send(...events: unknown[]) {
    return this.member.post(`${this.path}/events`, { events: events.flat() });
  }

  turn(prompt: string) {
    return this.send(say(prompt), reply('Done.'), { type: 'carryover.turn_ended' });
  }

  close(body = {}) {
    return this.member.post(`${this.path}/close`, body);
  }

  read() {
    return this.member.get(this.path);
  }

  events(query = '') {
    return this.member.list(`${this.path}/events?${query}`);
  }

  accept(handoff: { id: string }) {
    return this.member.post(`/v1/handoffs/${handoff.id}/accept`, { session_id: this.id });
  }

  /** The handoffs that it left, newest first. */
  batons() {
    return this.member.list(`/v1/handoffs?from_session_id=${this.id}`);
  }

  async baton() {
    return (await this.batons())[0];
  }
}
