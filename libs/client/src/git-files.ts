// A checkout as its files tell of it, for when git will not: it is missing, or another user owns the checkout.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';

export interface CheckoutFiles {
  root: string;
  commonDir: string;
  /** As in `refs/heads/main`. */
  branch: string | undefined;
  /** As `git config --get-regexp` lists them. */
  remotes: string;
}

function textAt(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
}

function remotesIn(config: string): string {
  return config
    .split(/^[ \t]*\[/m)
    .flatMap((section) => {
      const [name, url] = [
        /^remote "(.+)"\]/.exec(section)?.[1],
        /^[ \t]*url[ \t]*=[ \t]*"?([^\s"]+)/m.exec(section)?.[1],
      ];
      return name && url ? `remote.${name}.url ${url}` : [];
    })
    .join('\n');
}

/** Nothing is run, so no setting of the checkout has any effect. */
export function readCheckout(folder: string): CheckoutFiles | undefined {
  if (!isAbsolute(folder) || !existsSync(folder)) return undefined;
  // In a worktree or a submodule, `.git` is a file that names the folder.
  const gitDir = resolve(folder, /^gitdir: (.+)/.exec(textAt(join(folder, '.git')) ?? '')?.[1] ?? '.git');
  const head = textAt(join(gitDir, 'HEAD'));
  if (head === undefined) return dirname(folder) === folder ? undefined : readCheckout(dirname(folder));
  const commonDir = resolve(gitDir, textAt(join(gitDir, 'commondir'))?.trim() ?? '.');
  const remotes = remotesIn(textAt(join(commonDir, 'config')) ?? '');
  return { root: folder, commonDir, branch: /^ref: (.+)/.exec(head)?.[1], remotes };
}
