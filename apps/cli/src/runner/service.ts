import { ApiError, messageOf } from '#libs/client';
import { CallFeed } from './call-feed.js';
import { CallLoop, type Workbench } from './call-loop.js';
import { CannotBegin } from './cannot-begin.js';
import { Ending } from './ending.js';
import { GitReporter } from './git-reporter.js';
import { Lease } from './lease.js';
import { SessionMemory } from './memory/session-memory.js';
import { Reach } from './reach.js';
import type { Settings } from './settings.js';
import { toolEnvironment } from './tools/environment.js';
import { mayWrite, Toolbox } from './tools/toolbox.js';
import type { WorkItem } from './work-item.js';
import { enterWorkdir } from './workdir.js';

/** The serving of one work item, from its first heartbeat to its stop. */
export class Service {
  readonly ending = new Ending();
  private readonly memory: SessionMemory;
  private tools?: Toolbox;
  private git?: GitReporter;

  constructor(
    private readonly item: WorkItem,
    private readonly settings: Settings,
  ) {
    this.memory = new SessionMemory(item, settings);
  }

  /** Never throws. `earlier` is the session's previous item, which has its folders until it is done. */
  async run(earlier?: Promise<void>): Promise<void> {
    const { item, ending } = this;
    const lease = new Lease(item, this.settings.heartbeatMs, () => ending.end('now'));
    await Promise.all([lease.take(), earlier]);
    await this.serve().catch((error: unknown) => ending.fail(error));
    if (ending.error) item.report('warn', messageOf(ending.error));

    // Tools first, so that nothing writes to a store's folder during its last sync.
    await this.tools?.close();
    await Promise.all([this.memory.close(ending.cut), this.git?.settled()]);
    ending.end('now');
    lease.release();
    await item.stop(ending.error instanceof CannotBegin ? ending.error.failure : undefined);
    item.report('info', 'Stopped.');
  }

  private async serve(): Promise<void> {
    const { item, settings, ending } = this;
    const session = await item.session(ending.asked).catch((error: unknown) => {
      if (item.token || !(error instanceof ApiError)) throw error;
      throw new CannotBegin('session_token_missing', "The work came with no token, and the runner's key will not do.");
    });
    if (session.status === 'terminated') return;

    const reach = new Reach(settings, session.id);
    const workdir = enterWorkdir(session.workdir, reach);
    const isFresh = session.workdir === null;
    if (!isFresh && workdir !== session.workdir)
      await item.send({ type: 'carryover.workdir_resolved', path: workdir }, ending.asked);
    const feed = new CallFeed(item, ending);
    await feed.start();
    await this.memory.open(session.resources, workdir, reach, ending.asked);

    this.tools = new Toolbox(workdir, reach, toolEnvironment(settings.env, settings.api.signIn.key));
    this.git = new GitReporter(item, { path: workdir, isFresh }, ending.cut);
    item.report('info', `Working in ${workdir}.`);
    await this.git.report();
    await new CallLoop(item, feed, this.workbench(this.tools, this.git), ending).run(settings.idleMs);
  }

  private workbench(tools: Toolbox, git: GitReporter): Workbench {
    return {
      run: async ({ name, input }, signal) => {
        const result = await tools.run(name, input, signal);
        // Before the result, after which the turn may end and leave its baton.
        if (mayWrite(name)) await git.report();
        return result;
      },
      afterCall: () => this.memory.syncIfDue(this.ending.cut),
      afterTurn: () => this.memory.sync(this.ending.cut),
    };
  }
}
