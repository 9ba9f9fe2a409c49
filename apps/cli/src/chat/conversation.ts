import { messageOf } from '#libs/client';
import { shortId, type Session } from '#libs/contract';
import { nobody, Person } from './attendants.js';
import { COMMANDS, modelOf } from './commands.js';
import { getLatestIn, getMeant } from './find.js';
import { describeWayBack, HeldSession, type Surroundings } from './held-session.js';
import { readPast, showRecap } from './recap.js';
import { resume, type Home } from './resume.js';
import { changesFor, createSession, sessionPath, type StartOptions } from './start.js';
import type { Controls, Input } from './terminal/input.js';
import type { Screen } from './terminal/screen.js';
import { attend } from './turn.js';

export interface ChatOptions extends StartOptions {
  resume?: string;
  continue?: boolean;
}

/** A message may start with a path, such as /etc/hosts. */
const COMMAND = /^\/([a-z]+)(?:\s+(.*))?$/is;

/** A person's conversation, which holds one session at a time. */
export class Conversation implements Controls {
  private readonly leaving = new AbortController();
  private readonly screen: Screen;
  private held?: HeldSession;

  constructor(
    private readonly surroundings: Surroundings,
    private readonly home: Home,
    private readonly options: ChatOptions,
  ) {
    this.screen = surroundings.screen;
  }

  interrupt(): boolean {
    return this.held?.interrupt() ?? false;
  }

  leave(): void {
    this.leaving.abort();
  }

  async begin(): Promise<void> {
    const { options } = this;
    const { api } = this.surroundings;
    if (options.resume === undefined && !options.continue) {
      this.held = new HeldSession(this.surroundings, await createSession(api, this.home.folder, options));
      this.screen.line(`Carryover chat in ${this.held.folder}`, 'bold');
      return this.showSettings(this.held.session);
    }
    const changes = await changesFor(api, options);
    const target = await (options.resume ? getMeant(api, options.resume) : getLatestIn(api, this.home.folder));
    await this.moveTo(target, `/resume ${options.resume ?? shortId(target.id)}`, changes);
  }

  async converse(input: Input): Promise<void> {
    const { signal } = this.leaving;
    while (this.held && !signal.aborted) {
      const { held, screen } = this;
      if (held.feed.isInTurn) await this.seeTurnThrough(held, input);
      if (held.feed.failure) throw held.feed.failure;
      screen.gap();
      try {
        // A turn can also be started from elsewhere, and must then be attended.
        const text = await held.feed.during(
          () => held.feed.isInTurn,
          signal,
          (over) => input.readMessage(over),
        );
        if (text) await (COMMAND.test(text) ? this.command(held, text) : this.say(held, text, input));
      } catch (error) {
        this.showFailure(messageOf(error), input);
      }
    }
  }

  async end(): Promise<void> {
    const kept = await this.held?.release();
    if (!kept) return;
    this.screen.gap();
    this.screen.line(describeWayBack(kept), 'dim');
  }

  private async say(held: HeldSession, text: string, input: Input): Promise<void> {
    await held.say(text);
    await this.seeTurnThrough(held, input);
  }

  private async seeTurnThrough(held: HeldSession, input: Input): Promise<void> {
    const { screen } = this;
    const attendant = input.readAnswer ? new Person(held, screen, input.readAnswer) : nobody;
    await attend(held, { attendant, screen, signal: this.leaving.signal, hint: () => input.hint() });
    if (held.feed.turn.stop?.type === 'retries_exhausted') this.showFailure('Your next message resumes it.', input);
  }

  private showFailure(text: string, input: Input): void {
    this.screen.line(text, 'red');
    // With nobody watching, the exit code is all that tells of it.
    if (!input.readAnswer) process.exitCode = 1;
  }

  private async command(held: HeldSession, text: string): Promise<void> {
    const [, name = '', argument = ''] = COMMAND.exec(text) ?? [];
    try {
      await this.perform(held, name.toLowerCase(), argument, text);
    } catch (error) {
      if (this.held === held) await held.record(text, false).catch(() => undefined);
      throw error;
    }
    // A resume is recorded on its target alone.
    if (this.held === held) await held.record(text, true);
  }

  private async perform(held: HeldSession, name: string, argument: string, text: string): Promise<void> {
    if (name === 'exit' || name === 'quit') return this.leave();
    if (name === 'resume' && argument) {
      const target = await getMeant(held.api, argument);
      // --approval holds for the whole chat: no resume may run tools more freely than the person asked for.
      return target.id === held.session.id
        ? this.screen.line('You are already in that session.')
        : this.moveTo(target, text, { approval_mode: this.options.approval });
    }
    const command = COMMANDS.get(name === 'resume' ? 'sessions' : name);
    if (!command) throw new Error(`There is no command /${name}. /help lists them.`);
    this.screen.line(await command(held, argument));
  }

  private async moveTo(target: Session, command: string, changes: object): Promise<void> {
    const { api, screen } = this.surroundings;
    const resumed = await resume(api, target, this.home);
    const hasChanges = Object.values(changes).some((value) => value !== undefined);
    const session = hasChanges ? await api.post<Session>(sessionPath(resumed.session), changes) : resumed.session;
    const past = await readPast(api, session);
    // Before the next runner starts, since both may want the same folder for their stores.
    await this.held?.release().catch((error: unknown) => {
      screen.line(`The session that you left is still open. ${messageOf(error)}`, 'yellow');
    });

    screen.gap();
    screen.line(`Resumed ${shortId(session.id)}: ${session.title ?? '(no title)'}`, 'bold');
    await showRecap(api, screen, session, past);
    for (const note of resumed.notes) screen.line(note, 'yellow');
    this.showSettings(session);
    this.held = new HeldSession(this.surroundings, session, past);
    await this.held.record(command, true);
  }

  private showSettings(session: Session): void {
    const approval = session.approval_mode === 'allow-all' ? 'allow-all (tools run unasked)' : session.approval_mode;
    this.screen.line(`${modelOf(session)}, approval ${approval}. /help lists the commands.`, 'dim');
    for (const { message } of session.warnings) this.screen.line(message, 'yellow');
  }
}
