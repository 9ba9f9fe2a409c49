import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Caller } from './caller.js';
import { until } from './until.js';

const TOPICS = [/deploy|ship|release/gi, /database|postgres/gi, /invoice|billing/gi, /walrus|pinniped/gi];

/** A dimension for each topic, and one for text that has none. */
export function byTopic(text: string) {
  const counts = TOPICS.map((topic) => text.match(topic)?.length ?? 0);
  return [...counts, counts.some(Boolean) ? 0 : 1];
}

export interface Call {
  path?: string;
  authorization?: string;
  model: string;
  input: string[];
  dimensions?: number;
}

/** A scripted OpenAI-compatible endpoint. */
export async function startEmbeddingEndpoint(vectorOf: (text: string, model: string) => unknown = byTopic) {
  const server = createServer(async (request, response) => {
    const call = {
      path: request.url,
      authorization: request.headers.authorization,
      ...((await json(request)) as Call),
    };
    endpoint.calls.push(call);
    await endpoint.before?.(call, response);
    if (response.headersSent) return;
    const data = call.input.map((text, index) => ({ index, embedding: vectorOf(text, call.model) }));
    response.end(JSON.stringify({ data: data.toReversed() }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = {
    embedding: { id: 'first', base_url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` },
    calls: [] as Call[],
    /** It may hold a call up, or answer it. */
    before: undefined as ((call: Call, response: ServerResponse) => unknown) | undefined,
    inputs: () => endpoint.calls.flatMap(({ input }) => input),
    close: () => server.close().closeAllConnections(),
  };
  return endpoint;
}

export const statusOf = (admin: Caller) => admin.get('/v1/workspaces/default/embeddings');

export const embedded = (admin: Caller, limitMs?: number) =>
  until(
    'the memories have embeddings',
    async () => {
      const status = await statusOf(admin);
      return status.state === 'ready' && status;
    },
    limitMs,
  );
