import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll } from '@jest/globals';
import { selfSigned } from './certificate.js';

export const TOKEN = 'made-up-token-7c1e';

const ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };

/** A bare repository, and a person's clone of it. */
export class Repo {
  readonly clone: string;
  /** Runs before a request is served, or before its answer is sent. */
  before?: (isPush: boolean, body: Buffer) => unknown;
  after?: (isPush: boolean) => unknown;

  constructor(
    readonly path: string,
    readonly url: string,
  ) {
    this.clone = `${path}-clone`;
    for (const args of [['--bare', path], [this.clone]])
      execFileSync('git', ['init', '-q', '-b', 'main', ...args], { env: ENV });
  }

  git(...args: string[]) {
    const who = ['-c', 'user.name=Reviewer', '-c', 'user.email=reviewer@team.example', '-c', 'core.quotePath=false'];
    return execFileSync('git', [...who, ...args], { cwd: this.clone, env: ENV, encoding: 'utf8', stdio: 'pipe' });
  }

  pull() {
    if (this.git('ls-remote', this.path, 'main')) this.git('pull', '-q', '--ff-only', this.path, 'main');
  }

  /** Null deletes a file. */
  push(files: Record<string, string | Buffer | null>, more = () => {}) {
    this.pull();
    for (const [name, content] of Object.entries(files)) {
      const path = join(this.clone, name);
      rmSync(path, { force: true, recursive: true });
      if (content === null) continue;
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
    }
    more();
    this.git('add', '-A');
    this.git('commit', '-q', '-m', 'Edit');
    this.git('push', '-q', this.path, 'main');
  }

  files() {
    this.pull();
    const names = this.git('ls-files', '-z').split('\0').filter(Boolean);
    return Object.fromEntries(names.map((name) => [name, this.git('show', `:${name}`)]));
  }
}

/** Git's own HTTP backend behind TLS on loopback, for those who have the token. */
export function useGitHost() {
  const root = mkdtempSync(join(tmpdir(), 'carryover-git-'));
  const { key, cert } = selfSigned(root);
  process.env.GIT_SSL_CAINFO = cert;
  const repos: Repo[] = [];

  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  async function serve(request, response) {
    if (request.headers.authorization !== `Basic ${btoa(`x-access-token:${TOKEN}`)}`) {
      return response.writeHead(401, { 'www-authenticate': 'Basic' }).end(request.headers.authorization);
    }
    const { pathname, search } = new URL(request.url, 'https://localhost');
    const [repo, isPush] = [repos[Number(pathname.split('/')[1])], pathname.endsWith('/git-receive-pack')];
    const body = await buffer(request);
    await repo?.before?.(isPush, body);
    const env = {
      ...ENV,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'link',
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    };
    const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
    backend.stdin.on('error', () => {}).end(body);
    const output = await buffer(backend.stdout);
    await repo?.after?.(isPush);
    const end = output.indexOf('\r\n\r\n');
    const headers = Object.fromEntries(
      String(output.subarray(0, end))
        .split('\r\n')
        .map((line) => line.split(': ')),
    );
    response.writeHead(Number.parseInt(headers.Status ?? '200'), headers).end(output.subarray(end + 4));
  }

  beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
  afterAll(() => {
    server.close().closeAllConnections();
    rmSync(root, { recursive: true, force: true });
  });

  const newRepo = () => {
    const name = String(repos.length);
    repos.push(new Repo(join(root, name), `https://localhost:${(server.address() as AddressInfo).port}/${name}`));
    return repos.at(-1)!;
  };
  return { root, cert, newRepo };
}
