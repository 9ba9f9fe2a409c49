// The ranges are tested on the rule alone. Every call goes to a server that the test itself has on loopback.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, it } from '@jest/globals';
import { LIMITS } from '#libs/contract';
import { mayCall, networkOf } from './addresses.js';
import { Egress } from './egress.js';

describe('the rule', () => {
  const IPV4 = '127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1';
  const IPV6 = '::1 :: fe80::1 fd00::1 ::ffff:10.0.0.1 ::ffff:a00:1 64:ff9b::a00:1 2002:a00:1:: ::a00:1';

  it.each(`${IPV4} ${IPV6}`.split(' '))('refuses %s', (address) =>
    expect(mayCall('host.example', address, [])).toBe(false),
  );

  it.each(['1.2.3.4', '172.32.0.1', '2a00::1'])('allows %s', (address) =>
    expect(mayCall('host.example', address, [])).toBe(true),
  );

  it('allows the ranges and names that an operator lists, and no others', () => {
    const allowed = ['10.1.0.0/16', 'sso.corp.example'];

    expect([
      mayCall('a.example', '10.1.2.3', allowed),
      mayCall('sso.corp.example', '10.9.9.9', allowed),
      mayCall('a.example', '10.2.0.1', allowed),
      mayCall('not-sso.corp.example', '10.9.9.9', allowed),
    ]).toEqual([true, true, false, false]);
  });

  it('counts all of one IPv6 network as one address', () => {
    expect(networkOf('2a00:1:2:3::1')).toBe(networkOf('2a00:1:2:3:ffff::2'));
    expect(networkOf('2a00:1:2:3::1')).not.toBe(networkOf('2a00:1:2:4::1'));
  });
});

describe('a call', () => {
  const closers: (() => unknown)[] = [];
  afterAll(() => Promise.all(closers.map((close) => close())));

  async function serve(handler = (_, response) => response.end('ok')) {
    const server = createServer(handler);
    const seen = { port: 0, connections: 0 };
    await once(server.on('connection', () => seen.connections++).listen(0, '127.0.0.1'), 'listening');
    closers.push(() => server.close());
    return Object.assign(seen, { port: (server.address() as AddressInfo).port });
  }

  function fetchAllowing(...egressAllow: string[]) {
    const egress = new Egress({ egressAllow });
    closers.push(() => egress.onApplicationShutdown());
    return egress.fetch;
  }

  it.each(['127.0.0.1', 'localhost', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]'])(
    'to %s opens no connection',
    async (host) => {
      const server = await serve();

      await expect(fetchAllowing()(`http://${host}:${server.port}/`)).rejects.toMatchObject({ code: 'egress_refused' });
      expect(server.connections).toBe(0);
    },
  );

  it('to an allowed name is made, but its redirect to an address that is not allowed is not', async () => {
    const inner = await serve();
    const outer = await serve((_, response) =>
      response.writeHead(302, { location: `http://127.0.0.1:${inner.port}/` }).end(),
    );

    await expect(fetchAllowing('localhost')(`http://localhost:${outer.port}/`)).rejects.toMatchObject({
      code: 'egress_refused',
    });
    expect([outer.connections, inner.connections]).toEqual([1, 0]);
    expect(await (await fetchAllowing('127.0.0.1')(`http://127.0.0.1:${outer.port}/`)).text()).toBe('ok');
  });

  it('gives up on an answer that is too large once unpacked', async () => {
    const packed = gzipSync(Buffer.alloc(LIMITS.outboundBytes + 1));
    const { port } = await serve((_, response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(packed));

    await expect(fetchAllowing('127.0.0.1')(`http://127.0.0.1:${port}/`)).rejects.toThrow('over the limit');
  });
});
