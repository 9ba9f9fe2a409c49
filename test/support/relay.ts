import { once } from 'node:events';
import {
  createServer,
  request as forward,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';

export interface Relayed {
  path: string;
  body: string;
  headers: IncomingHttpHeaders;
}

/** `lose` lets the server do the work and then cuts the line. A number is the status of a proxy's own error page. */
export type Fate = 'pass' | 'hang' | 'cut' | 'lose' | number;

/** Stands between a machine and the real server, as the network does, and fails on request. */
export class Relay {
  url!: string;
  readonly requests: Relayed[] = [];
  fate: (request: Relayed) => Fate | Promise<Fate> = () => 'pass';
  private readonly server = createServer((request, response) => {
    this.relay(request, response).catch(() => response.destroy());
  });

  constructor(private readonly target: string) {}

  /** Listens, on the same port as before. */
  async up() {
    this.fate = () => 'pass';
    this.server.closeAllConnections();
    if (this.server.listening) return this;
    await once(this.server.listen(this.url ? Number(new URL(this.url).port) : 0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  down() {
    this.server.close().closeAllConnections();
  }

  private async relay(request: IncomingMessage, response: ServerResponse) {
    const relayed = { path: request.url!, body: await text(request), headers: request.headers };
    this.requests.push(relayed);
    const fate = await this.fate(relayed);
    if (fate === 'hang') return;
    if (fate === 'cut') return void response.destroy();
    if (typeof fate === 'number') return void response.writeHead(fate).end('<html>No.</html>');

    const { host: _, connection: __, 'transfer-encoding': ___, ...headers } = request.headers as Record<string, string>;
    const onward = forward(this.target + relayed.path, { method: request.method, headers, agent: false });
    // A poll or a stream that its caller has left must end at the server too.
    if (request.method === 'GET') response.on('close', () => onward.destroy());
    const [answer] = await once(onward.on('error', () => response.destroy()).end(relayed.body), 'response');
    if (fate === 'lose') return text(answer).then(() => response.destroy());
    response.writeHead(answer.statusCode, { 'content-type': answer.headers['content-type'] ?? 'text/plain' });
    response.flushHeaders();
    await pipeline(answer, response);
  }
}
