import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { type Env, flush, git, saveSignIn, type SignIn, Spool, updateStatus } from '#libs/client';
import { findRecorder } from '#libs/harnesses';
import { whyFolderIsLeftOut } from '../memory/place.js';
import { outliveOutput } from '../output.js';
import { BIN } from '../package.js';
import { Actor, type HookOutput } from './actor.js';

/** The user's own git settings could sign commits or run hooks. */
const GIT_ENV = {
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Demo',
  GIT_AUTHOR_EMAIL: 'demo@example.com',
  GIT_COMMITTER_NAME: 'Demo',
  GIT_COMMITTER_EMAIL: 'demo@example.com',
};

/** A temporary folder with a repository, transcripts and a spool of its own, so that the demo touches nothing real. */
export class Stage {
  private readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'carryover-demo-')));
  readonly repository = join(this.folder, 'shop');
  readonly actors: Actor[] = [];
  private readonly env: Env;

  constructor(signIn: SignIn) {
    outliveOutput();
    this.env = { ...process.env, CARRYOVER_HOME: join(this.folder, 'home') };
    saveSignIn(signIn, this.env);
    updateStatus(new Spool(this.env), { isTemporary: true });
    mkdirSync(this.repository);
  }

  async git(...args: string[]): Promise<void> {
    if ((await git(this.repository, args, GIT_ENV)) === undefined) {
      throw new Error(`The demo needs git, and \`git ${args[0]}\` failed.`);
    }
  }

  /** Returns the file's full path. */
  writeFile(name: string, content: string): string {
    const path = join(this.repository, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }

  /** Why the capture rules leave out the repository, if they do. */
  whyLeftOut(): Promise<string | undefined> {
    return whyFolderIsLeftOut(this.repository, new Spool(this.env));
  }

  newActor(): Actor {
    const actor = new Actor((payload) => this.runHook(payload), this.repository, this.folder);
    this.actors.push(actor);
    return actor;
  }

  /** Returns once the uploader has finished, with what went wrong if it could not send everything. */
  async settle(): Promise<string | undefined> {
    return (await flush(new Spool(this.env), findRecorder)).trouble?.message;
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  private runHook(payload: Record<string, unknown>): Promise<HookOutput> {
    return new Promise((resolve, reject) => {
      const child = execFile(process.execPath, [BIN, 'hook', 'claude-code'], { env: this.env }, (error, stdout) => {
        if (error) reject(error);
        else resolve(JSON.parse(stdout) as HookOutput);
      });
      child.stdin?.on('error', reject).end(JSON.stringify(payload));
    });
  }
}
