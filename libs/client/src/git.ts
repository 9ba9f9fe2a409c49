import { realpathSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { Location } from '#libs/contract';
import { readCheckout } from './git-files.js';

const TIMEOUT_MS = 5000;

/** These would point git at another repository than the folder's. */
const REDIRECTS = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;

/** Git's output, or undefined if it fails. It takes no lock, so the user's own git commands never find one. */
export function git(
  cwd: string,
  args: string[],
  extraEnv: Record<string, string> = {},
  signal?: AbortSignal,
): Promise<string | undefined> {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => !REDIRECTS.test(name)));
  const env = { ...inherited, GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1', ...extraEnv };
  const options = { cwd, env, signal, timeout: TIMEOUT_MS, maxBuffer: 64 * 1024 * 1024, windowsHide: true };
  return new Promise((done) => {
    try {
      process
        .getBuiltinModule('node:child_process')
        .execFile('git', ['-c', 'core.fsmonitor=false', ...args], options, (error, stdout) =>
          done(error ? undefined : stdout.replace(/\n$/, '')),
        );
    } catch {
      done(undefined); // `cwd` is no folder.
    }
  });
}

export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

/** `origin` if there is one, else the first. A URL loses its credentials before it leaves the machine. */
function chooseRemote(config = ''): string | null {
  const remotes = [...config.matchAll(/^remote\.(.+)\.url (.+)$/gm)];
  const url = (remotes.find(([, name]) => name === 'origin') ?? remotes[0])?.[2];
  return url?.replace(/(?<=:\/\/)[^/]*@/, '') ?? null;
}

/** Where `folder` is, as the server needs it to find the project. Outside a repository there is no `git`. */
export async function locate(folder: string): Promise<Location> {
  // Git reports real paths, and the server takes the path inside the project from the two.
  const cwd = realPath(folder);
  const [paths, branch, remotes] = await Promise.all([
    git(cwd, ['rev-parse', '--show-toplevel', '--git-common-dir', '--revs-only', 'HEAD']),
    git(cwd, ['symbolic-ref', '--quiet', 'HEAD']),
    git(cwd, ['config', '--get-regexp', String.raw`^remote\..*\.url$`]),
  ]);
  const [top, common = '', commit] = paths?.split('\n') ?? [];
  // Taken for a plain folder, a repository that git refuses would slip past the capture rules.
  const checkout = top ? { root: top, commonDir: common, branch, remotes } : readCheckout(cwd);
  if (!checkout) return { cwd };
  const { root, commonDir } = checkout;
  const gitDir = resolve(cwd, commonDir);
  const mainRoot = basename(gitDir) === '.git' ? dirname(gitDir) : root;
  return {
    cwd,
    git: {
      remote: chooseRemote(checkout.remotes),
      root,
      main_root: mainRoot === resolve(root) ? null : mainRoot,
      branch: checkout.branch?.replace(/^refs\/heads\//, '') ?? null,
      commit: commit ?? null,
    },
  };
}
