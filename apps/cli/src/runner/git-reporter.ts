import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readGitState } from '#libs/client';
import type { WorkItem } from './work-item.js';

/** Git answers sooner in most checkouts. In a huge one, the state follows the result. */
const PATIENCE_MS = 150;

/** Tells the session the state of its checkout, which goes into its baton. */
export class GitReporter {
  private lastSent: string | undefined;
  private reporting = Promise.resolve();
  private isQueued = false;

  /** A fresh directory is no part of a checkout that the runner's root happens to lie in. */
  constructor(
    private readonly item: WorkItem,
    private readonly workdir: { path: string; isFresh: boolean },
    private readonly signal: AbortSignal,
  ) {}

  /** Resolves when the state has been sent, or has taken too long to wait for. */
  report(): Promise<void> {
    if (!this.isQueued) this.reporting = this.reporting.then(() => this.send());
    this.isQueued = true;
    return Promise.race([this.reporting, sleep(PATIENCE_MS)]);
  }

  settled(): Promise<void> {
    return this.reporting;
  }

  private async send(): Promise<void> {
    this.isQueued = false;
    const { path, isFresh } = this.workdir;
    if (this.signal.aborted || (isFresh && !existsSync(join(path, '.git')))) return;
    const state = await readGitState(path);
    if (!state || JSON.stringify(state) === this.lastSent) return;
    try {
      await this.item.send({ type: 'carryover.git_state', ...state }, this.signal);
      this.lastSent = JSON.stringify(state);
    } catch {
      // The baton does without. If the session takes no more events, the next result finds that out.
    }
  }
}
