import { expect, it } from '@jest/globals';
import { Caller } from './support/caller.js';
import { useWorld } from './support/world.js';

const world = useWorld({ worker: false });
const get = (path: string, headers = {}) => new Caller(world.url).request('GET', path, undefined, headers);

it.each(['/', '/w/default', '/w/default/memory/a/b?c=d', '/tenant/members'])(
  '%s is the console, which may load only from this server',
  async (path) => {
    const { status, headers, text } = await get(path);
    const policy = headers.get('content-security-policy')!;
    const [, nonce] = /'nonce-([\w-]{22})'/.exec(policy)!;

    expect([status, headers.get('cache-control')]).toEqual([200, 'no-store']);
    expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(policy).not.toMatch(/unsafe|\*|https?:|data:/);
    expect(text).toContain(`nonce="${nonce}"`);
    expect((await get(path)).text).not.toContain(nonce);
  },
);

it('sends a script in an encoding that the browser takes', async () => {
  const [script] = /\/assets\/[^"]+\.js/.exec((await get('/')).text)!;
  const answers = await Promise.all(['identity', 'gzip', 'br'].map((one) => get(script, { 'accept-encoding': one })));

  expect(answers.map(({ headers }) => headers.get('content-encoding'))).toEqual([null, 'gzip', 'br']);
  expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
  expect(answers[0].headers.get('content-type')).toContain('javascript');
});

it.each(['/assets/gone.js', '/assets/..%2Findex.html', '/assets/a%00.js', '/v1/nothing'])(
  '%s is a 404 that no browser keeps',
  async (path) => {
    const { code, headers } = await get(path);

    expect([code, headers.get('cache-control')]).toEqual(['not_found', 'no-store']);
  },
);
