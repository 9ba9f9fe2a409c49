import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { findStale } from './staleness.js';

const folder = realpathSync(mkdtempSync(join(tmpdir(), 'staleness-')));
const root = join(folder, 'shop');
const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: '1' };
const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd,
    env,
    stdio: 'pipe',
  })
    .toString()
    .trim();

const ODD = ['--output=x', ':(glob)*', '*.ts', 'a "b" é.ts'];
const UNKNOWN = 'f'.repeat(40);
let first: string;

function write(text: string, ...paths: string[]) {
  for (const path of paths) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), `${path} ${text}`);
  }
}

beforeAll(() => {
  write(
    'one',
    'same.ts',
    'src/changed.ts',
    'src/same.ts',
    'lib/a.ts',
    'lib2/a.ts',
    'old.ts',
    'staged.ts',
    'lost.ts',
    ...ODD,
  );
  writeFileSync(join(root, '.gitignore'), '.env\n');
  git(root, 'init', '--initial-branch=main');
  git(root, 'add', '.');
  git(root, 'commit', '-m', 'One');
  first = git(root, 'rev-parse', 'HEAD');
  write('two', 'src/changed.ts', ODD[3]);
  git(root, 'mv', 'old.ts', 'new.ts');
  git(root, 'commit', '-am', 'Two');
  write('three', 'staged.ts', 'lib2/a.ts', 'untracked/a.ts', '.env');
  git(root, 'add', 'staged.ts');
  rmSync(join(root, 'lost.ts'));
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

async function check(files: string[], more = {}, top = root, withinMs = 30_000) {
  const anchor = { memory_id: 'mem_1', files, commit: first, of_this_project: true, ...more };
  return (await findStale({ cwd: top, git: { root: top } }, [anchor], withinMs)).get('mem_1');
}

it('tells changed files and folders from missing ones, committed or not', async () => {
  const changed = ['src', 'src/changed.ts', 'staged.ts', 'lib2', 'untracked/a.ts'];
  const missing = ['old.ts', 'lost.ts'];
  const same = ['same.ts', 'src/same.ts', 'lib', '.env'];

  expect(await check([...same, ...changed, ...missing])).toEqual({ changed, missing, lacks_commit: false });
  expect(await check(same, { commit: first.slice(0, 7) })).toBeUndefined();
});

it('sees only what is missing without a commit to compare with', async () => {
  const files = ['src/changed.ts', 'staged.ts', 'old.ts'];

  expect(await check(files, { commit: null })).toEqual({ changed: [], missing: ['old.ts'], lacks_commit: false });
  expect(await check(files, { commit: UNKNOWN })).toEqual({ changed: [], missing: ['old.ts'], lacks_commit: true });
});

it("judges another store's memory only if its commit shows that it is about this repository", async () => {
  const shared = { of_this_project: false };

  expect(await check(['old.ts'], shared)).toMatchObject({ missing: ['old.ts'] });
  expect(await check(['old.ts'], { ...shared, commit: UNKNOWN })).toBeUndefined();
  expect(await check(['old.ts'], { ...shared, commit: null })).toBeUndefined();
  expect(await check(['never.ts'], shared)).toBeUndefined();
});

it('takes paths and commits as text', async () => {
  expect(await check([...ODD, '../outside', '/etc', ':!same.ts', 'same.ts/x'])).toEqual({
    changed: [ODD[3]],
    missing: [':!same.ts', 'same.ts/x'],
    lacks_commit: false,
  });
  for (const commit of ['HEAD~1', '--format=x']) expect(await check(['src'], { commit })).toBeUndefined();
  expect(existsSync(join(root, 'x'))).toBe(false);
});

it('fetches nothing into a partial clone, and misses no file of a sparse one', async () => {
  const clone = join(folder, 'partial');
  git(root, 'config', 'uploadpack.allowFilter', 'true');
  git(folder, 'clone', '--filter=blob:none', '--sparse', `file://${root}`, clone);
  const before = git(clone, 'count-objects', '-v');

  expect(await check(['src/same.ts', 'src/changed.ts'], {}, clone)).toMatchObject({
    changed: ['src/changed.ts'],
    missing: [],
  });
  const later = git(root, 'commit-tree', '-p', 'HEAD', '-m', 'Three', 'HEAD^{tree}');
  git(root, 'branch', 'later', later);
  expect(await check(['same.ts'], { commit: later }, clone)).toMatchObject({ lacks_commit: true });
  expect(git(clone, 'count-objects', '-v')).toBe(before);
});

it('gives up on a git that does not answer, and calls nothing stale', async () => {
  const stuck = join(folder, 'stuck');
  git(folder, 'clone', root, stuck);
  rmSync(join(stuck, '.git/index'));
  execFileSync('mkfifo', [join(stuck, '.git/index')]);

  expect(await check(['old.ts'], {}, stuck, 100)).toBeUndefined();
});
