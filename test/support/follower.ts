import { ApiClient } from '#libs/client';
import type { Agent } from './agent.js';
import { until } from './until.js';

/** Reads a session's stream as a client should: when it ends, it opens another from the last event. */
export class Follower {
  readonly ids: string[] = [];
  connections = 0;
  private readonly stopping = new AbortController();
  private failure?: Error;

  static async start(agent: Agent, url = agent.member.url) {
    const follower = new Follower();
    follower.read(agent, url).catch((error) => (follower.failure = error));
    await follower.until('the stream is open', () => follower.connections > 0);
    return follower;
  }

  until(what: string, holds: () => boolean, limitMs?: number) {
    const look = () => {
      if (this.failure) throw this.failure;
      return holds();
    };
    return until(what, look, limitMs);
  }

  stop() {
    this.stopping.abort();
  }

  private async read(agent: Agent, url: string) {
    const api = new ApiClient({ url, key: agent.member.key });
    const { signal } = this.stopping;
    const start = (await agent.events()).at(-1).id;
    while (!signal.aborted) {
      const headers = { 'last-event-id': this.ids.at(-1) ?? start };
      const messages = await api.stream(`${agent.path}/events/stream`, {}, { headers, signal });
      this.connections++;
      for await (const { id } of messages) this.ids.push(id!);
    }
  }
}
