import fs from 'node:fs';
import { dirname } from 'node:path';
import { afterEach, describe, expect, it } from '@jest/globals';
import { FolderSync } from '#libs/sync-engine';
import { Machine } from './support/machine.js';
import { Store } from './support/memory.js';
import { Folder, numbered, pathsOf } from './support/synced-folder.js';
import { useWorld } from './support/world.js';

const world = useWorld({ worker: false });
afterEach(async () => {
  Folder.closeAll();
  await Machine.disposeAll();
});

const NOTE = 'one\n\ntwo\n\nthree\n';

async function unsynced(files = {}, options = {}) {
  const store = await Store.create(await world.newMember(), files);
  return { store, folder: new Folder(store, options) };
}

async function synced(files = {}, options = {}) {
  const pair = await unsynced(files, options);
  await pair.folder.sync();
  return pair;
}

const memoriesOf = (store) => store.member.list(`${store.route}/memories`);
const idsOf = async (store) => Object.fromEntries((await memoriesOf(store)).map(({ path, id }) => [path, id]));
const conflictTexts = async (store) => (await store.conflicts()).map(({ content }) => content).sort();
const remove = async (store, path) =>
  store.member.request('DELETE', `${store.route}/memories/${(await idsOf(store))[path]}`);
const move = async (store, from, path) =>
  store.member.post(`${store.route}/memories/${(await idsOf(store))[from]}`, { path });

/** Takes the store back to how it was after its first `changes`, as restoring a backup would. */
function restore({ id }, changes) {
  return world.sql(`
    SET session_replication_role = replica;
    DELETE FROM memory_versions WHERE store_id = '${id}' AND change > ${changes};
    DELETE FROM memories WHERE store_id = '${id}' AND id NOT IN (SELECT memory_id FROM memory_versions);
    UPDATE memories m SET (version_id, content_sha256) =
      (SELECT id, content_sha256 FROM memory_versions WHERE memory_id = m.id ORDER BY change DESC LIMIT 1)
     WHERE store_id = '${id}';
    UPDATE memory_stores SET last_change = ${changes} WHERE id = '${id}'`);
}

describe("the official SDK's seven losses", () => {
  it('1: a file that both sides changed is merged, or its text is kept', async () => {
    const { store, folder } = await synced({ '/apart': NOTE, '/overlap': NOTE });
    for (const path of ['/apart', '/overlap']) await store.write(path, NOTE.replace('one', 'theirs'));
    folder.write({ '/apart': NOTE.replace('three', 'mine'), '/overlap': NOTE.replace('one', 'mine') });

    const { merged, conflicts } = await folder.sync();

    const expected = { '/apart': 'theirs\n\ntwo\n\nmine\n', '/overlap': NOTE.replace('one', 'theirs') };
    expect([folder.files(), await store.files()]).toEqual([expected, expected]);
    expect([merged, pathsOf(conflicts)]).toEqual([['/apart'], ['/overlap']]);
    expect(await store.conflicts()).toMatchObject([{ id: conflicts[0].id, content: NOTE.replace('one', 'mine') }]);
    expect(fs.readFileSync(folder.at(conflicts[0].copy), 'utf8')).toBe(NOTE.replace('one', 'mine'));
  });

  it("2: an edit built on an older text does not erase another's change", async () => {
    const { store, folder } = await synced({ '/a': NOTE });
    await store.write('/a', NOTE.replace('one', 'theirs'));
    folder.write({ '/a': NOTE.replace('three', 'mine') });
    // The server has merged, but the file has not been given the result.
    folder.after('write', () => folder.write({ '/a': `${NOTE.replace('three', 'mine')}\nmore\n` }));

    await folder.sync();

    expect((await store.files())['/a']).toMatch(/^theirs\n\ntwo\n\nmine\n/);
    expect([(await store.files())['/a'], ...(await conflictTexts(store))].join()).toContain('more');
  });

  it('3: a file that cannot be uploaded is reported and left alone', async () => {
    const { store, folder } = await synced({ '/grown': 'small' });
    const files = { '/grown': 'x'.repeat(102_401), '/image': '\0PNG', '/bad\u200bname': 'x', '/offline': 'edit' };
    folder.write({ ...files, '/latin1': Buffer.from('café', 'latin1') });
    folder.before('write', () => Promise.reject(new Error('Offline.')));
    await expect(folder.sync()).rejects.toThrow('Offline.');
    await store.write('/grown', 'changed');

    const report = await folder.sync();

    expect(Object.fromEntries(report.unsynced.map(({ path, reason }) => [path, reason]))).toEqual({
      '/grown': 'It is over the limit of 102400 bytes.',
      '/image': expect.stringContaining('not text'),
      '/latin1': expect.stringContaining('not text'),
      '/bad\u200bname': 'Its path must not contain control or format characters.',
    });
    expect(folder.files()).toMatchObject(files);
    expect(await store.files()).toEqual({ '/grown': 'changed', '/offline': 'edit' });
  });

  it('4: an edit made during a pull is not overwritten or removed', async () => {
    const { store, folder } = await synced({ '/first': '1', '/changed': NOTE, '/deleted': 'old' });
    await store.write('/first', '2');
    await store.write('/changed', NOTE.replace('one', 'theirs'));
    await store.write('/new', 'theirs');
    await remove(store, '/deleted');
    const edits = { '/changed': NOTE.replace('three', 'mine'), '/deleted': 'edited', '/new': 'mine' };
    folder.options.onProgress = () => {
      folder.options.onProgress = undefined;
      folder.write(edits);
    };

    await folder.sync();

    expect(folder.files()).toEqual({ '/first': '2', '/changed': 'theirs\n\ntwo\n\nmine\n', '/new': 'theirs' });
    expect(await conflictTexts(store)).toEqual(['edited', 'mine']);
  });

  it('5: every deletion arrives, also those made while no sync ran, once the cap is answered', async () => {
    const { store, folder } = await synced(numbered(30));
    folder.close();
    folder.remove(...Object.keys(numbered(20)));
    expect((await folder.sync()).unsynced).toHaveLength(20);
    expect(await memoriesOf(store)).toHaveLength(30);

    folder.options.confirm = ({ from, paths, total }) => from === 'store' && paths.length === 20 && total === 30;
    expect((await folder.sync()).deleted).toHaveLength(20);
    folder.options.confirm = () => true;
    folder.remove(...Object.keys(folder.files()));
    await folder.sync();

    expect([folder.files(), await store.files()]).toEqual([{}, {}]);
  });

  it('6: a move keeps the id, and a deleted memory does not come back', async () => {
    const { store, folder } = await synced({ '/a': 'a', '/edited': 'e', '/case': 'c', '/gone': 'g', '/old': 'o' });
    const ids = await idsOf(store);
    await remove(store, '/gone');
    folder.move({ '/a': '/deep/b', '/edited': '/renamed', '/case': '/Case' });
    folder.remove('/old');
    folder.write({ '/unrelated': 'u', '/renamed': 'e2', '/gone': 'g2' });

    await folder.sync();

    const { '/unrelated': unrelated, ...moved } = await idsOf(store);
    expect(moved).toEqual({ '/deep/b': ids['/a'], '/renamed': ids['/edited'], '/Case': ids['/case'] });
    expect(unrelated).not.toBe(ids['/old']);
    expect(await store.files()).toEqual(folder.files());
    expect(await conflictTexts(store)).toEqual(['g2']);
  });

  it('7: a change arrives with no prompting, and the file keeps its mode', async () => {
    const { store, folder } = await synced({ '/run.sh': 'old' });
    fs.chmodSync(folder.at('/run.sh'), 0o750);
    const woken = folder.engine.untilStoreChanges(AbortSignal.timeout(10_000));

    await store.write('/run.sh', 'new');
    await woken;
    await folder.sync();

    expect([folder.files(), fs.statSync(folder.at('/run.sh')).mode & 0o777]).toEqual([{ '/run.sh': 'new' }, 0o750]);
  });
});

describe('a synced folder', () => {
  it('makes one request and reads no file when idle, yet sees an edit made at once', async () => {
    const { store, folder } = await synced({ '/a': 'one', '/b': 'two' });
    folder.close();
    folder.calls.length = 0;

    await folder.sync();
    // The two are equal from the download until the first read.
    const { atimeMs, mtimeMs } = fs.statSync(folder.at('/a'));
    expect([folder.calls, atimeMs]).toEqual([['changes'], mtimeMs]);

    folder.write({ '/a': 'uno' });
    await folder.sync();
    expect(await store.files()).toEqual({ '/a': 'uno', '/b': 'two' });
  });

  it('merges in the files that it had, as a dry run foretells without touching it', async () => {
    const { store, folder } = await unsynced({ '/same': 's', '/theirs': 't', '/both': 'theirs' });
    folder.write({ '/same': 's', '/mine': 'm', '/both': 'mine' });

    const foreseen = await FolderSync.preview(folder.root, folder.server);
    expect(foreseen).toMatchObject({ downloaded: ['/theirs'], uploaded: ['/both', '/mine'], unsynced: [] });
    expect(fs.readdirSync(folder.root)).toEqual(['both', 'mine', 'same']);

    expect(pathsOf((await folder.sync()).conflicts)).toEqual(['/both']);
    expect(folder.files()).toEqual({ '/same': 's', '/mine': 'm', '/theirs': 't', '/both': 'theirs' });
    expect([await store.files(), await conflictTexts(store)]).toEqual([folder.files(), ['mine']]);
  });

  it('follows moves and deletions in the store, also where a file becomes a folder', async () => {
    const { store, folder } = await synced({ '/a': 'a', '/dir/b': 'b', '/c': 'c' });
    await move(store, '/a', '/a/inner');
    await move(store, '/dir/b', '/dir');
    await remove(store, '/c');

    expect(await folder.sync()).toMatchObject({ removed: ['/c'], unsynced: [] });
    expect(folder.files()).toEqual({ '/a/inner': 'a', '/dir': 'b' });
  });

  it('holds to a refused mass delete, though new files make it a smaller share', async () => {
    const { store, folder } = await synced({ '/a': 'a', '/b': 'b' });
    folder.remove('/a', '/b');
    await store.write('/c', 'c');
    await folder.sync();
    folder.close();

    expect(pathsOf((await folder.sync()).unsynced)).toEqual(['/a', '/b']);

    folder.write({ '/a': 'a', '/b': 'b' });
    await folder.sync();
    folder.remove('/a');
    expect((await folder.sync()).deleted).toEqual(['/a']);
  });

  it('downloads again a file that a power cut left empty, and uploads one that a person emptied', async () => {
    const { store, folder } = await synced({ '/torn.md': NOTE, '/emptied.md': NOTE });
    const seconds = fs.statSync(folder.at('/torn.md')).mtimeMs / 1000;
    folder.write({ '/torn.md': '', '/emptied.md': '' });
    fs.utimesSync(folder.at('/torn.md'), seconds, seconds);

    await folder.sync();

    expect([folder.files(), (await store.member.list(`${store.route}/memory_versions`)).length]).toEqual([
      { '/torn.md': NOTE, '/emptied.md': '' },
      3,
    ]);
  });

  it('deletes nothing when it has been wiped', async () => {
    const { store, folder } = await synced({ '/only': 'text' }, { confirm: () => true });
    fs.rmSync(folder.root, { recursive: true });
    await expect(folder.sync()).rejects.toThrow('has been removed, wiped');
    folder.close();

    await folder.sync();

    expect([folder.files(), await store.files()]).toEqual([{ '/only': 'text' }, { '/only': 'text' }]);
  });

  it('is not begun within a folder of the same store, and leaves alone one that is synced within it', async () => {
    const { store, folder } = await synced({ '/team/a': 'a' });
    const within = (server) => FolderSync.open(folder.at('/team'), server);
    expect(() => within(folder.server)).toThrow('lies within');

    const inner = within((await unsynced({ '/theirs': 't' })).folder.server);
    await inner.sync();
    inner.close();

    expect(pathsOf((await folder.sync()).unsynced)).toEqual(['/team']);
    expect(await store.files()).toEqual({ '/team/a': 'a' });
  });

  it('is refused untouched by another store, another server, and when its state is unreadable', async () => {
    const { folder } = await synced({ '/a': 'a' });
    folder.close();
    const state = folder.at('.carryover/sync.json');
    const changedAt = () => fs.statSync(dirname(state)).mtimeMs;
    const before = changedAt();

    for (const other of [{ storeId: 'memstore_other' }, { url: 'http://127.0.0.1:1' }])
      expect(() => FolderSync.open(folder.root, { ...folder.server, ...other })).toThrow('is synced with the store');
    fs.writeFileSync(state, '{"format":2}');
    expect(() => folder.engine).toThrow('A newer Carryover');
    fs.writeFileSync(state, '{"form');
    expect(() => folder.engine).toThrow('is damaged');
    expect(changedAt()).toBe(before);
  });

  it.each([
    ['log', ['/a']],
    ['off', []],
  ])('with deletions at %s, deletes nothing and still uploads', async (deletions, withheld) => {
    const { store, folder } = await synced({ '/a': 'a' }, { deletions });
    folder.remove('/a');
    folder.write({ '/b': 'b' });

    expect(await folder.sync()).toMatchObject({ withheld, unsynced: [] });
    expect(await store.files()).toEqual({ '/a': 'a', '/b': 'b' });
  });

  it("looks again at a file that an editor is saving by rename, and sends none of the editor's own", async () => {
    const { store, folder } = await synced({ '/a.md': 'old' });
    const ids = await idsOf(store);
    folder.move({ '/a.md': '/a.md~' });
    folder.write({ '/.a.md.swp': '\0', '/a.md.tmp': 'new', '/.git/HEAD': 'x' });
    // The length of the wait is read between the two looks.
    Object.defineProperty(folder.options, 'secondLookMs', { get: () => (folder.move({ '/a.md.tmp': '/a.md' }), 0) });

    expect((await folder.sync()).unsynced).toEqual([]);
    expect([await store.files(), await idsOf(store)]).toEqual([{ '/a.md': 'new' }, ids]);
  });

  it('keeps the texts that a restored database lacks, and asks before removing most files', async () => {
    const { store, folder } = await synced({ '/a': 'backed up' });
    const later = { '/a': 'later', ...numbered(7) };
    folder.write(later);
    await folder.sync();
    await restore(store, 1);

    const report = await folder.sync();

    expect(await conflictTexts(store)).toEqual(Object.values(later).sort());
    expect(pathsOf(report.unsynced)).toEqual(Object.keys(numbered(7)));
    expect(folder.files()).toEqual({ ...later, '/a': 'backed up' });
  });

  it('notices a restore that has lost only what it flushed', async () => {
    const { store, folder } = await synced({ '/a': 'backed up' });
    folder.write({ '/a': 'flushed' });
    await folder.engine.flush(10_000);
    folder.close();
    await restore(store, 1);

    await folder.sync();

    expect(await conflictTexts(store)).toEqual(['flushed']);
  });

  it('only pulls from a read-only store, and puts aside what a restore has lost', async () => {
    const { store, folder } = await synced({ '/edited': 'e', '/deleted': 'd' }, { readOnly: true });
    await store.write('/lost', 'last copy');
    await folder.sync();
    await restore(store, 2);
    folder.write({ '/edited': 'mine' });
    folder.remove('/deleted');

    expect((await folder.sync()).unsynced).toEqual([{ path: '/edited', reason: expect.stringContaining('read-only') }]);
    expect(folder.files()).toEqual({ '/edited': 'mine', '/deleted': 'd' });
    expect(Object.values(folder.files('.carryover/kept'))).toEqual(['last copy']);
    expect(folder.calls).not.toContain('write');
  });

  it.each(['changes', 'write'])('ends the same after a crash that follows a call of %s', async (call) => {
    const { store, folder } = await synced({ '/merged': NOTE, '/moved': 'm', '/pulled': 'p', '/deleted': 'd' });
    await store.write('/merged', NOTE.replace('one', 'theirs'));
    await store.write('/pulled', 'p2');
    folder.write({ '/merged': NOTE.replace('three', 'mine'), '/new': 'n' });
    folder.move({ '/moved': '/there' });
    folder.remove('/deleted');
    const state = fs.readFileSync(folder.at('.carryover/sync.json'));
    folder.after('write', () =>
      call === 'write'
        ? Promise.reject(new Error('Crash.'))
        : folder.after(call, () => Promise.reject(new Error('Crash.'))),
    );
    await expect(folder.sync()).rejects.toThrow('Crash.');
    folder.close();
    folder.write({ '/.carryover/sync.json': state, '/.carryover/drafts/file': 'half' });

    expect(await folder.sync()).toMatchObject({ conflicts: [], unsynced: [] });
    const expected = { '/merged': 'theirs\n\ntwo\n\nmine\n', '/there': 'm', '/pulled': 'p2', '/new': 'n' };
    expect([folder.files(), await store.files()]).toEqual([expected, expected]);
  });

  it('matches decomposed names with their memories', async () => {
    const [composed, decomposed] = ['/café', '/cafe\u0301'];
    const { store, folder } = await unsynced({ [`${composed}/theirs`]: 't' });
    folder.write({ [decomposed + decomposed]: 'mine' });
    await folder.sync();
    await store.write(composed + composed, 'changed');

    await folder.sync();
    expect(folder.files()).toEqual({ [decomposed + decomposed]: 'changed', [`${decomposed}/theirs`]: 't' });

    folder.write({ [`${composed}/other`]: 'o' });
    expect(await folder.sync()).toMatchObject({ deleted: [], unsynced: [{ path: composed }] });
  });

  it('leaves in the store the names that its file system cannot hold or tell apart', async () => {
    const unfit = [
      '/notes/b',
      '/readme',
      '/aux.md',
      '/what?',
      '/dot.',
      '/..\\up',
      '/GIT~1/config',
      `/${'n'.repeat(300)}`,
    ];
    const files = Object.fromEntries(['/Notes/a', '/README', ...unfit].map((path) => [path, path]));
    const { store, folder } = await synced(files, { fileSystem: { foldsCase: true, hasWindowsNames: true } });

    expect(pathsOf((await folder.sync()).unsynced)).toEqual(unfit.toSorted());
    expect([Object.keys(folder.files()).sort(), await store.files()]).toEqual([['/Notes/a', '/README'], files]);

    await remove(store, '/readme');
    await move(store, '/README', '/ReadMe');
    await remove(store, '/Notes/a');
    await folder.sync();
    expect(Object.keys(folder.files()).sort()).toEqual(['/ReadMe', '/notes/b']);
  });

  it('never follows a link, even one that replaces a folder during the sync', async () => {
    const { store, folder } = await synced({ '/first': '1', '/dir/a': 'a', '/file': 'f' });
    const outside = new Folder(store);
    outside.write({ '/a': 'a', '/private': 'secret' });
    folder.remove('/file');
    fs.symlinkSync(outside.at('private'), folder.at('file'));
    for (const path of ['/first', '/file', '/dir/a', '/dir/new', '/.git/hooks/x']) await store.write(path, 'theirs');
    folder.options.onProgress = () => {
      folder.remove('/dir');
      fs.symlinkSync(outside.root, folder.at('dir'));
    };

    expect(pathsOf((await folder.sync()).unsynced)).toEqual(expect.arrayContaining(['/dir', '/file']));
    expect(outside.files()).toEqual({ '/a': 'a', '/private': 'secret' });
    expect(Object.values(await store.files())).toEqual(Array(5).fill('theirs'));
    expect(fs.existsSync(folder.at('.git'))).toBe(false);
  });

  it('reads UTF-16, leaves it alone while unchanged, and writes it back as UTF-16', async () => {
    const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
    const { store, folder } = await unsynced();
    folder.write({ '/le': utf16('grüß\r\n'), '/be': utf16('grüß\r\n').swap16() });
    expect((await folder.sync()).downloaded).toEqual([]);
    expect(await store.files()).toEqual({ '/le': 'grüß\r\n', '/be': 'grüß\r\n' });

    for (const path of ['/le', '/be']) await store.write(path, 'neu');
    expect((await folder.sync()).uploaded).toEqual([]);
    expect(['le', 'be'].map((name) => fs.readFileSync(folder.at(name)))).toEqual([utf16('neu'), utf16('neu').swap16()]);
  });

  it('keeps the memory of a file that is moved to where it cannot be synced, and follows it from there', async () => {
    const { store, folder } = await synced({ '/team/a': 'a', '/b': 'b', '/c': 'c' });
    const ids = await idsOf(store);
    folder.move({ '/team': '/te\u200dam', '/b': '/latin1' });
    fs.appendFileSync(folder.at('/latin1'), Buffer.from('é', 'latin1'));

    for (const report of [await folder.sync(), await folder.sync()]) {
      expect([report.deleted, report.downloaded]).toEqual([[], []]);
      expect(pathsOf(report.unsynced)).toEqual(['/latin1', '/te\u200dam/a']);
    }

    folder.move({ '/te\u200dam': '/crew' });
    folder.remove('/latin1');
    await folder.sync();
    expect(await idsOf(store)).toEqual({ '/crew/a': ids['/team/a'], '/c': ids['/c'] });
  });

  it("keeps a file's mode and encoding when its memory moves, or wins a conflict with it", async () => {
    const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
    const { store, folder } = await unsynced({ '/both': 'theirs' });
    folder.write({ '/old': utf16('text'), '/both': utf16('mine') });
    for (const path of ['/old', '/both']) fs.chmodSync(folder.at(path), 0o600);
    await folder.sync();

    await move(store, '/old', '/new');
    await folder.sync();

    const stateOf = (path) => [fs.readFileSync(folder.at(path)), fs.statSync(folder.at(path)).mode & 0o777];
    expect(['/new', '/both'].map(stateOf)).toEqual([
      [utf16('text'), 0o600],
      [utf16('theirs'), 0o600],
    ]);
  });

  it("syncs a folder that has the name of Vim's probe file, and no such file", async () => {
    const { store, folder } = await unsynced({ '/theirs/4913/n': 't' });
    folder.write({ '/mine/4913/n': 'm', '/4913': '' });

    await folder.sync();

    expect(await store.files()).toEqual({ '/mine/4913/n': 'm', '/theirs/4913/n': 't' });
    expect(folder.files()['/theirs/4913/n']).toBe('t');
  });

  it('reports a rejected text, and sends it again only once it has changed', async () => {
    const { store, folder } = await synced({ '/a': 'old' });
    folder.write({ '/a': '<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n' });
    await folder.sync();

    expect((await folder.sync()).unsynced).toEqual([{ path: '/a', reason: expect.stringContaining('markers') }]);
    expect(folder.calls.filter((call) => call === 'write')).toHaveLength(1);

    folder.write({ '/a': 'resolved' });
    await folder.sync();
    expect(await store.files()).toEqual({ '/a': 'resolved' });
  });

  it('flushes only uploads, past a file that is stuck, and counts what is left', async () => {
    const { store, folder } = await synced({ '/deleted': 'd', '/theirs': 'old' });
    await store.write('/theirs', 'new');
    folder.remove('/deleted');
    folder.write({ '/a': 'a', '/stuck': 's', '/z': 'z', '/binary': '\0' });
    const { write } = folder.server;
    folder.server.write = (writes, signal) =>
      writes.some(({ path }) => path === '/stuck')
        ? new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))
        : write(writes);

    const { total, left } = await folder.engine.flush(1500);

    expect([total, pathsOf(left)]).toEqual([4, ['/binary', '/stuck']]);
    expect(await store.files()).toEqual({ '/a': 'a', '/z': 'z', '/deleted': 'd', '/theirs': 'new' });
    expect(folder.files()['/theirs']).toBe('old');
  });
});
