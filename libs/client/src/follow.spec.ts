import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, describe, expect, it } from '@jest/globals';
import { ApiClient } from './api.js';
import { followEvents } from './follow.js';

const frames = (...events: object[]) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
const ends = (body: string) => (response: ServerResponse) => response.end(body);

describe('following a session', () => {
  let server: Server;
  afterEach(() => server.close().closeAllConnections());

  /** Follows a server that gives these answers in turn. */
  async function follow(...answers: ((response: ServerResponse) => unknown)[]) {
    const [asked, seen, connection]: unknown[][] = [[], [], []];
    server = createServer(({ url }, response) => {
      asked.push(/after=(\d+)/.exec(url!)?.[1] ?? 'session');
      answers.shift()!(response);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const api = new ApiClient({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, key: 'k' });
    const onConnection = (error) => connection.push(error ? 'down' : 'back');
    for await (const event of followEvents(api, 's', { onConnection })) seen.push(event.seq ?? event.type);
    return { asked, seen, connection };
  }

  it('goes on from the last stored event after a cut, an outage and a restart', async () => {
    const followed = await follow(
      (response) => response.write(frames({ seq: 1 }, { type: 'event_start' }), () => response.socket!.end()),
      (response) => response.writeHead(502).end(),
      ends(frames({ seq: 2 })),
      ends('{"status":"idle"}'),
      ends(frames({ type: 'session.deleted' })),
    );
    expect(followed).toEqual({
      asked: ['0', '1', '1', 'session', '2'],
      seen: [1, 'event_start', 2, 'session.deleted'],
      connection: ['down', 'back'],
    });
  });

  it('ends with the last event of a read-only session', async () => {
    const { seen } = await follow(ends(frames({ seq: 1 })), ends('{"status":"terminated"}'), ends(frames({ seq: 2 })));
    expect(seen).toEqual([1, 2]);
  });

  it('throws a refusal for good', async () => {
    await expect(follow((response) => response.writeHead(404).end())).rejects.toMatchObject({ status: 404 });
  });
});
