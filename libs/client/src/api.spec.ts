import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { route } from '#libs/contract';
import { ApiClient } from './api.js';
import { readSignIn, saveSignIn, signInPath } from './sign-in.js';

describe('the API client', () => {
  let server: Server;
  afterEach(() => server.close().closeAllConnections());

  async function clientOf(listener: RequestListener) {
    server = createServer(listener);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return new ApiClient({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/base`, key: 'k' });
  }

  it('follows the pages of a list, and escapes what it is given', async () => {
    const api = await clientOf(({ url }, response) =>
      response.end(JSON.stringify({ data: [url], next_page: url?.includes('page') ? null : 'p&2' })),
    );
    const urls: string[] = [];
    for await (const url of api.list<string>(route`/v1/${'a/b'}`, { t: [1, 2], none: undefined })) urls.push(url);
    expect(urls).toEqual(['/base/v1/a%2Fb?t=1&t=2', '/base/v1/a%2Fb?t=1&t=2&page=p%262']);
  });

  it('reads a stream however it is cut up', async () => {
    const api = await clientOf(async (_, response) => {
      for (const byte of Buffer.from(': ping\n\nid: 7\r\nevent: e\ndata: é\ndata: 2\n\n')) {
        await new Promise((sent) => response.write(Buffer.of(byte), sent));
      }
      response.end();
    });
    const messages: unknown[] = [];
    for await (const message of await api.stream('/')) messages.push(message);
    expect(messages).toEqual([{ id: '7', event: 'e', data: 'é\n2' }]);
  });

  it('can be aborted while it reads a stream that has already ended', async () => {
    const api = await clientOf((_, response) => response.end('data: last\n\n'));
    const stop = new AbortController();
    for await (const _ of await api.stream('/', {}, { signal: stop.signal })) stop.abort();
    await expect(api.get('/', {}, { signal: stop.signal })).rejects.toThrow('aborted');
    await expect(api.get('/')).rejects.toThrow('not as Carryover');
  });

  it('takes null for an answer only from a poll', async () => {
    const api = await clientOf((_, response) => response.end('null'));
    expect(await api.poll('/')).toBeNull();
    await expect(api.get('/')).rejects.toThrow('not as Carryover');
  });

  it('gives up on an answer that stops half way', async () => {
    const api = await clientOf((_, response) => response.write('{"da'));
    await expect(api.get('/', {}, { timeoutMs: 100 })).rejects.toThrow(/Cannot reach .*no answer within 0.1 s/);
  });

  it("does not take a network's login page for a success", async () => {
    const api = await clientOf((_, response) => response.end('<html>Sign in to the Wi-Fi</html>'));
    await expect(api.post('/')).rejects.toMatchObject({
      code: undefined,
      message: expect.stringContaining('not as Carryover'),
    });
  });
});

describe('the sign-in', () => {
  const who = { tenant: { id: 't', slug: 'team' }, member: { id: 'm', email: 'dev@example.com' } };
  let env: { CARRYOVER_HOME: string };
  beforeEach(() => {
    env = { CARRYOVER_HOME: mkdtempSync(join(tmpdir(), 'carryover-sign-in-')) };
    saveSignIn({ url: 'https://one.example/', key: 'saved', who }, env);
  });
  afterEach(() => rmSync(env.CARRYOVER_HOME, { recursive: true }));

  it('is overridden by each variable, and names nobody for another key', () => {
    expect(readSignIn({ ...env, CARRYOVER_URL: 'https://two.example' })).toEqual({
      url: 'https://two.example',
      key: 'saved',
      who,
    });
    expect(readSignIn({ ...env, CARRYOVER_API_KEY: 'given' })).toEqual({ url: 'https://one.example', key: 'given' });
  });

  it('is reported as damaged without quoting the key', () => {
    writeFileSync(signInPath(env), '{"key": cok_secret');
    expect(() => readSignIn(env)).toThrow(/^(?!.*cok_secret).*is damaged/);
  });
});
