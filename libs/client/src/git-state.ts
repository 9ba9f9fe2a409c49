import { type GitState, LIMITS } from '#libs/contract';
import { git } from './git.js';

const linesOf = (text: string | undefined): string[] => (text ? text.split('\n') : []);

/** `git status` runs a changed file through its filter, which a repository's own configuration could make any program. */
export async function withoutOwnFilters(cwd: string, signal?: AbortSignal): Promise<Record<string, string>> {
  const listed = await git(
    cwd,
    ['config', '--show-scope', '--name-only', '--get-regexp', String.raw`^filter\.`],
    {},
    signal,
  );
  const keys = linesOf(listed).flatMap((line) => {
    const filter = /^(?:local|worktree)\t(filter\..+)\.[a-z]+$/.exec(line)?.[1];
    return filter ? [`${filter}.clean`, `${filter}.process`, `${filter}.required`] : [];
  });
  const first = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const env: Record<string, string> = { GIT_CONFIG_COUNT: String(first + keys.length) };
  keys.forEach((key, index) => {
    env[`GIT_CONFIG_KEY_${first + index}`] = key;
    env[`GIT_CONFIG_VALUE_${first + index}`] = '';
  });
  return env;
}

async function status(cwd: string): Promise<string[]> {
  const args = ['-c', 'core.quotePath=false', 'status', '--porcelain=v1', '--branch', '--ignore-submodules=dirty'];
  return linesOf(await git(cwd, args, await withoutOwnFilters(cwd)));
}

const log = (cwd: string, ...args: string[]): Promise<string | undefined> =>
  git(cwd, ['log', '--no-show-signature', '--no-color', ...args, '--']);

async function unpushedCommits(cwd: string): Promise<Pick<GitState, 'unpushed' | 'unpushed_count'>> {
  // With no remote there is nowhere to push, and the whole history would be listed.
  if (!(await git(cwd, ['remote']))) return { unpushed: [] };
  const range = ['HEAD', '--not', '--remotes'];
  const unpushed = linesOf(await log(cwd, '--format=%h %s', `--max-count=${LIMITS.gitListItems}`, ...range));
  if (unpushed.length < LIMITS.gitListItems) return { unpushed };
  return { unpushed, unpushed_count: Number(await git(cwd, ['rev-list', '--count', ...range, '--'])) || undefined };
}

/** Undefined outside a repository. */
export async function readGitState(cwd: string): Promise<GitState | undefined> {
  const [[header, ...changes], head, unpushed] = await Promise.all([
    status(cwd),
    log(cwd, '-1', '--format=%H%n%s'),
    unpushedCommits(cwd),
  ]);
  if (header === undefined) return undefined;
  const [, branch, upstream] = /^## (?:No commits yet on )?(\S+?)(?:\.\.\.(\S+))?(?: \[.*)?$/.exec(header) ?? [];
  const [commit, subject] = linesOf(head);
  return {
    branch: branch ?? null,
    commit: commit ?? null,
    subject: subject ?? null,
    upstream: upstream ?? null,
    uncommitted: changes.slice(0, LIMITS.gitListItems),
    ...(changes.length > LIMITS.gitListItems && { uncommitted_count: changes.length }),
    ...unpushed,
  };
}
