import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { afterEach, describe, expect, it } from '@jest/globals';
import { Machine } from './support/machine.js';
import { Store } from './support/memory.js';
import { Folder } from './support/synced-folder.js';
import { describeOnTerminal, KEYS, Terminal } from './support/terminal.js';
import { until } from './support/until.js';
import { useWorld } from './support/world.js';

const world = useWorld({ worker: false });
afterEach(async () => {
  Folder.closeAll();
  await Machine.disposeAll();
});

describe('carryover sync', () => {
  it('foretells, then syncs a store by its name, and says what is left and what to do about it', async () => {
    const store = await Store.create(await world.newMember(), { '/theirs.md': 't', '/both.md': 'theirs' });
    const folder = new Folder(store);
    const { machine, root } = folder;
    const foreseen = await machine.json('sync', store.id, root, '--dry-run');
    expect([foreseen.downloaded, existsSync(root)]).toEqual([['/theirs.md', '/both.md'], false]);
    folder.write({ '/both.md': 'mine', '/image.png': '\0' });

    const { code, stdout, stderr } = await machine.run('sync', 'notes', root);

    expect([code, stderr]).toEqual([1, 'carryover: 1 file not synced, and 1 conflict to resolve.\n']);
    expect(stdout).toContain(`/both.md  ${(await store.conflicts())[0].id}`);
    expect(stdout).toMatch(/carryover memory resolve.*\nNot synced: It is not text.*\n {2}\/image.png/);
    const git = (...args) => execFileSync('git', args, { cwd: root, env: machine.env, encoding: 'utf8' });
    git('init', '--quiet', '--initial-branch=main');
    expect(git('status', '--porcelain')).toBe('?? both.md\n?? image.png\n?? theirs.md\n');
  });

  it('holds back a file that brings a secret, unless told, and then takes other edits of it', async () => {
    const store = await Store.create(await world.newMember());
    const folder = new Folder(store);
    const sync = (...flags: string[]) => folder.machine.run('sync', store.id, folder.root, ...flags);
    const env = 'PORT=80\nPAY_TOKEN=made-up-value-123\n';
    folder.write({ '/.env': env, '/note.md': 'Fine.' });

    const refused = await sync();
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('--allow-secrets') });
    expect(refused.stdout).toMatch(/holds a secret: line 2.*\n {2}\/\.env/);
    expect(await store.files()).toEqual({ '/note.md': 'Fine.' });

    expect((await sync('--allow-secrets')).code).toBe(0);
    folder.write({ '/.env': `# Test values\n${env}` });
    expect((await sync()).code).toBe(0);
    folder.write({ '/.env': `${env}MAIL_TOKEN=made-up-value-456\n` });
    expect((await sync()).stdout).toContain('holds a secret: line 3 (');
    expect((await store.files())['/.env']).toBe(`# Test values\n${env}`);
  });

  it('watches both sides through a restart of the server, and keeps other syncs out until it is killed', async () => {
    const server = await world.startServer();
    const direct = await Store.create(await world.newMember(), { '/dir/a': 'a' });
    const folder = new Folder(new Store(direct.member.via(server), direct.id));
    const watcher = folder.machine.start('sync', direct.id, folder.root, '--watch');
    await watcher.untilPrinted(/Downloaded: 1 file/);
    expect(() => folder.engine).toThrow(`is running (process ${watcher.child.pid})`);

    for (const text of ['b', 'b2']) {
      folder.write({ '/dir/new/b': text });
      await until('the edit arrives', async () => (await direct.files())['/dir/new/b'] === text, 10_000);
    }
    await server.close();
    await watcher.untilPrinted(/Trying again/);
    await world.startServer({ env: { CARRYOVER_PORT: new URL(server.url).port } });
    await watcher.untilPrinted(/The server is back/);
    await direct.write('/c', 'c');
    await until('the change arrives', () => existsSync(folder.at('c')), 10_000);

    await watcher.stop('SIGKILL');
    expect(await folder.sync()).toMatchObject({ uploaded: [], downloaded: [], unsynced: [] });
  });

  it('flushes on a signal', async () => {
    const store = await Store.create(await world.newMember());
    const folder = new Folder(store);
    const watcher = folder.machine.start('sync', store.id, folder.root, '--watch', '--json');
    await watcher.untilPrinted(/"downloaded":\[\]/);
    // Paused, it learns of the edit and the signal together.
    watcher.child.kill('SIGSTOP');
    folder.write({ '/last': 'words' });
    watcher.child.kill('SIGTERM');

    const { code, stdout } = await watcher.stop('SIGCONT');

    expect([code, await store.files()]).toEqual([0, { '/last': 'words' }]);
    expect(JSON.parse(stdout.trim().split('\n').at(-1))).toEqual({ total: 1, left: [], conflicts: [] });
  });
});

describeOnTerminal('carryover sync, at a terminal', () => {
  it('asks before it deletes many files, and takes the end of the input for a no to every question', async () => {
    const notes = (name: string) => Array.from({ length: 51 }, (_, index) => `/${name}-${index}.md`);
    const store = await Store.create(await world.newMember());
    const folder = new Folder(store);
    folder.write(Object.fromEntries([...notes('ours'), ...notes('theirs')].map((path) => [path, path])));
    await folder.sync();
    folder.close();
    folder.remove(...notes('ours'));
    const other = new Folder(store, { confirm: () => true });
    await other.sync();
    other.remove(...notes('theirs'));
    await other.sync();
    async function answer(keys: string) {
      const terminal = new Terminal(folder.machine, ['sync', store.id, folder.root]);
      await terminal.see(/Go ahead\? \[y\/N\]/);
      terminal.press(keys);
      return terminal.ended;
    }

    expect(await answer(KEYS.ctrlD)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('102 files not synced'),
    });
    expect(await answer(KEYS.ctrlC)).toMatchObject({ code: 130 });
    expect([Object.keys(await store.files()).length, Object.keys(folder.files()).length]).toEqual([51, 51]);
  });
});
