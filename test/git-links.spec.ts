// A store linked to a repository, with the real git on both sides. Every remote is the test's own, on loopback.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { Agent } from './support/agent.js';
import { TOKEN, useGitHost } from './support/git-host.js';
import { LinkedStore } from './support/linked-store.js';
import { mcpOverHttp } from './support/mcp.js';
import { describeWith } from './support/programs.js';
import { until } from './support/until.js';
import { MINUTE, useWorld } from './support/world.js';

const host = useGitHost();
const env = { CARRYOVER_SECRET_KEY: 'a made-up master key', GIT_SSL_CAINFO: host.cert };
const world = useWorld({ env });

async function setUp(inWorld = world) {
  const [repo, store] = [host.newRepo(), await LinkedStore.create(inWorld, { token: TOKEN })];
  return { repo, store, settings: { kind: 'git', url: repo.url, token: { secret: 'token' } } };
}

async function linked(files: Record<string, string>) {
  const { repo, store, settings } = await setUp();
  repo.push(files);
  expect(await store.link(settings)).toMatchObject({ error: null });
  return { repo, store };
}

const never = () => new Promise(() => {});

describe('a git link', () => {
  it("merges both sides in its folder, with a commit in each author's name, and then has nothing to do", async () => {
    const { repo, store, settings } = await setUp();
    const colleague = await world.newMember({ beside: store.admin });
    repo.push({ 'README.md': 'not a note', 'notes/git.md': 'from git', 'notes/both.md': 'same' });
    await store.write('/both.md', 'same');
    await store.write('/a b/caf\u00e9.md', 'from the admin\r\n');
    await store.write('/colleague.md', 'from a colleague', colleague);

    expect(await store.link({ ...settings, folder: './notes/' })).toMatchObject({
      state: 'idle',
      pending_changes: 0,
      skipped: [],
    });

    const heads = await store.heads();
    expect(Object.keys(heads)).toHaveLength(4);
    expect(repo.files()).toEqual({
      'README.md': 'not a note',
      ...Object.fromEntries(Object.entries(heads).map(([path, text]) => [`notes${path}`, text])),
    });
    await store.sync();
    repo.pull();
    expect(repo.git('log', '--format=%ae').split('\n')).toEqual([
      colleague.about.email,
      store.admin.about.email,
      'reviewer@team.example',
      '',
    ]);
    expect((await colleague.get(store.linkPath)).settings).toBeNull();
    await expect(store.add({ ...settings, folder: 'notes' })).rejects.toThrow('has that link already');
  });

  it("refuses a folder above or below that of another of the store's links, which would feed each other", async () => {
    const { store, settings } = await setUp();
    await store.add({ ...settings, folder: 'team/notes' });

    for (const clash of [{}, { folder: 'team' }, { folder: 'team/notes/more' }, { url: `${settings.url}/` }])
      await expect(store.add({ ...settings, ...clash })).rejects.toThrow('copied into itself');

    await store.add({ ...settings, folder: 'team/notes-too' });
    await store.add({ ...settings, branch: 'other' });
    await store.add({ ...settings, url: `${settings.url}-other` });
    await expect(store.admin.post(store.linkPath, { settings: { url: settings.url } })).rejects.toThrow(
      'copied into itself',
    );
  });

  it("tells its remote nothing of another tenant's link that has the same id, as a copy's has", async () => {
    const [original, copy] = [await linked({ a: "the original's" }), await linked({ a: "the copy's" })];
    const [id, oldId] = [original, copy].map(({ store }) => store.linkPath.split('/').at(-1)!);
    await world.sql('UPDATE memory_links SET id = $1 WHERE id = $2', id, oldId);
    copy.store.linkPath = copy.store.linkPath.replace(oldId, id);
    let heard = '';
    copy.repo.push({ b: 'new' });
    copy.repo.before = (_, body) => (heard += body);

    expect(await copy.store.sync()).toMatchObject({ error: null });

    expect(heard).toContain(copy.repo.git('rev-parse', 'HEAD').trim());
    expect(heard).not.toContain(original.repo.git('rev-parse', 'HEAD').trim());
  });

  it('carries edits, moves and deletions both ways, and a move with an edit keeps its memory', async () => {
    const long = 'a line that stays\n'.repeat(10);
    const { repo, store } = await linked({
      edited: '1\n2\n3\n',
      moved: long,
      deleted: 'd',
      gone: 'g',
      file: 'f',
      kept: 'k',
    });
    const ids = Object.fromEntries(
      (await store.admin.list(`${store.path}/memories`)).map(({ path, id }) => [path, `${store.path}/memories/${id}`]),
    );
    repo.push({ edited: 'one\n2\n3\n', moved: null, 'new/place': `${long}more\n`, deleted: null });
    await store.write('/edited', '1\n2\nthree\n');
    await store.admin.delete(ids['/gone']);
    await store.admin.post(ids['/file'], { path: '/file/inside' });
    expect((await store.status()).pending_changes).toBe(3);

    await store.sync();

    expect(repo.files()).toEqual({
      edited: 'one\n2\nthree\n',
      'new/place': `${long}more\n`,
      'file/inside': 'f',
      kept: 'k',
    });
    expect(Object.values(await store.heads())).toEqual(Object.values(repo.files()));
    expect((await store.admin.get(ids['/moved'])).path).toBe('/new/place');
  });

  it('keeps both texts where they overlap', async () => {
    const { repo, store } = await linked({ a: 'base\n' });
    repo.push({ a: 'git\n' });
    await store.write('/a', 'store\n');

    await store.sync();

    expect([repo.files(), await store.conflicts()]).toEqual([{ a: 'store\n' }, ['git\n']]);
  });

  it('leaves alone, and reports, what cannot be a memory or should not be a file', async () => {
    const { repo, store, settings } = await setUp();
    const odd = {
      binary: Buffer.from([0, 255]),
      huge: 'x'.repeat(110_000),
      marked: '<<<<<<< a\n=======\n>>>>>>> b\n',
      'cafe\u0301': 'x',
      '.gitignore': 'x',
      'config/.env.example': 'x',
    };
    repo.push({ ...odd, windows: Buffer.from('\ufeffwide\r\n', 'utf16le') }, () =>
      symlinkSync('/made-up', join(repo.clone, 'link')),
    );
    for (const path of ['/.github/workflows/run.yml', '/link/below', '/config', '/con.md'])
      await store.write(path, 'x');
    const before = repo.files();

    const { skipped, error, pending_changes } = await store.link(settings);

    expect(pending_changes).toBe(4);

    expect([error, Object.fromEntries(skipped.map(({ path, code }) => [path, code]))]).toEqual([
      null,
      {
        '/binary': 'not_text',
        '/config': 'bad_name',
        '/con.md': 'bad_name',
        '/link': 'not_text',
        '/huge': 'too_large',
        '/marked': 'rejected',
        '/caf\u00e9': 'bad_name',
        '/.github/workflows/run.yml': 'bad_name',
      },
    ]);
    expect([repo.files(), (await store.heads())['/windows']]).toEqual([before, 'wide\r\n']);
  });

  it('keeps the memory of a file that is given a name which a store cannot hold, until it has another', async () => {
    const text = 'a line that stays\n'.repeat(10);
    const { repo, store } = await linked({ old: text, other: 'other' });
    const idsOf = async () => (await store.admin.list(`${store.path}/memories`)).map(({ id }) => id).sort();
    const ids = await idsOf();
    repo.push({ old: null, 'cafe\u0301': text });

    await store.sync();
    await store.sync();
    expect(await store.heads()).toEqual({ '/old': text, '/other': 'other' });

    repo.push({ 'cafe\u0301': null, cafe: `${text}more\n` });
    await store.sync();
    expect([await store.heads(), await idsOf()]).toEqual([{ '/cafe': `${text}more\n`, '/other': 'other' }, ids]);
  });

  it('moves and deletes a file as ever, though one with a bad name has the same text', async () => {
    const { repo, store } = await linked({ a: 'same', 'cafe\u0301': 'same', other: 'other' });

    repo.push({ a: null, b: 'same' });
    await store.sync();
    expect(await store.heads()).toEqual({ '/b': 'same', '/other': 'other' });

    repo.push({ b: null });
    await store.sync();
    expect(await store.heads()).toEqual({ '/other': 'other' });
  });

  it('tries again when someone else pushes first, and never forces', async () => {
    const { repo, store } = await linked({ a: 'a' });
    await store.write('/ours', 'ours');
    repo.before = (isPush) => {
      if (!isPush) return;
      repo.before = undefined;
      repo.push({ theirs: 'theirs' });
    };

    expect((await store.sync()).error).toBeNull();

    expect([repo.files(), Object.keys(await store.heads())]).toEqual([
      { a: 'a', ours: 'ours', theirs: 'theirs' },
      ['/a', '/ours', '/theirs'],
    ]);
  });

  it('starts a missing branch from the default one', async () => {
    const { repo, store, settings } = await setUp();
    repo.push({ 'README.md': 'x' });
    await store.write('/a', 'a');

    await store.link({ ...settings, branch: 'review', folder: 'notes' });

    repo.git('pull', '-q', '--ff-only', repo.path, 'review');
    expect(repo.git('ls-files')).toBe('README.md\nnotes/a\n');
  });

  it('does not repeat what it had brought in before it failed, over what was done since', async () => {
    const { repo, store } = await linked({ a: 'one' });
    repo.push({ a: 'two', n: 'new' });
    const id = store.linkPath.split('/').at(-1);
    await world.sql(`ALTER TABLE memory_links ADD CONSTRAINT stuck CHECK (id <> '${id}' OR synced_change = 1)`);
    expect((await store.sync()).error.code).toBe('internal');
    await world.sql('ALTER TABLE memory_links DROP CONSTRAINT stuck');
    await store.write('/a', 'one');
    await store.admin.delete(`${store.path}/memories/${(await store.write('/n', 'new')).id}`);

    await store.sync();

    expect([await store.heads(), repo.files()]).toEqual([{ '/a': 'one' }, { a: 'one' }]);
  });

  it('loses nothing when history is rewritten without its commits', async () => {
    const { repo, store } = await linked({ a: 'old' });
    await Promise.all([store.write('/a', 'new'), store.write('/b', 'b')]);
    await store.sync();
    repo.git('commit', '-q', '--amend', '-m', 'Rewritten');
    repo.git('push', '-q', '--force', repo.path, 'main');

    await store.sync();

    expect([await store.heads(), repo.files()]).toEqual([
      { '/a': 'new', '/b': 'b' },
      { a: 'new', b: 'b' },
    ]);
  });

  it('asks an admin before it deletes most of a store, and goes on with the rest', async () => {
    const names = ['1', '2', '3', '4', '5', '6', '7'];
    const { repo, store } = await linked(Object.fromEntries(names.map((name) => [name, name])));
    repo.push({ ...Object.fromEntries(names.map((name) => [name, null])), new: 'new' });

    expect([(await store.sync()).error.code, Object.keys(await store.heads()).length]).toEqual(['mass_delete', 8]);
    const member = await world.newMember({ beside: store.admin });
    expect((await member.request('POST', `${store.linkPath}/sync`, { allow_mass_delete: true })).status).toBe(403);

    expect([(await store.sync({ allow_mass_delete: true })).error, await store.heads()]).toEqual([
      null,
      { '/new': 'new' },
    ]);
  });

  it('pushes at once when a session that wrote to its store ends, and says what is left if it cannot', async () => {
    const { repo, store } = await linked({ a: 'a' });
    const writeAndEnd = async (path: string) => {
      const agent = await Agent.start(store.admin);
      await (
        await mcpOverHttp(store.admin)
      ).call('write_memory', { path, content: 'x', shared: true, session_id: agent.id });
      await agent.close({ reason: 'process_gone' });
      return { id: agent.id, status: await store.settled() };
    };

    const first = await writeAndEnd('/b');
    expect([first.status.last_flush, repo.files().b]).toMatchObject([{ session_id: first.id, left: 0 }, 'x']);

    writeFileSync(join(repo.path, 'hooks/pre-receive'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    const second = await writeAndEnd('/c');
    expect(second.status).toMatchObject({
      error: { code: 'push_refused' },
      pending_changes: 1,
      last_flush: { session_id: second.id, left: 1 },
    });
  });

  it("is not held up by other tenants' remotes that hang, of which each may use only a few workers", async () => {
    const slow = [await setUp(), await setUp()];
    let hanging = 0;
    for (const { repo, store, settings } of slow) {
      repo.before = () => ++hanging && never();
      for (let n = 0; n < 4; n++) await store.add({ ...settings, branch: `b${n}` });
    }
    await until('they hang', () => hanging >= 6);

    await linked({ a: 'a' });

    expect(hanging).toBe(6);
    for (const { store } of slow) await store.admin.delete(store.path);
  });

  it('takes a local path only under the roots of its tenant, and runs none of its hooks', async () => {
    const { repo, store } = await setUp();
    const trace = join(host.root, 'hook-ran');
    for (const hook of ['pre-receive', 'post-update', 'reference-transaction']) {
      writeFileSync(join(repo.path, 'hooks', hook), `#!/bin/sh\ntouch '${trace}'\n`, { mode: 0o755 });
    }
    await store.write('/a', 'a');
    expect((await store.link({ kind: 'git', url: repo.path })).error.code).toBe('path_not_allowed');

    await world.admin.linkRoots(store.admin.about.tenant, [host.root]);

    expect([(await store.sync()).error, repo.files(), existsSync(trace)]).toEqual([null, { a: 'a' }, false]);
  });

  it.each([
    { url: 'ext::sh -c true' },
    { url: 'ssh://-oProxyCommand=true/a' },
    { url: 'https://user:password@git.example/a' },
    { url: 'http://git.example/a' },
    { url: 'git://git.example/a' },
    { url: 'git@git.example:a', token: undefined },
    { branch: '--upload-pack=true' },
    { branch: 'a:b' },
    { folder: '../a' },
    { folder: '/'.repeat(1025) },
    { username: `ghp_${'aB3'.repeat(12)}` },
    { token: 'the token itself' },
  ])('is not made with settings %#', async (change) => {
    const store = await LinkedStore.create(world);
    const settings = { kind: 'git', url: 'https://localhost:1/a', ...change };

    expect((await store.admin.request('POST', `${store.path}/links`, settings)).status).toBe(400);
  });

  it('backs off while it fails, with none of the words of the remote, and then keeps its cadence', async () => {
    const { repo, store, settings } = await setUp();
    await store.setSecret('token', 'canary-wrong-token');
    const waitOf = ({ next_run_at, last_run_at }) => (Date.parse(next_run_at) - Date.parse(last_run_at)) / 1000;

    const [first, second] = [await store.link({ ...settings, interval: '10m' }), await store.sync()];
    expect([first.state, first.error.code, waitOf(first), waitOf(second)]).toEqual([
      'failing',
      'credentials_refused',
      30,
      60,
    ]);
    expect(JSON.stringify(second) + world.logs.join() + (await world.dump())).not.toMatch(
      new RegExp(`canary|${btoa('x-access-token:canary')}`),
    );

    await store.setSecret('token', TOKEN);
    world.clock.advance(MINUTE);
    expect(waitOf(await store.settled())).toBe(600);
    repo.push({ a: 'a' });
    world.clock.advance(10 * MINUTE);
    expect([(await store.settled()).error, await store.heads()]).toEqual([null, { '/a': 'a' }]);
  });
});

describe('with workers that come and go', () => {
  const own = useWorld({ env, worker: false });

  it('a worker killed between its push and its commit doubles nothing and revives nothing', async () => {
    const { repo, store, settings } = await setUp(own);
    const [doomed] = [await store.write('/doomed', 'x'), await store.write('/a', 'one')];
    const first = await own.startProcess({ worker: true });
    const killed = new Promise((resolve) => (repo.after = (isPush) => isPush && resolve(first.close())));
    await store.add(settings);
    await killed;
    repo.after = undefined;
    await store.write('/a', 'two');
    await store.admin.delete(`${store.path}/memories/${doomed.id}`);
    // The next worker has no copy, and must look behind this for the push.
    repo.push({ '.later': 'x' });

    const second = await own.startServer({ worker: true });
    await store.admin.post(`${store.linkPath}/sync`);
    await own.pass(0, store.admin);
    expect([(await store.status()).state, repo.files()]).toEqual(['running', { '.later': 'x', a: 'one', doomed: 'x' }]);
    own.clock.advance(5 * MINUTE);
    await store.settled();

    expect([repo.files(), await store.heads(), await store.conflicts()]).toEqual([
      { '.later': 'x', a: 'two' },
      { '/a': 'two' },
      [],
    ]);
    await second.close();
  });

  it('a remote passes the egress guard', async () => {
    const { repo, store, settings } = await setUp(own);
    let calls = 0;
    repo.before = () => calls++;
    const guarded = await own.startServer({ worker: true, env: { CARRYOVER_PUBLIC_URL: 'https://carryover.example' } });

    expect([(await store.link(settings)).error.code, calls]).toEqual(['egress_refused', 0]);
    await guarded.close();
  });
});

describeWith('sshd', 'over SSH', (sshd) => {
  it('a deploy key is used, and the first host key is the only one', async () => {
    const folder = join(host.root, 'ssh');
    mkdirSync(folder);
    for (const name of ['deploy', 'host', 'other'])
      execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(folder, name)]);
    // As root, sshd wants this empty folder.
    if (process.getuid!() === 0) mkdirSync('/run/sshd', { recursive: true });
    let hostKey = 'host';
    const server = createServer({ pauseOnConnect: true }, (socket) => {
      const options = [
        `HostKey=${folder}/${hostKey}`,
        `AuthorizedKeysFile=${folder}/deploy.pub`,
        'StrictModes=no',
        'PasswordAuthentication=no',
      ];
      spawn(sshd, ['-i', '-f', '/dev/null', ...options.map((option) => `-o${option}`)], {
        stdio: [socket, socket, 'ignore'],
      }).on('exit', () => socket.destroy());
    });
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    const { repo, store } = await setUp();
    await store.setSecret('key', readFileSync(join(folder, 'deploy'), 'utf8').replaceAll('\n', '\r\n'));
    await store.write('/a', 'a');
    const url = `ssh://${userInfo().username}@localhost:${(server.address() as AddressInfo).port}${repo.path}`;

    expect([(await store.link({ kind: 'git', url, ssh_key: { secret: 'key' } })).error, repo.files()]).toEqual([
      null,
      { a: 'a' },
    ]);

    hostKey = 'other';
    expect((await store.sync()).error.code).toBe('host_key_changed');

    // Another host has a first key of its own.
    await store.admin.post(store.linkPath, { settings: { url: url.replace('localhost', '127.0.0.1') } });
    expect((await store.settled()).error).toBeNull();
    hostKey = 'host';
    expect((await store.sync()).error.code).toBe('host_key_changed');
    server.close();
  });
});
