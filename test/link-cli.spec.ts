import { afterEach, describe, expect, it } from '@jest/globals';
import { TOKEN, useGitHost } from './support/git-host.js';
import { LinkedStore } from './support/linked-store.js';
import { Machine } from './support/machine.js';
import { until } from './support/until.js';
import { useWorld, type Member } from './support/world.js';

const host = useGitHost();
afterEach(() => Machine.disposeAll());

const machineOf = ({ url, key }: Member) => new Machine({ CARRYOVER_URL: url, CARRYOVER_API_KEY: key });
const failure = (code: number, stderr: RegExp) => ({ code, stderr: expect.stringMatching(stderr) });

describe('carryover link', () => {
  const world = useWorld({ env: { CARRYOVER_SECRET_KEY: 'a made-up master key' } });

  it('takes a git link through its whole life, from a first run that lacks its secret', async () => {
    const [store, repo] = [await LinkedStore.create(world), host.newRepo()];
    const machine = machineOf(store.admin);
    repo.push({ 'notes/a.md': 'a', 'notes/b.md': 'other', 'notes/logo.png': Buffer.from([0x89, 0, 0xff]) });
    await store.write('/b.md', 'b');

    const options = ['--shared', '--folder', 'notes', '--token-secret', 'TOKEN'];
    const added = await machine.run('link', 'add', 'git', repo.url, ...options);
    expect(added).toMatchObject({ code: 1, stdout: expect.stringMatching(/failed: A secret[^]*secret set TOKEN/) });
    const id = /Added link (\w{8}) to the shared store/.exec(added.stdout)![1];

    await store.setSecret('TOKEN', TOKEN);
    const synced = await machine.run('link', 'sync', id);
    expect(synced).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/has synced[^]*as a conflict[^]*logo.png +It is not text/),
    });
    expect([await store.heads(), repo.files()['notes/b.md']]).toEqual([{ '/a.md': 'a', '/b.md': 'b' }, 'b']);

    await machine.run('link', 'pause', id);
    const member = machineOf(await world.newMember({ beside: store.admin }));
    const [refused, set, status] = await Promise.all([
      machine.run('link', 'sync', id),
      machine.json('link', 'set', id, '--every', '2h', '--host-key', 'ssh-ed25519 AAAA'),
      member.run('link', 'status', id),
    ]);
    expect([refused, set]).toMatchObject([
      failure(1, /paused.*link resume/),
      { interval: '2h', state: 'paused', settings: { url: repo.url, host_key: 'ssh-ed25519 AAAA' } },
    ]);
    expect(status.stdout).toMatch(/Source: +\(shown to admins\)\nState: +paused/);
    expect((await machine.json('link', 'resume', id)).state).not.toBe('paused');
    expect((await machine.run('link', 'list', '--all')).stdout).toMatch(
      new RegExp(`${id} +shared +git .* ${repo.url}`),
    );
    await machine.run('link', 'remove', id);
    expect(await store.admin.list(`${store.path}/links`)).toEqual([]);
  });

  it('waits for its own run, and not for one that was under way', async () => {
    const [store, repo] = [await LinkedStore.create(world, { TOKEN }), host.newRepo()];
    repo.push(Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`${index}.md`, `${index}`])));
    const { id } = await store.link({ kind: 'git', url: repo.url, token: { secret: 'TOKEN' } });
    repo.push(Object.fromEntries(Array.from({ length: 29 }, (_, index) => [`${index}.md`, null])));
    repo.before = () => until('another run is asked for', async () => (await store.status()).next_run_at);
    await store.admin.post(`${store.linkPath}/sync`, {});
    await until('it runs', async () => (await store.status()).state === 'running');

    const syncing = machineOf(store.admin).json('link', 'sync', id, '--allow-mass-delete');
    await until('the first run has ended', async () => (await store.status()).error);
    repo.before = undefined;

    expect([(await syncing).error, await store.heads()]).toEqual([null, { '/29.md': '29' }]);
  });
});

describe('carryover link, with no worker', () => {
  const world = useWorld({ worker: false });

  it('gives up waiting with a hint, and names what was typed wrongly', async () => {
    const { admin, path } = await LinkedStore.create(world);
    const add = (...args: string[]) => machineOf(admin).run('link', 'add', ...args, '--shared');
    const { url } = host.newRepo();

    const results = await Promise.all([
      add('web', url, '--folder', 'docs', '--timeout', '1s'),
      add('web', url, 'guide.html'),
      add('web'),
      add('git', url, '--every', '1s', '--token-secret', 'not a name'),
    ]);

    expect(results).toMatchObject([
      failure(1, /after 1 second.*carryover worker/),
      failure(1, /<url> \(number 2\): must be an http/),
      failure(2, /URLs or --urls-secret/),
      failure(1, /--token-secret: .*--every: must be from 10s/),
    ]);
    expect(await admin.list(`${path}/links`)).toMatchObject([{ settings: { folder: '/docs/', documents: [{ url }] } }]);
  });
});
