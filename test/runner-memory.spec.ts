import fs from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { ApiClient } from '#libs/client';
import { Store } from './support/memory.js';
import { until } from './support/until.js';
import { bash, Workshop } from './support/workshop.js';
import { DAY, HOUR, useWorld } from './support/world.js';

const world = useWorld();

const FILES = { '/a.md': 'one\ntwo\nthree\nfour\nfive\n', '/b.md': 'b\n', '/deep/c.md': 'c\n' };
const attach = ({ id }: Store, fields = {}) => ({ type: 'memory_store', memory_store_id: id, ...fields });
const write = (file_path, content = 'new\n') => ({ use: 'write', input: { file_path, content } });
/** Its result shows that the sync after the call before it is over. */
const NOTHING = bash('true');

/** A runner that syncs only at the end unless told otherwise, with a session whose store is at memory/notes. */
async function withStore(options = {}) {
  const shop = await Workshop.open(world);
  const store = await Store.create(shop.member, FILES);
  const runner = shop.startRunner({ syncIntervalMs: HOUR, ...options });
  await shop.startSession({ resources: [attach(store)] });
  return { shop, store, runner };
}

/** A client to which the server seems to give no tokens. */
class Tokenless extends ApiClient {
  override async poll(...call) {
    const work = await super.poll(...call);
    return work && { ...work, secret: null };
  }
}

describe("a session's stores on a runner", () => {
  it('are there before the first call, where file tools reach them but cannot write to a read-only one', async () => {
    const shop = await Workshop.open(world);
    const [notes, rules] = [
      await Store.create(shop.member, FILES),
      await Store.create(shop.member, { '/r.md': 'rule\n' }),
    ];
    const mounts = shop.folder('mounts');
    const runner = shop.startRunner({ mountRoots: [mounts], allowed: [shop.laptop.repository] });
    await shop.startSession({
      cwd: shop.laptop.repository,
      resources: [attach(notes), attach(rules, { access: 'read_only', mount_path: `${mounts}/rules` })],
    });

    expect(await shop.call(bash('cat memory/notes/deep/c.md; git status --short'))).toBe('c\n');
    expect(await shop.call({ use: 'read', input: { file_path: `${mounts}/rules/r.md` } })).toBe('rule\n');
    expect(await shop.call(write(`${mounts}/rules/r.md`))).toContain('read-only');
    expect(await shop.call(write(`${mounts}/beside.md`))).toContain('is outside');
    expect(await shop.call(write('memory/notes/.carryover/sync.json'))).toContain('is outside');
    await shop.call(bash(`echo bent > '${mounts}/rules/r.md'`));
    await runner.stop('clean');
    expect(await rules.files()).toEqual({ '/r.md': 'rule\n' });
    expect(fs.readdirSync(mounts)).toEqual([]);
    expect(fs.readdirSync(shop.laptop.repository)).toEqual(['.git', 'README.md']);
  });

  it('are not put where the runner does not allow, by a mount path or a link', async () => {
    const shop = await Workshop.open(world);
    const store = await Store.create(shop.member, FILES);
    const [outside, cwd] = [shop.folder('outside'), shop.folder('root/project')];
    fs.symlinkSync(outside, join(cwd, 'memory'));
    shop.startRunner();
    for (const [index, mount_path] of [`${outside}/notes`, null].entries()) {
      await shop.startSession({ cwd, resources: [attach(store, { mount_path })] });
      await shop.untilStopped(index + 1);
      expect(await shop.work()).toMatchObject([{ state: 'stopped', failure: 'memory_unavailable' }]);
    }
    expect(fs.readdirSync(outside)).toEqual([]);
  });

  it("fail the work if a folder is there that is not this session's, and leave that untouched", async () => {
    const shop = await Workshop.open(world);
    const store = await Store.create(shop.member, FILES);
    fs.writeFileSync(join(shop.folder('root/project/memory/notes'), 'mine.md'), 'mine');
    const cwd = shop.folder('root/project');
    shop.startRunner();
    await shop.startSession({ cwd, resources: [attach(store)] });
    await shop.untilStopped();
    expect(await shop.work()).toMatchObject([{ state: 'stopped', failure: 'memory_folder_taken' }]);
    expect(fs.readdirSync(cwd, { recursive: true })).toEqual(['memory', 'memory/notes', 'memory/notes/mine.md']);
    expect(await store.files()).toEqual(FILES);
  });

  it("are put neither in the place of another session's store nor inside it", async () => {
    const { shop, store } = await withStore();
    await shop.call(NOTHING);
    const theirs = join(shop.workdir, 'memory/notes');

    for (const [index, mount_path] of [theirs, `${theirs}/deep/more`].entries()) {
      await shop.startSession({ resources: [attach(store, { mount_path })] });
      await shop.untilStopped(index + 1);
      expect(await shop.work()).toMatchObject([{ failure: 'memory_folder_taken' }]);
    }
    expect(fs.readdirSync(`${theirs}/deep`)).toEqual(['c.md']);
  });

  it('fail work that has no token before any tool runs, which is no fault in a session without stores', async () => {
    const shop = await Workshop.open(world);
    shop.startRunner({ api: new Tokenless({ url: world.url, key: shop.member.key }) });
    await shop.startSession();
    expect(await shop.call(bash('echo well'))).toBe('well\n');
    await shop.endTurn();
    expect(shop.warnings).toEqual([]);

    shop.model.script.unshift(bash('touch ran'));
    await shop.startSession({ resources: [attach(await Store.create(shop.member))] });
    await shop.untilStopped();
    expect(await shop.work()).toMatchObject([{ state: 'stopped', failure: 'session_token_missing' }]);
    expect(fs.readdirSync(shop.workdir)).toEqual([]);
  });

  it('are synced after a call once the interval has passed, with guarded writes', async () => {
    const { shop, store } = await withStore({ syncIntervalMs: 0 });
    await shop.call(NOTHING);
    await store.write('/theirs.md', 'theirs\n');
    await shop.call(write('memory/notes/b.md'));
    expect(await shop.call(bash('cat memory/notes/theirs.md'))).toBe('theirs\n');
    expect(await store.files()).toMatchObject({ '/b.md': 'new\n' });
    const [session] = await shop.member.list('/v1/sessions');
    expect(await shop.member.list(`/v1/memory_writers/${session.id}/versions`)).toMatchObject([
      { path: '/b.md', author: { id: shop.member.about.id } },
    ]);
    const batches = shop.laptop.network.requests.filter(({ path }) => path.endsWith('/batch'));
    expect(batches.map(({ body }) => JSON.parse(body).writes)).toEqual([
      [expect.objectContaining({ path: '/b.md', base_version_id: expect.any(String) })],
    ]);
  });

  it('are not synced within the interval, until the turn ends', async () => {
    const { shop, store } = await withStore();
    await shop.call(write('memory/notes/b.md'));
    await shop.call(NOTHING);
    expect(await store.files()).toEqual(FILES);
    await shop.endTurn();
    await until('the edit is uploaded', async () => (await store.files())['/b.md'] === 'new\n');
  });

  it('get a final sync at a clean end, after the tools are closed, which leaves the flush nothing', async () => {
    const { shop, store, runner } = await withStore();
    const writer = 'while :; do echo $((++n)) > n.tmp; mv n.tmp memory/notes/count.md; sleep 0.01; done &';
    await shop.call(bash(`rm memory/notes/b.md; echo 0 > memory/notes/count.md; ${writer}`));
    await runner.stop('clean');
    expect(Object.keys(await store.files())).toEqual(['/a.md', '/count.md', '/deep/c.md']);
    expect((await store.versions()).filter(({ path }) => path === '/count.md')).toHaveLength(1);
    expect([...shop.notices, ...shop.warnings].join()).not.toContain('flush');
    expect(fs.existsSync(join(shop.workdir, 'memory'))).toBe(false);
  });

  it('get no final sync when the lease says stopping, but a flush of what has changed', async () => {
    const { shop, store } = await withStore({ heartbeatMs: 50 });
    await shop.call(bash('rm memory/notes/b.md; echo new > memory/notes/new.md'));
    const pulls = shop.requests(/\/changes/).length;
    const [item] = await shop.work();
    await shop.member.post(`/v1/environments/default/work/${item.id}/stop`, {});
    await shop.untilStopped();
    expect(await store.files()).toEqual({ ...FILES, '/new.md': 'new\n' });
    const { requests } = shop.laptop.network;
    const untilStop = requests.slice(
      0,
      requests.findIndex(({ path }) => path.endsWith('/stop')),
    );
    expect(untilStop.filter(({ path }) => path.includes('/changes'))).toHaveLength(pulls);
  });

  it('say what a time limit has cut off, and flush the files that are not stuck', async () => {
    const { shop, store, runner } = await withStore({ syncLimitMs: 100 });
    await shop.call(bash('cd memory/notes; echo stuck > stuck.md; echo free > free.md'));
    const fateOfStuck = () => (shop.warnings.length === 0 ? 'hang' : 503);
    shop.laptop.network.fate = ({ body }) => (body.includes('/stuck.md') ? fateOfStuck() : 'pass');
    await runner.stop('clean');

    expect(await store.files()).toEqual({ ...FILES, '/free.md': 'free\n' });
    const about = `${shop.session.id} (${(await shop.work())[0].id}): Store notes (${store.id}):`;
    expect(shop.warnings.slice(0, 2)).toEqual([
      `${about} The final sync was cut off after 0.1 s. 2 of 5 files not uploaded yet.`,
      expect.stringContaining(`${about} The flush left 1 of 2 changed files unsent.`),
    ]);
  });

  it('get a flush that ends at its own time limit', async () => {
    const { shop, runner } = await withStore({ flushLimitMs: 100 });
    await shop.call(write('memory/notes/stuck.md'));
    shop.laptop.network.fate = ({ path }) => (path.endsWith('/batch') ? 'hang' : 'pass');

    await runner.stop('now');

    expect(shop.warnings[0]).toMatch(/The flush left 1 of 1 changed file unsent\.\n.* in time\.\n {2}\/stuck\.md/);
  });

  /** A runner has stopped with an edit that the server would not take, and a file that no store can hold. */
  async function afterOutage() {
    const { shop, store, runner } = await withStore();
    await shop.call(bash('cd memory/notes; sed -i s/one/ours/ a.md; printf "\\0" > deep/binary; mkfifo pipe'));
    shop.laptop.network.fate = ({ path }) => (path.endsWith('/batch') ? 503 : 'pass');
    await runner.stop('now');
    shop.laptop.network.fate = () => 'pass';
    return {
      shop,
      store,
      names: () =>
        shop
          .spooled()
          .map((path) => basename(path))
          .sort(),
    };
  }

  it('leave no folder, but a private spool of what did not upload, which is handed in as guarded writes', async () => {
    const { shop, store, names } = await afterOutage();
    expect(fs.readdirSync(shop.workdir)).toEqual([]);
    expect(names()).toEqual(['a.md', 'binary', 'hand-in.json']);
    expect(fs.statSync(shop.spooled().find((path) => path.endsWith('.json'))!).mode & 0o777).toBe(0o600);

    await store.write('/a.md', FILES['/a.md'].replace('five', 'theirs'));
    shop.startRunner({ runnerId: 'with-no-work' });
    await until('the spool is handed in', () => names().length === 1);
    expect(names()).toEqual(['binary']);
    expect(await store.files()).toMatchObject({ '/a.md': 'ours\ntwo\nthree\nfour\ntheirs\n' });
  });

  it('keep the files in the spool, but not the token, when it is too late to hand them in', async () => {
    const { shop, store, names } = await afterOutage();
    await shop.endTurn();
    world.clock.advance(DAY + HOUR);
    shop.startRunner({ runnerId: 'with-no-work' });
    await until('the runner gives up', () => shop.warnings.some((text) => text.includes('were refused, and stay')));
    expect(names()).toEqual(['a.md', 'binary']);
    expect(await store.files()).toEqual(FILES);
  });

  it('are left out, quietly, with a negative interval', async () => {
    const { shop, runner } = await withStore({ syncIntervalMs: -1 });
    expect(await shop.call(bash('ls -A | wc -l'))).toMatch(/^ *0\n$/);
    await runner.stop('clean');
    expect([...shop.requests(/memory_stores/), ...shop.warnings]).toEqual([]);
  });

  it.each([
    ['log', [expect.stringMatching(/kept in the store:\n {2}\/b.md$/)]],
    ['off', []],
  ])('get uploads but no deletions when those are set to %s', async (deletions, warnings) => {
    const { shop, store, runner } = await withStore({ deletions });
    await shop.call(bash('rm memory/notes/b.md; echo new > memory/notes/new.md'));
    await runner.stop('clean');
    expect(await store.files()).toEqual({ ...FILES, '/new.md': 'new\n' });
    expect(shop.warnings).toEqual(warnings);
  });

  it('get a deletion only after the wait for a second look', async () => {
    const { shop, store } = await withStore({ syncIntervalMs: 0 });
    await shop.call(bash('rm memory/notes/b.md'));
    await shop.call(NOTHING);
    const deleted = (await store.versions()).find(({ operation }) => operation === 'deleted');
    const result = await shop.session.event('user.tool_result');
    expect(deleted.path).toBe('/b.md');
    expect(Date.parse(deleted.created_at) - Date.parse(result.processed_at)).toBeGreaterThan(900);
  });

  it('lose no memory when their folder vanishes, and are downloaded again', async () => {
    const { shop, store } = await withStore({ syncIntervalMs: 0 });
    await shop.call(bash('rm -rf memory; mkdir -p memory/notes; echo new > memory/notes/new.md'));
    expect(await shop.call(bash('cat memory/notes/b.md'))).toBe('b\n');
    expect(await store.files()).toEqual({ ...FILES, '/new.md': 'new\n' });
  });

  it('merge changes on both sides, and keep both texts where they overlap', async () => {
    const { shop, store, runner } = await withStore();
    await shop.call(bash('cd memory/notes; sed -i s/one/ours/ a.md; echo ours > b.md'));
    await store.write('/a.md', FILES['/a.md'].replace('five', 'theirs'));
    await store.write('/b.md', 'theirs\n');
    await runner.stop('clean');
    expect(await store.files()).toMatchObject({ '/a.md': 'ours\ntwo\nthree\nfour\ntheirs\n', '/b.md': 'theirs\n' });
    const conflicts = await store.conflicts();
    expect(conflicts).toMatchObject([{ path: '/b.md', content: 'ours\n' }]);
    expect(shop.warnings).toEqual([expect.stringContaining(`carryover memory compare ${conflicts[0].id}`)]);
  });
});
