import { ApiError, messageOf, type ApiClient } from '#libs/client';
import { LIMITS, shortId, type LogEvent, type Session } from '#libs/contract';
import { clipText } from '#libs/redaction';
import { startRunner, type Runner } from '../runner/index.js';
import { Feed } from './feed.js';
import { sessionPath } from './start.js';
import type { Screen } from './terminal/screen.js';
import { Transcript } from './transcript.js';

const LONGEST_COMMAND = 4000;

/** The server would cut a longer one, and the work would be done on part of what was asked. */
export function demandFits(message: string): void {
  if (message.length > LIMITS.eventText)
    throw new Error(`The message is over ${LIMITS.eventText} characters. Put the text in a file, and name that.`);
}

export const describeWayBack = ({ id }: Session): string =>
  `To go on with this session: carryover chat --resume ${shortId(id)}`;

export interface Surroundings {
  api: ApiClient;
  screen: Screen;
  /** False where the caller prints the reply itself. */
  showsReplies: boolean;
}

/** A session that this process has placed on a runner of its own, from then until it is released. */
export class HeldSession {
  readonly api: ApiClient;
  readonly feed: Feed;
  private readonly screen: Screen;
  private readonly runner: Runner;
  private saying?: Promise<void>;

  /** `session` is as it was when it had just been placed. */
  constructor(
    { api, screen, showsReplies }: Surroundings,
    readonly session: Session,
    past: LogEvent[] = [],
  ) {
    this.api = api.inWorkspace(session.workspace_id);
    this.screen = screen;
    this.feed = new Feed({ api: this.api, session, transcript: new Transcript(this.api, screen), showsReplies }, past);
    this.runner = startRunner({
      api: this.api,
      environmentId: 'default',
      runnerId: session.runner_id ?? undefined,
      root: this.folder,
      allowed: [this.folder],
      // The shell and its jobs outlast a pause for thought, unless a store's folder would be kept from other chats.
      idleMs: session.resources.length === 0 ? Infinity : undefined,
      report: ({ level, text }) => {
        // A runner names the session and work item, since it may serve many. Ours has one.
        if (level === 'warn') screen.line(text.replace(/^sesn_\w+ \(\w+\): /, ''), 'yellow');
      },
    });
    this.runner.done.catch((error: unknown) => this.feed.fail(error));
  }

  get folder(): string {
    return this.session.workdir ?? this.session.cwd;
  }

  get path(): string {
    return sessionPath(this.session);
  }

  read(): Promise<Session> {
    return this.api.get<Session>(this.path);
  }

  change(changes: object): Promise<Session> {
    return this.api.post<Session>(this.path, changes);
  }

  async say(text: string): Promise<void> {
    demandFits(text);
    this.saying = this.reclaim().then(() => this.feed.say(text));
    await this.saying.finally(() => (this.saying = undefined));
  }

  async record(command: string, ok: boolean): Promise<void> {
    await this.feed.send({ type: 'carryover.command', text: clipText(command, LONGEST_COMMAND), ok });
  }

  /** False if there is no turn to end. */
  interrupt(): boolean {
    if (!this.saying && !this.feed.isInTurn) return false;
    // After a message that is on its way, or the interrupt could overtake it.
    Promise.allSettled([this.saying])
      .then(() => this.feed.send({ type: 'user.interrupt' }))
      .catch((error: unknown) => this.screen.line(`Could not interrupt. ${messageOf(error)}`, 'red'));
    return true;
  }

  /** Stops the runner, and closes the session. It gives nothing for one that is gone, as one with no turn then is. */
  async release(): Promise<Session | undefined> {
    this.feed.close();
    try {
      const session = await this.read();
      // Another chat has resumed it, and it is that one's to close.
      if (session.runner_id !== this.session.runner_id || session.status === 'terminated') return session;
      // It has ended already, and lists should go on saying how.
      if (session.state === 'failed') return session;
      // Before the runner stops, so that no further step begins, and a tool that runs is told to end.
      if (session.prompt_count > 0) return await this.api.post<Session>(`${this.path}/close`);
      await this.api.delete(this.path);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
    } finally {
      await this.runner.stop('clean').catch(() => undefined);
    }
    return undefined;
  }

  /** Another chat may have resumed the session meanwhile, and what is asked for here must run here. */
  private async reclaim(): Promise<void> {
    const { runner_id: runnerId } = this.session;
    if ((await this.read()).runner_id === runnerId) return;
    const placement = { environment_id: 'default', runner_id: runnerId, cwd: this.folder };
    await this.api.post(`${this.path}/resume`, { ...placement, hosted: true, take_over: true });
    this.screen.line('This session had been resumed elsewhere. Its tools run here again.', 'yellow');
  }
}
