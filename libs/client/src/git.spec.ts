import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { readGitState } from './git-state.js';
import { locate } from './git.js';

let folder: string;
let root: string;

function git(...args: string[]) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull };
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  return execFileSync('git', [...identity, ...args], { cwd: root, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}
const commit = (subject: string) => git('commit', '--allow-empty', '-m', subject);

beforeEach(() => {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'carryover git-')));
  root = join(folder, 'shop');
  mkdirSync(join(root, 'api'), { recursive: true });
  git('init', '--initial-branch=fix/v1.2');
});
afterEach(() => rmSync(folder, { recursive: true }));

describe('a folder', () => {
  it('has no checkout outside a repository, or when it does not exist', async () => {
    expect([await locate(folder), await locate('C:\\dev\\shop')]).toEqual([{ cwd: folder }, { cwd: 'C:\\dev\\shop' }]);
    expect(await readGitState(folder)).toBeUndefined();
  });

  it('has a branch before the first commit', async () => {
    expect((await locate(root)).git).toEqual({ remote: null, root, main_root: null, branch: 'fix/v1.2', commit: null });
    expect(await readGitState(root)).toMatchObject({ branch: 'fix/v1.2', commit: null, unpushed: [] });
  });

  it("is found through a link, with origin's address but not its credentials", async () => {
    git('remote', 'add', 'fork', 'https://git.example/me/shop');
    git('remote', 'add', 'origin', 'https://dev:p@ss@git.example/acme/shop');
    symlinkSync(root, join(folder, 'link'));
    expect(await locate(join(folder, 'link/api'))).toMatchObject({
      cwd: join(root, 'api'),
      git: { root, main_root: null, remote: 'https://git.example/acme/shop' },
    });
  });

  it('names the main checkout from a worktree, and no branch on a detached HEAD', async () => {
    commit('Start');
    const worktree = join(folder, 'fix-12');
    git('worktree', 'add', '--detach', worktree);
    const head = git('rev-parse', 'HEAD');
    expect((await locate(worktree)).git).toMatchObject({ root: worktree, main_root: root, branch: null, commit: head });
    expect(await readGitState(worktree)).toMatchObject({ branch: null, commit: head, subject: 'Start' });
  });

  it('is known by its files when git refuses it', async () => {
    git('remote', 'add', 'fork', 'https://git.example/me/shop');
    git('remote', 'add', 'origin', 'https://dev:pass@git.example/acme/shop');
    commit('Start');
    git('worktree', 'add', '-b', 'other', join(folder, 'other'));
    const places = () => Promise.all([join(root, 'api'), join(folder, 'other')].map(locate));
    const byGit = JSON.stringify(await places());

    git('config', 'core.repositoryformatversion', '99');

    expect(await places()).toEqual(JSON.parse(byGit, (key, value) => (key === 'commit' ? null : value)));
  });

  it('lists what is unpushed and uncommitted from the top, and counts what is over the limit', async () => {
    commit('Pushed');
    git('remote', 'add', 'origin', 'https://git.example/acme/shop');
    git('update-ref', 'refs/remotes/origin/main', 'HEAD');
    git('branch', '--set-upstream-to=origin/main');
    commit('Not pushed');
    for (let number = 100; number < 305; number += 1) writeFileSync(join(root, `${number}.txt`), '');

    const state = await readGitState(join(root, 'api'));
    expect(state).toMatchObject({ branch: 'fix/v1.2', upstream: 'origin/main', uncommitted_count: 205 });
    expect(state?.unpushed).toEqual([git('log', '-1', '--oneline')]);
    expect([state?.uncommitted[0], state?.uncommitted.length]).toEqual(['?? 100.txt', 200]);
  });
});
