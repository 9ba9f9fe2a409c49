import { execFile, execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it } from '@jest/globals';
import { Machine } from './support/machine.js';
import { Store } from './support/memory.js';
import { useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });
afterEach(() => Machine.disposeAll());

/** A machine that is signed in, and whose folder is a clone of `remote`. */
function machineOf(member: Member, remote?: string) {
  const machine = new Machine({ CARRYOVER_URL: member.url, CARRYOVER_API_KEY: member.key });
  const options = { cwd: machine.folder, env: machine.env };
  if (remote) {
    execFileSync('git', ['init', '--quiet', '--initial-branch=main'], options);
    execFileSync('git', ['remote', 'add', 'origin', remote], options);
  }
  const pipe = (input: string | Buffer, ...args: string[]) =>
    new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
      const [program, script] = machine.command;
      execFile(program, [script, ...args], options, (error, stdout, stderr) =>
        resolve({ code: error?.code ?? 0, stdout, stderr }),
      )
        .stdin!.on('error', () => undefined)
        .end(input);
    });
  return Object.assign(machine, { pipe });
}

async function projectStore(member: Member, remote: string) {
  return new Store(member, (await member.post('/v1/projects', { cwd: '/work', git: { remote } })).memory_store_id);
}

describe('carryover memory', () => {
  it("takes a memory from one clone to a colleague's, through its whole life", async () => {
    const member = await world.newMember();
    const mine = machineOf(member, 'git@git.example:acme/shop.git');
    const theirs = machineOf(await world.newMember({ beside: member }), 'https://git.example/acme/shop');

    const created = await mine.pipe('# Tools\nUse npm.', 'memory', 'write', 'dev/tools.md');
    expect(created.stdout).toMatch(/^Created \/dev\/tools.md in the project shop/);
    await theirs.pipe('No, pnpm.\n', 'memory', 'write', '/dev/tools.md', '--append');
    expect((await theirs.run('memory', 'read', 'dev/tools.md')).stdout).toBe('# Tools\nUse npm.\nNo, pnpm.\n');
    expect((await mine.run('memory', 'list', 'dev')).stdout).toMatch(
      /\/dev\/tools.md +semantic +27 B +just now +Tools/,
    );

    expect((await mine.run('memory', 'delete', 'dev/tools.md')).code).toBe(0);
    const { data: versions } = await theirs.json('memory', 'history', 'dev/tools.md');
    expect(versions.map(({ operation }) => operation)).toEqual(['deleted', 'modified', 'created']);
    expect((await mine.run('memory', 'read', versions[2].id)).stdout).toBe('# Tools\nUse npm.\n');
    const history = await mine.run('memory', 'history', versions[0].memory_id, '--limit', '1');
    expect(history.stdout.trim().split('\n').slice(1)).toEqual([expect.stringContaining(member.about.email)]);
    expect(await mine.run('memory', 'read', 'dev/tools.md')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('no memory at /dev/tools.md'),
    });
  });

  it('reaches other stores by --project, --shared and --store, and creates no project by reading', async () => {
    const member = await world.newMember();
    const machine = machineOf(member);
    const { id } = await (await projectStore(member, 'https://git.example/acme/shop')).write('/a', 'in acme');
    await projectStore(member, 'https://git.example/other/shop');
    const custom = await Store.create(member, { '/a': 'in custom' });
    await machine.pipe('for all', 'memory', 'write', 'a', '--shared');

    const read = (...scope: string[]) => machine.run('memory', 'read', 'a', ...scope);
    expect((await read('--project', 'git.example/acme/shop')).stdout).toBe('in acme\n');
    for (const named of [custom.id, (await custom.member.get(`/v1/memory_stores/${custom.id}`)).name])
      expect((await read('--store', named)).stdout).toBe('in custom\n');
    expect((await read('--shared')).stdout).toBe('for all\n');
    expect((await machine.run('memory', 'read', id)).stdout).toBe('in acme\n');
    expect(await read('--project', 'shop')).toMatchObject({ code: 1, stderr: expect.stringContaining('Several') });
    expect((await read('--shared', '--store', custom.id)).code).toBe(2);
    expect(await machine.json('memory', 'list')).toEqual({ data: [] });
    expect((await machine.run('memory', 'stores')).stdout.match(/memstore_\w+ +project/g)).toHaveLength(2);
  });

  it('creates a store that other commands can name, and no second one of that name', async () => {
    const machine = machineOf(await world.newMember());

    const store = await machine.json('memory', 'create-store', 'runbooks', '--description', 'How we operate');
    const again = await machine.run('memory', 'create-store', 'runbooks');
    await machine.pipe('Run it.', 'memory', 'write', 'deploy.md', '--store', 'runbooks');

    expect(store).toMatchObject({ kind: 'custom', name: 'runbooks', description: 'How we operate' });
    expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining(`already: ${store.id}`) });
    expect((await machine.run('memory', 'read', 'deploy.md', '--store', store.id)).stdout).toBe('Run it.\n');
  });

  it('fails on a stale --if-match, and shows the text that was kept', async () => {
    const member = await world.newMember();
    const store = await Store.create(member);
    const machine = machineOf(member);
    const stale = await store.write('/a', 'one');
    await store.write('/a', 'two');

    const refused = await machine.pipe(
      'mine',
      'memory',
      'write',
      'a',
      '--store',
      store.id,
      '--if-match',
      stale.content_sha256,
    );

    expect(refused).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/kept as conflict memconf_.*memory compare memconf_/),
    });
    const { stdout } = await machine.run('memory', 'conflicts', '--full', '--store', store.id);
    expect(stdout).toMatch(/^\/a +memconf_\w+\n.*had changed\.\n {4}mine\n$/);
  });

  it('keeps the bytes of a UTF-8 file, reads other encodings, and prints no control codes', async () => {
    const member = await world.newMember();
    const store = await Store.create(member);
    const machine = machineOf(member);
    const scope = ['--store', store.id];
    const text = '---\r\ntitle: Café €\r\n---\r\n\x1b]0;owned\x07';
    writeFileSync(join(machine.folder, 'in.md'), `\ufeff${text}`);

    await machine.run('memory', 'write', 'utf8', 'in.md', ...scope);
    await machine.pipe(Buffer.from(`\ufeff${text}`, 'utf16le'), 'memory', 'write', 'utf16', ...scope);
    await machine.pipe(Buffer.from([0xe9, 0x80]), 'memory', 'write', 'ansi', '--encoding', 'windows-1252', ...scope);

    expect(await store.files()).toEqual({ '/utf8': `\ufeff${text}`, '/utf16': text, '/ansi': 'é€' });
    await machine.run('memory', 'read', 'utf8', '--output', 'out.md', ...scope);
    expect(readFileSync(join(machine.folder, 'out.md'), 'utf8')).toBe(`\ufeff${text}`);
    const { stdout } = await machine.run('memory', 'read', 'utf8', ...scope);
    expect(stdout).toBe('---\ntitle: Café €\n---\n\\u001b]0;owned\\u0007\n');
  });

  it.each([
    ['--allow-empty', ''],
    ['--encoding', Buffer.from([0xe9, 0x20])],
    ['--encoding utf-16le', Buffer.from('No mark', 'utf16le')],
    ['limit of 102400 bytes', 'x'.repeat(2_000_000)],
    ['line 2', `first\nghp_${'a1B2c3'.repeat(6)}`],
  ])('saves nothing of bad input, and says "%s"', async (cause, input) => {
    const store = await Store.create(await world.newMember());

    const result = await machineOf(store.member).pipe(input, 'memory', 'write', 'a', '--store', store.id);

    expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(cause) });
    expect(await store.files()).toEqual({});
  });

  it('says how to give the text, when it was given in place of a file', async () => {
    const { code, stderr } = await machineOf(await world.newMember()).run('memory', 'write', 'a', 'Use pnpm');

    expect([code, stderr]).toEqual([1, expect.stringMatching(/no file "Use pnpm".*pipe it in/)]);
  });
});

describe('carryover search', () => {
  it("covers this folder's project and the shared store, or all stores", async () => {
    const member = await world.newMember();
    const [workspace] = await member.list('/v1/workspaces');
    await new Store(member, workspace.memory_store_id).write('/shared', 'an otter');
    await (await projectStore(member, 'https://git.example/acme/shop')).write('/shop', 'the otter bit db-01');
    await (await projectStore(member, 'https://git.example/acme/blog')).write('/blog', 'an otter');
    const inShop = machineOf(member, 'https://git.example/acme/shop');
    const found = async (machine: Machine, ...scope: string[]) =>
      (await machine.json('search', 'otters', ...scope)).data.map(({ path }) => path).toSorted();

    expect(await found(inShop)).toEqual(['/shared', '/shop']);
    expect(await found(inShop, '--shared')).toEqual(['/shared']);
    expect(await found(inShop, '--all')).toEqual(['/blog', '/shared', '/shop']);
    expect(await found(machineOf(member))).toEqual(['/blog', '/shared', '/shop']);
    expect((await inShop.run('search', 'bit', 'db-01')).stdout).toMatch(
      /^\/shop +\(shop, just now, mem_\w+\)\n {2}the otter bit db-01\n$/,
    );
  });
});

describe('a conflict on the command line', () => {
  /** Of two edits to the first line, the second has been refused. */
  async function overlap() {
    const member = await world.newMember();
    const store = await Store.create(member);
    const base = (await store.write('/a', '1\n2\n3\n')).memory_version_id;
    await store.write('/a', 'ours\n2\n3\n');
    const late = { path: '/a', content: 'theirs\u001b[2J\n2\n3\n', base_version_id: base };
    await member.request('POST', `${store.route}/write`, late);
    const machine = machineOf(member);
    machine.env.TMPDIR = machine.folder;
    const id = (await store.conflicts())[0].id.slice(8, 16);
    return { store, machine, base, id, resolve: (...args) => machine.pipe('', 'memory', 'resolve', id, ...args) };
  }

  it('is compared, and resolved only while the memory is as it was compared', async () => {
    const { store, machine, base, id, resolve } = await overlap();
    const { stdout } = await machine.run('memory', 'compare', id);
    expect(stdout).toMatch(/overlap[^]*<<<<<<< current\n +ours\n +=======\n +theirs\\u001b/);

    const merged = await machine.pipe('1\n2\nthree\n', 'memory', 'write', 'a', '--base', base, '--store', store.id);
    expect([merged.stdout, await store.files()]).toEqual([
      expect.stringMatching(/^Merged/),
      { '/a': 'ours\n2\nthree\n' },
    ]);
    const refusals = await Promise.all([
      resolve('--use-conflict', '--if-match', /--if-match (\w+)/.exec(stdout)![1]),
      resolve('--merge'),
      resolve('--merge', '--keep-current'),
    ]);
    expect(refusals).toMatchObject([
      { code: 1, stderr: expect.stringMatching(/has changed.*memory compare/) },
      { code: 1, stderr: expect.stringContaining('overlap. Use --edit') },
      { code: 2, stderr: expect.stringContaining('exactly one') },
    ]);

    await resolve('--use-conflict', '--path', 'b');
    expect(await store.files()).toEqual({ '/a': 'ours\n2\nthree\n', '/b': 'theirs\u001b[2J\n2\n3\n' });
  });

  it('is thrown away, merged from standard input, or merged in an editor', async () => {
    const [kept, piped, edited] = await Promise.all([overlap(), overlap(), overlap()]);
    edited.machine.env.EDITOR = 'echo edited >';

    await Promise.all([
      kept.resolve('--keep-current'),
      piped.machine.pipe('piped\n', 'memory', 'resolve', piped.id, '--merge'),
      edited.resolve('--edit'),
    ]);

    const ends = [kept, piped, edited].map(async ({ store }) => [(await store.files())['/a'], await store.conflicts()]);
    expect(await Promise.all(ends)).toEqual(['ours\n2\n3\n', 'piped\n', 'edited\n'].map((text) => [text, []]));
  });

  it('keeps an edit that is refused because the memory changed in the meantime', async () => {
    const { store, machine, resolve } = await overlap();
    const carryover = machine.command.map((word) => `'${word}'`).join(' ');
    machine.env.VISUAL = `echo meanwhile | ${carryover} memory write a --store ${store.id}; echo mine >`;

    const { code, stderr } = await resolve('--edit');
    expect([code, await store.files()]).toEqual([1, { '/a': 'meanwhile\n' }]);

    await resolve('--merge', '--file', /kept in (.+)/.exec(stderr)![1]);
    expect(await store.files()).toEqual({ '/a': 'mine\n' });
  });
});
