import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, describe, expect, it } from '@jest/globals';
import { sha256 } from '#libs/platform';
import { LinkedStore } from './support/linked-store.js';
import { useWorld } from './support/world.js';

const world = useWorld({ env: { CARRYOVER_SECRET_KEY: 'a made-up master key' } });

const servers = [];
afterAll(() => servers.forEach((server) => server.close().closeAllConnections()));

/** A page is its text, or `[status, headers, body]`. `statuses` are those that it has answered with. */
async function site(pages: Record<string, unknown>) {
  const statuses: number[] = [];
  const server = createServer((request, response) => {
    const page = pages[request.url!.split('?')[0]] ?? [404];
    const [status, headers, body] = typeof page === 'string' ? [200, { etag: sha256(page) }, page] : page;
    statuses.push(headers?.etag && headers.etag === request.headers['if-none-match'] ? 304 : status);
    response.writeHead(statuses.at(-1)!, headers).end(body);
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const documents = Object.keys(pages).map((path) => ({ url: url + path, path }));
  return { pages, statuses, url, settings: { kind: 'web', documents, folder: '/' } };
}

describe('a web link', () => {
  it("asks only for what has changed, merges with a member's edit, and keeps a document that has gone", async () => {
    const { pages, statuses, settings } = await site({ '/a': '1\n2\n3\n', '/b': 'b', '/c': 'c' });
    const store = await LinkedStore.create(world);
    await store.link(settings);
    await store.write('/a', 'one\n2\n3\n');
    Object.assign(pages, { '/a': '1\n2\nthree\n', '/c': undefined });

    const { error, skipped } = await store.sync();

    expect(statuses.slice(3).sort((a, b) => a - b)).toEqual([200, 304, 404]);
    expect([error, skipped, await store.heads()]).toMatchObject([
      null,
      [{ path: '/c', code: 'not_found' }],
      { '/a': 'one\n2\nthree\n', '/b': 'b', '/c': 'c' },
    ]);

    for (const last of ['drei', '3']) {
      pages['/a'] = `1\n2\n${last}\n`;
      await store.sync();
      expect([(await store.heads())['/a'], await store.conflicts()]).toEqual([`one\n2\n${last}\n`, []]);
    }
    pages['/a'] = 'eins\n2\n3\n';
    await store.sync();
    expect([(await store.heads())['/a'], await store.conflicts()]).toEqual([pages['/a'], ['one\n2\n3\n']]);
  });

  it('names a document after its URL, and can be given others', async () => {
    const { url } = await site({ '/docs/guide.html': 'guide', '/': 'home' });
    const store = await LinkedStore.create(world);
    await store.link({ kind: 'web', documents: [{ url: `${url}/docs/guide.html?x=1` }] });
    expect(await store.heads()).toEqual({ '/web/127.0.0.1/docs/guide.md': 'guide' });

    await store.admin.post(store.linkPath, { settings: { documents: [{ url }] } });
    await store.settled();

    expect(await store.heads()).toEqual({ '/web/127.0.0.1/index.md': 'home' });
    expect((await store.admin.request('POST', store.linkPath, { settings: { folder: '/' } })).status).toBe(400);
  });

  it('does not ask one URL whether it has changed since what another said', async () => {
    const { url } = await site({ '/v1': [200, { etag: '1' }, 'one'], '/v2': [200, { etag: '1' }, 'two'] });
    const store = await LinkedStore.create(world);
    await store.link({ kind: 'web', folder: '/', documents: [{ url: `${url}/v1`, path: '/guide' }] });

    await store.admin.post(store.linkPath, { settings: { documents: [{ url: `${url}/v2`, path: '/guide' }] } });
    await store.settled();

    expect(await store.heads()).toEqual({ '/guide': 'two' });
  });

  it('makes text of what it can, and names the limit that anything else is over', async () => {
    const { settings } = await site({
      '/html': [
        200,
        { 'content-type': 'text/html' },
        '<title>t</title><h1>Title</h1><script>x</script><p>A <b>word</b>',
      ],
      '/latin': [200, { 'content-type': 'text/plain; charset=iso-8859-1' }, Buffer.from('caf\xe9', 'latin1')],
      '/meta': [
        200,
        { 'content-type': 'text/html' },
        Buffer.from('<meta charset="windows-1252">\x93caf\xe9\x94', 'latin1'),
      ],
      '/moved': [301, { location: '/latin' }],
      '/loop': [302, { location: '/loop' }],
      '/file': [302, { location: 'file:///made-up' }],
      '/image': [200, {}, Buffer.from([0x89, 0, 1])],
      '/long': 'x'.repeat(200_000),
      '/endless': 'x'.repeat(2_000_000),
    });
    const store = await LinkedStore.create(world);

    const { skipped } = await store.link(settings);

    expect(await store.heads()).toEqual({
      '/html': '# Title\n\nA **word**\n',
      '/latin': 'caf\u00e9',
      '/meta': '\u201ccaf\u00e9\u201d\n',
      '/moved': 'caf\u00e9',
    });
    expect(Object.fromEntries(skipped.map(({ path, code }) => [path, code]))).toEqual({
      '/loop': 'too_many_redirects',
      '/file': 'url_unsupported',
      '/image': 'not_text',
      '/long': 'too_large',
      '/endless': 'too_large',
    });
  });

  it('takes signed URLs from a secret, shows no signature, and deletes what leaves the list', async () => {
    const { url } = await site({ '/docs/guide.html': 'guide', '/b': 'b' });
    const lines = [
      `${url}/docs/guide.html?sig=canary guide.md`,
      `${url}/b?sig=canary  named.md`,
      `${url}/canary/missing gone.md`,
    ];
    const store = await LinkedStore.create(world, { urls: `\ufeff# Signed\r\n\r\n${lines.join('\r\n')}` });

    const status = await store.link({ kind: 'web', urls: { secret: 'urls' } });

    expect(await store.heads()).toEqual({ '/web/guide.md': 'guide', '/web/named.md': 'b' });
    expect(JSON.stringify(status) + world.logs.join() + (await world.dump())).not.toContain('canary');
    await store.setSecret('urls', lines[1]);
    await store.sync();
    expect(await store.heads()).toEqual({ '/web/named.md': 'b' });
  });

  it('fails when nothing can be fetched, and rests while it is paused', async () => {
    const { settings, statuses } = await site({ '/a': [403] });
    const store = await LinkedStore.create(world);
    expect(await store.link(settings)).toMatchObject({
      state: 'failing',
      error: { code: 'credentials_refused' },
      last_success_at: null,
    });

    expect((await store.admin.post(store.linkPath, { paused: true })).state).toBe('paused');
    await world.pass(3_600_000, store.admin);

    expect(statuses).toHaveLength(1);
  });
});
