import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { LifecycleService } from '#libs/lifecycle';
import type { Tx } from '#libs/platform';
import { SessionsRepository } from '#libs/sessions';
import { Revisions } from '#libs/workspaces';

/** Keeps a member within the workspace's limit of runtimes. */
@Injectable()
export class LiveRuntimes {
  constructor(
    private readonly sessions: SessionsRepository,
    private readonly revisions: Revisions,
    private readonly lifecycle: LifecycleService,
  ) {}

  /** Runs `start` with the session's lock held. The oldest that are too many end in the same commit, so a start that fails ends none. */
  async admit<Result>(tx: Tx, actor: Actor, id: string, start: () => Promise<Result>): Promise<Result> {
    const limit = (await this.revisions.getActive(tx, actor.workspaceId)).descriptor.max_live_runtimes;
    if (limit) await tx.lock('liveRuntimes', actor.memberId);
    const running = limit ? await this.sessions.listRunning(tx, actor.memberId, actor.workspaceId) : [];
    const tooMany = running.filter((other) => other !== id).slice((limit ?? 1) - 1);
    const locked = await this.sessions.lockAll(tx, [id, ...tooMany]);

    const result = await start();
    for (const session of locked.filter((other) => other.id !== id)) {
      await this.lifecycle.apply(tx, session, { type: 'close', reason: 'ended' });
    }
    return result;
  }
}
