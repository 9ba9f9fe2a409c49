import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { saveSignIn, Spool, UploadLock } from '#libs/client';
import { textOf } from '#libs/contract';
import { Actor } from '../../apps/cli/src/demo/actor.js';
import { Machine, Running } from './machine.js';
import { Relay } from './relay.js';
import { until } from './until.js';
import type { Member } from './world.js';

/** A member's machine, signed in, with a clone of a repository and a network that can fail. */
export class Laptop extends Machine {
  readonly repository = join(realpathSync(this.folder), 'shop');
  readonly network: Relay;

  private constructor(readonly member: Member) {
    super();
    this.network = new Relay(member.url);
  }

  static async of(member: Member) {
    const laptop = new Laptop(member);
    await laptop.network.up();
    laptop.signInAs(member);
    mkdirSync(laptop.repository);
    writeFileSync(join(laptop.repository, 'README.md'), '# Shop\n');
    laptop.git('init', '--initial-branch=main');
    laptop.git('add', '.');
    laptop.git('commit', '-m', 'Start the shop');
    laptop.git('remote', 'add', 'origin', 'https://git.example/acme/shop.git');
    return laptop;
  }

  get spool() {
    return new Spool(this.env);
  }

  signInAs({ key, about }: Pick<Member, 'key' | 'about'>, url = this.network.url) {
    const who = { tenant: { id: about.tenantId, slug: about.tenant }, member: about };
    saveSignIn({ url, key, who }, this.env);
  }

  git(...args: string[]) {
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
    return execFileSync('git', [...identity, ...args], {
      cwd: this.repository,
      env: this.env,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  }

  /** Starts a program in the repository, with its input open. */
  launch([program, ...args]: string[], env = {}) {
    const running = new Running(spawn(program, args, { cwd: this.repository, env: { ...this.env, ...env } }));
    running.child.stdin!.on('error', () => {});
    return running;
  }

  hook(input: string | Buffer, env = {}) {
    const running = this.launch([...this.command, 'hook', 'claude-code'], env);
    running.child.stdin!.end(input);
    return running.ended;
  }

  actor({ id, cwd = this.repository, env = {} }: { id?: string; cwd?: string; env?: object } = {}) {
    const runHook = async (payload: object) => {
      const { code, stdout, stderr } = await this.hook(JSON.stringify(payload), env);
      if (code !== 0 || stderr) throw new Error(`The hook ended with ${code}: ${stderr}`);
      return JSON.parse(stdout);
    };
    return new Actor(runHook, cwd, this.folder, id);
  }

  /** Waits until no uploader runs, without starting one. */
  settled() {
    const notes = () => (existsSync(this.spool.path('inbox')) ? readdirSync(this.spool.path('inbox')) : []);
    return until('the uploader is done', () => notes().length === 0 && !UploadLock.isHeld(this.spool));
  }

  /** The text of every file in the data folder. */
  onDisk() {
    const entries = readdirSync(this.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    return entries.map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8')).join('\n');
  }

  async session({ id }: { id: string }, member = this.member) {
    return (await member.get(`/v1/sessions?external_id=${encodeURIComponent(id)}`)).data[0];
  }

  async events(actor: { id: string }, member = this.member) {
    const session = await this.session(actor, member);
    return member.list(`/v1/sessions/${session.id}/events?include_extensions=true&limit=1000`);
  }

  /** What the person and the agent said, as the server has it. */
  async conversation(actor: { id: string }, member = this.member) {
    const messages = (await this.events(actor, member)).filter(({ type }) => /^(user|agent)\.message$/.test(type));
    return messages.map(({ content }) => textOf(content));
  }

  override async dispose() {
    this.network.down();
    await until('the uploader is done', () => !UploadLock.isHeld(this.spool));
    await super.dispose();
  }
}
