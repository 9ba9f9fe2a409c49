// A real agent CLI, connected by the real command, against a real server. Only the model is scripted.
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { textOf } from '#libs/contract';
import { Laptop } from './laptop.js';
import { Machine, type Running } from './machine.js';
import type { Script } from './scripted-model.js';
import { type Member, useWorld } from './world.js';

interface Model {
  url: string;
  script: Script;
  requests: string[];
  close(): void;
}

export interface Driver {
  harness: string;
  /** Its name on the PATH, and the pinned copy. */
  program: [name: string, path: string];
  startModel(): Promise<Model>;
  /** By path in the home folder. */
  settings(modelUrl: string): Record<string, object>;
  env(modelUrl: string): Record<string, string>;
  /** What makes it answer one prompt and exit, after these arguments of its own. */
  oneTurn(prompt: string, args: string[]): string[];
}

/** A proxy for all but loopback, which lets nothing through and notes who was asked for. */
async function startDeadEnd() {
  const asked: string[] = [];
  const refuse = ({ url, socket }) => (asked.push(url), socket.destroy());
  const server = createServer(refuse).on('connect', refuse);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: '127.0.0.1,localhost' };
  return { asked, env, close: () => server.close().closeAllConnections() };
}

export class RealAgent {
  laptop: Laptop;
  model: Model;
  private readonly world = useWorld();
  private running?: Running;

  constructor(private readonly driver: Driver) {
    let deadEnd: Awaited<ReturnType<typeof startDeadEnd>>;

    beforeEach(async () => {
      this.laptop = await Laptop.of(await this.world.newMember());
      [this.model, deadEnd] = await Promise.all([driver.startModel(), startDeadEnd()]);
      this.install(deadEnd.env);
      await this.laptop.json('connect', driver.harness);
    });
    afterEach(async () => {
      this.running?.child.kill('SIGKILL');
      this.model.close();
      deadEnd.close();
      await Machine.disposeAll();
      expect(deadEnd.asked).toEqual([]);
    });
  }

  private install(proxy: object) {
    const { laptop, driver, model } = this;
    const [name, path] = driver.program;
    const bin = join(laptop.folder, 'bin');
    mkdirSync(bin);
    symlinkSync(path, join(bin, name));
    Object.assign(laptop.env, proxy, driver.env(model.url), {
      PATH: `${bin}:${laptop.env.PATH}`,
      TMPDIR: laptop.folder,
    });
    for (const [file, settings] of Object.entries(driver.settings(model.url))) {
      mkdirSync(dirname(join(laptop.folder, file)), { recursive: true });
      writeFileSync(join(laptop.folder, file), JSON.stringify(settings, null, 2));
    }
  }

  /** With its input open. */
  start(args: string[], steps: Script = []) {
    this.model.script.splice(0, Infinity, ...steps);
    this.model.requests.length = 0;
    return (this.running = this.laptop.launch([this.driver.program[0], ...args], { CARRYOVER_HOME: undefined }));
  }

  /** Runs one turn, and returns the first request that the model got. */
  async run(prompt: string, steps: Script = [], args: string[] = []) {
    const running = this.start(this.driver.oneTurn(prompt, args), steps);
    running.child.stdin!.end();
    const { code, stderr } = await running.ended;
    if (code !== 0) throw new Error(`It ended with ${code}: ${stderr}`);
    await this.laptop.settled();
    return this.model.requests[0];
  }

  /** Oldest first, once the spool is sent. */
  async sessions() {
    await this.laptop.settled();
    await this.laptop.json('flush');
    const sessions = await this.laptop.member.list('/v1/sessions');
    return sessions.toSorted((a, b) => a.created_at.localeCompare(b.created_at));
  }

  events({ id }: { id: string }, member = this.laptop.member) {
    return member.list(`/v1/sessions/${id}/events?include_extensions=true&limit=1000`);
  }

  /** What was said and which tools were called, in order. A subagent's part is indented. */
  async story(session: { id: string }, member?: Member) {
    const told = (await this.events(session, member)).filter(({ type }) =>
      /^(user|agent)\.(message|tool_use|thr)/.test(type),
    );
    const wordsOf = ({ type, name, content }) => name ?? (type.endsWith('compacted') ? '(compacted)' : textOf(content));
    return told.map((event) => (event.subagent_id ? '  ' : '') + wordsOf(event));
  }

  async expectHandoff(fields: Record<string, unknown>) {
    expect(await this.laptop.member.list('/v1/handoffs')).toContainEqual(expect.objectContaining(fields));
  }

  /** An import adds nothing to what was captured, and gives a member who has none of it the same sessions. */
  async expectImportToAgree() {
    const { laptop, driver } = this;
    const counts = async () => (await this.sessions()).map(({ id, event_count }) => [id, event_count]);
    const before = await counts();
    await laptop.json('import', '--yes');
    expect(await counts()).toEqual(before);

    const newcomer = await this.world.newMember();
    laptop.signInAs(newcomer);
    await laptop.json('import', '--yes');
    laptop.signInAs(laptop.member);
    const accountOf = async (member: Member) => {
      const own = (await member.list('/v1/sessions')).filter(({ harness }) => harness === driver.harness);
      const entries = own.map(async (one) => [
        one.external_id,
        [Boolean(one.forked_from), await this.story(one, member)],
      ]);
      return Object.fromEntries(await Promise.all(entries));
    };
    expect(await accountOf(newcomer)).toEqual(await accountOf(laptop.member));
  }

  itResumesClaudeCode() {
    it("resumes Claude Code's session with its messages, linked to it and not stored twice", async () => {
      const { laptop, driver } = this;
      const claude = laptop.actor();
      await claude.start();
      await claude.prompt('Paint the shed');
      claude.useTool('Bash', { command: 'ls paint' }, 'green.tin');
      await claude.reply('One wall is left.');
      await claude.prompt('/tmp is where the brush is');
      await claude.reply('Found the brush.');
      await claude.end();
      const [source] = await this.sessions();

      const where = ['--in', driver.harness, '--cwd', laptop.repository];
      const plan = await laptop.json('resume', source.id, ...where, '--print');
      const told = await this.run('Finish it', [{ say: 'Finished.' }], plan.argv.slice(1));

      expect(plan.argv[0]).toBe(driver.program[0]);
      const words = [
        'Paint the shed',
        'green.tin',
        'One wall is left.',
        'where the brush is',
        'Found the',
        'Finish it',
      ];
      expect(JSON.stringify(this.conversationIn(told))).toMatch(new RegExp(words.join('.*')));
      const [, continued, ...others] = await this.sessions();
      expect(others).toEqual([]);
      expect(continued).toMatchObject({
        harness: driver.harness,
        external_id: plan.external_id,
        forked_from: { session_id: source.id, seq: source.event_count },
      });
      expect(await this.story(continued)).toEqual(['Finish it', 'Finished.']);
      await this.expectImportToAgree();
      expect(await laptop.json('resume', continued.id, ...where, '--print')).toMatchObject({
        path: null,
        argv: plan.argv,
      });
    });
  }

  /** Without the system prompt, where a briefing may say the same. */
  private conversationIn(request: string) {
    const { messages, contents } = JSON.parse(request);
    return (messages ?? contents).filter(({ role }) => role !== 'system');
  }
}
