import { existsSync, mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach } from '@jest/globals';
import { ApiClient } from '#libs/client';
import { textOf } from '#libs/contract';
import { startRunner, type Runner, type RunnerOptions } from '../../apps/cli/src/runner/index.js';
import { Hosted, hostedTeam } from './hosted.js';
import { Laptop } from './laptop.js';
import { Machine } from './machine.js';
import { heldStep, type ScriptedModel, type Step } from './scripted-model.js';
import { until } from './until.js';
import type { Member, World } from './world.js';

const workshops: Workshop[] = [];
afterEach(async () => {
  for (const workshop of workshops.splice(0)) await workshop.close();
  await Machine.disposeAll();
});

export const bash = (command: string) => ({ use: 'bash', input: { command } });

/** A member's laptop with runners in the test's own process, and a model that the test speaks for, step by step. */
export class Workshop {
  /** The session that was started last. */
  session!: Hosted;
  readonly root: string;
  readonly notices: string[] = [];
  readonly warnings: string[] = [];
  private readonly runners: Runner[] = [];
  private nextStep = heldStep();

  private constructor(
    readonly member: Member,
    readonly admin: Member,
    readonly model: ScriptedModel,
    readonly laptop: Laptop,
  ) {
    this.root = this.folder('root');
    model.script.push(this.nextStep.step);
  }

  static async open(world: World) {
    const { member, admin, model } = await hostedTeam(world);
    const workshop = new Workshop(member, admin, model, await Laptop.of(member));
    workshops.push(workshop);
    return workshop;
  }

  /** The fresh working directory of the session. */
  get workdir() {
    return join(this.root, this.session.id);
  }

  /** The paths of the laptop's requests that match. */
  requests(pattern: RegExp) {
    return this.laptop.network.requests.map(({ path }) => path).filter((path) => pattern.test(path));
  }

  folder(name: string) {
    const folder = join(realpathSync(this.laptop.folder), name);
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  startRunner(options: Partial<RunnerOptions> = {}) {
    const runner = startRunner({
      api: ApiClient.signedIn(this.laptop.env),
      environmentId: 'default',
      root: this.root,
      env: this.laptop.env,
      report: ({ level, text }) => (level === 'warn' ? this.warnings : this.notices).push(text),
      ...options,
    });
    this.runners.push(runner);
    return runner;
  }

  async startSession(fields: object = {}) {
    return (this.session = await Hosted.start(this.member, 'Go.', fields));
  }

  /** Gives the model's next reply, once it is asked for one. */
  async reply(step: Step) {
    const held = this.nextStep;
    this.model.script.push((this.nextStep = heldStep()).step);
    held.answer(step);
    await held.reached;
  }

  /** Has the model call a tool, and gives the text of its result. */
  async call(step: Step) {
    await this.reply(step);
    await this.nextStep.reached;
    return (await this.results()).at(-1);
  }

  async endTurn() {
    await this.reply({ say: 'Done.' });
    await this.session.idle();
  }

  async results(session = this.session) {
    const events = await session.events('types[]=user.tool_result&types[]=agent.tool_result');
    return events.map(({ content }) => textOf(content));
  }

  /** Waits until a command has made this file in the working directory. */
  untilMade(name: string) {
    return until(`there is a file ${name}`, () => existsSync(join(this.workdir, name)));
  }

  /** Waits until a runner has let go of that many items. */
  untilStopped(count = 1) {
    return until('the work stops', () => this.notices.filter((text) => text.endsWith('Stopped.')).length >= count);
  }

  /** The session's work items, oldest first. */
  async work() {
    const items = await this.member.list('/v1/environments/default/work');
    return items.filter(({ data }) => data.id === this.session.id).reverse();
  }

  /** Every file in the spool. */
  spooled() {
    const spool = join(this.laptop.home, 'runner-spool');
    const entries = existsSync(spool) ? readdirSync(spool, { recursive: true, withFileTypes: true }) : [];
    return entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  }

  async close() {
    this.laptop.network.fate = () => 'pass';
    this.nextStep.answer();
    await Promise.all(this.runners.map((runner) => runner.stop('now')));
  }
}
