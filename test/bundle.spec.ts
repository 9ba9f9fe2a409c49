// `carryover serve` runs a bundle, and most tests the source. These use what relies on names, files and late loading.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, expect, it } from '@jest/globals';
import { Caller } from './support/caller.js';
import { LinkedStore } from './support/linked-store.js';
import { freePort, Machine } from './support/machine.js';
import { mcpOverHttp } from './support/mcp.js';
import { describeWith } from './support/programs.js';
import { useWorld } from './support/world.js';

const world = useWorld({ worker: false });
afterEach(() => Machine.disposeAll());

const serve = (env = {}) => new Machine({ DATABASE_URL: world.database.url, ...env }).start('serve').url();

/** The world has no worker, so the job is the bundle's to do. */
async function linkedPage(html: string) {
  const site = createServer((_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(html));
  await once(site.listen(0, '127.0.0.1'), 'listening');
  try {
    const url = `http://127.0.0.1:${(site.address() as AddressInfo).port}/`;
    const store = await LinkedStore.create(world);
    await store.link({ kind: 'web', documents: [{ url, path: '/page' }], folder: '/' });
    return (await store.heads())['/page'];
  } finally {
    site.close().closeAllConnections();
  }
}

it('describes the same API and tools as the source, and runs a job', async () => {
  const [url, member] = await Promise.all([serve(), world.newMember()]);
  const toolsAt = async (server: { url: string }) => {
    const { client } = await mcpOverHttp(member.via(server));
    return client.listTools().finally(() => client.close());
  };

  expect(await new Caller(url).get('/openapi.json')).toEqual(await new Caller(world.url).get('/openapi.json'));
  expect(await toolsAt({ url })).toEqual(await toolsAt(world));
  expect(await linkedPage('<h1>Guide</h1>')).toBe('# Guide\n');
});

describeWith('redis-server', 'on Redis', (program) => {
  it('runs a job', async () => {
    const port = await freePort();
    const redis = new Machine().spawn([program, '--port', port, '--bind', '127.0.0.1', '--save', '']);
    await redis.untilPrinted(/Ready to accept connections/);
    await serve({ REDIS_URL: `redis://127.0.0.1:${port}` });

    expect(await linkedPage('<h1>Guide</h1>')).toBe('# Guide\n');
  });
});
