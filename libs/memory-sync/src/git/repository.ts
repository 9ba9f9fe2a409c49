import { LIMITS, MemoryPath, type GitSettings, type LinkFailure } from '#libs/contract';
import { sha256 } from '#libs/platform';
import { ancestorsOf, decodeText, isIgnored } from '#libs/sync-engine';
import type { Files } from '../link-run.js';
import { LinkError } from '../link.js';
import type { Git } from './git.js';
import type { Transport } from './transport.js';

const [FETCHED, MADE] = ['refs/carryover/fetched', 'refs/carryover/made'];
/** The first with which git can be told a host's address. */
const OLDEST_GIT = 2037;

/** Null content deletes the file. */
export interface Commit {
  author: { name: string; email: string; at: Date };
  message: string;
  edits: { path: string; content: string | null }[];
}

export interface Contents {
  files: Files;
  /** Folders with a file that is never synced, which a memory at their path would replace. */
  reserved: Set<string>;
  /** The files that cannot be memories, by their names as they are spelled there. */
  unread: { path: string; why: LinkFailure; movedFrom?: string }[];
}

const FAILURES: [RegExp, LinkFailure][] = [
  [/ssh: (command )?not found/, 'git_missing'],
  [/Host key verification failed/, 'host_key_changed'],
  [/could not read Username|Authentication failed|error: 40[13]|Permission denied/, 'credentials_refused'],
  [/not found|does not appear to be a git repository|error: 30\d/i, 'not_found'],
];

const failureIn = (stderr: string): LinkFailure | undefined => FAILURES.find(([pattern]) => pattern.test(stderr))?.[1];

/**
 * A memory must not become a file that git or a forge acts on, such as `.gitattributes` or a workflow, or one that
 * Windows takes for `.git`. So these are left alone on both sides.
 */
export function isUnfitForGit(path: string): boolean {
  return isIgnored(path) || /\/(\.|git~\d)|\\/i.test(path);
}

/** One branch and folder of a remote, through a bare copy. Nothing is ever checked out, so nothing in it can run. */
export class Repository {
  private readonly prefix: string;

  constructor(
    private readonly git: Git,
    private readonly transport: Transport,
    private readonly settings: GitSettings,
  ) {
    this.prefix = settings.folder ? `${settings.folder}/` : '';
  }

  async open(): Promise<void> {
    const [, major, minor] = /(\d+)\.(\d+)/.exec(String(await this.git.run(['version']))) ?? [];
    if (Number(major) * 1000 + Number(minor) < OLDEST_GIT) throw new LinkError('git_missing');
    await this.git.run(['init', '--quiet', '--bare', '--template=']);
  }

  /** The branch's tip or, for one that is yet to be made, the default branch's. Nothing in an empty repository. */
  async fetch(): Promise<string | undefined> {
    const isFirst = !(await this.git.attempt(['rev-parse', '--verify', '--quiet', FETCHED])).ok;
    return this.fetchWith(isFirst ? ['--depth=1'] : []);
  }

  /** Fetches as much more history as it takes to tell whether the tip has the commit. */
  async deepenTo(tip: string | undefined, commit: string | undefined): Promise<void> {
    for (const step of ['--deepen=200', '--unshallow']) {
      if (!tip || !commit || (await this.contains(tip, commit))) return;
      if (!String(await this.git.run(['rev-parse', '--is-shallow-repository'])).startsWith('true')) return;
      await this.fetchWith([step]);
    }
  }

  async contains(tip: string | undefined, commit: string): Promise<boolean> {
    return (
      tip !== undefined && (tip === commit || (await this.git.attempt(['merge-base', '--is-ancestor', commit, tip])).ok)
    );
  }

  /** With `since`, files that have moved say from where. */
  async read(tip: string | undefined, since: string | undefined): Promise<Contents> {
    const contents: Contents = { files: new Map(), reserved: new Set(), unread: [] };
    if (!tip) return contents;
    const { files, reserved, unread } = contents;
    const moves = since ? await this.movesBetween(since, tip) : undefined;
    const skip = (path: string, why: LinkFailure): void => void unread.push({ path, why, movedFrom: moves?.get(path) });
    const blobs: { path: string; id: string; size: number }[] = [];
    for (const line of String(await this.git.run(['ls-tree', '-r', '-l', '-z', tip])).split('\0')) {
      const [, mode = '', id = '', size, name = ''] = /^(\d+) \w+ (\w+) +(\S+)\t(.+)$/s.exec(line) ?? [];
      if (name && this.prefix.startsWith(`${name}/`)) throw new LinkError('folder_is_a_file');
      const path = this.pathOf(name);
      if (!path) continue;
      if (isUnfitForGit(path)) for (const folder of ancestorsOf(path)) reserved.add(folder);
      else if (!MemoryPath.safeParse(path).success || path.includes('\ufffd')) skip(path, 'bad_name');
      // Links and submodules.
      else if (!mode.startsWith('100')) skip(path, 'not_text');
      // UTF-16 may be twice the size.
      else if (Number(size) > 2 * LIMITS.memoryBytes + 2) skip(path, 'too_large');
      else blobs.push({ path, id, size: Number(size) });
    }

    const output = await this.git.run(['cat-file', '--batch='], blobs.map(({ id }) => `${id}\n`).join(''));

    let offset = 0;
    for (const { path, size } of blobs) {
      // Each has a line end before it and after it.
      const content = decodeText(output.subarray(offset + 1, offset + 1 + size));
      offset += size + 2;
      if (content === undefined) skip(path, 'not_text');
      else if (Buffer.byteLength(content) > LIMITS.memoryBytes) skip(path, 'too_large');
      else files.set(path, { path, content, sha: sha256(content), movedFrom: moves?.get(path) });
    }
    return contents;
  }

  /** Makes them one after another on `parent`, and gives the last. */
  async commit(parent: string | undefined, commits: Commit[], now: Date): Promise<string> {
    const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
    const signature = (name: string, email: string, at: Date): string =>
      `${name.replace(/[<>\p{Cc}]/gu, '')} <${email.replace(/[<>]/g, '')}> ${Math.floor(at.getTime() / 1000)} +0000`;
    const script = commits.flatMap(({ author, message, edits }) => [
      `commit ${MADE}\nauthor ${signature(author.name, author.email, author.at)}\n`,
      `committer ${signature('Carryover', 'carryover@service.invalid', now)}\n${data(message)}`,
      ...edits.map(({ path, content }) => {
        const quoted = `"${(this.prefix + path.slice(1)).replace(/["\\]/g, '\\$&')}"`;
        return content === null ? `D ${quoted}\n` : `M 100644 inline ${quoted}\n${data(content)}`;
      }),
    ]);
    const start = `reset ${MADE}\n${parent ? `from ${parent}\n` : ''}\n`;
    await this.git.run(
      ['fast-import', '--quiet', '--force'],
      Buffer.concat([start, ...script].map((part) => Buffer.from(part))),
    );
    return this.resolve(MADE);
  }

  /** Never forced. False if the remote turned it down, as it does when someone else has pushed first. */
  async push(commit: string): Promise<boolean> {
    const { url, pushOptions = [] } = this.transport;
    const refspec = `${commit}:refs/heads/${this.settings.branch}`;
    const { ok, stdout, stderr } = await this.git.attempt(['push', '--porcelain', ...pushOptions, '--', url, refspec]);
    if (ok || /^!\t/m.test(String(stdout))) return ok;
    throw new LinkError(failureIn(stderr) ?? 'push_refused');
  }

  private async fetchWith(options: string[]): Promise<string | undefined> {
    const command = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', ...options, '--', this.transport.url];
    for (const source of [`refs/heads/${this.settings.branch}`, 'HEAD']) {
      const { ok, stderr } = await this.git.attempt([...command, `+${source}:${FETCHED}`]);
      if (ok) return this.resolve(FETCHED);
      if (!stderr.includes("couldn't find remote ref")) throw new LinkError(failureIn(stderr) ?? 'unreachable');
    }
    return undefined;
  }

  private async movesBetween(since: string, tip: string): Promise<Map<string | undefined, string | undefined>> {
    const output = await this.git.run(['diff-tree', '-r', '-z', '-M', '--diff-filter=R', '--name-status', since, tip]);
    const moves = [...String(output).matchAll(/R\d*\0([^\0]+)\0([^\0]+)\0/g)];
    return new Map(moves.map(([, from = '', to = '']) => [this.pathOf(to), this.pathOf(from)]));
  }

  private pathOf(name: string): string | undefined {
    return name && name.startsWith(this.prefix) ? `/${name.slice(this.prefix.length)}` : undefined;
  }

  private async resolve(ref: string): Promise<string> {
    return String(await this.git.run(['rev-parse', '--verify', ref])).trim();
  }
}
