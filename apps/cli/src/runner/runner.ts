import { messageOf, persist } from '#libs/client';
import { LIMITS, route, type Work } from '#libs/contract';
import type { How } from './ending.js';
import { Spool } from './memory/spool.js';
import { Service } from './service.js';
import { settingsOf, type RunnerOptions, type Settings } from './settings.js';
import { WorkItem } from './work-item.js';

const POLL_MS = LIMITS.pollWaitSeconds * 1000;
const ACK_LIMIT_MS = 5000;

export interface Runner {
  /** Settles when all its work has ended. Rejects if the server refuses its polls for good, as with a revoked key. */
  done: Promise<void>;
  /** Resolves when all its work has ended, and never rejects. `now` may follow `clean`, to cut that short. */
  stop(how: How): Promise<void>;
}

/** Takes an environment's work, for several sessions at once. */
class Poller {
  private readonly stopping = new AbortController();
  private readonly services = new Set<Service>();
  /** By session: the end of its newest item, which comes after those of its earlier ones. */
  private readonly sessions = new Map<string, Promise<void>>();

  constructor(private readonly settings: Settings) {}

  async run(): Promise<void> {
    const { signal } = this.stopping;
    const handingIn = new Spool(this.settings).keepHandingIn(signal);
    try {
      while (!signal.aborted) {
        if (this.sessions.size < this.settings.maxSessions) await this.takeWork();
        else await Promise.race(this.sessions.values());
      }
    } catch (error) {
      if (signal.aborted) return;
      this.stop('clean');
      throw error;
    } finally {
      await Promise.all([...this.sessions.values(), handingIn]);
    }
  }

  stop(how: How): void {
    this.stopping.abort();
    for (const service of this.services) service.ending.end(how);
  }

  private async takeWork(): Promise<void> {
    const work = await this.poll();
    if (!work) return;
    const item = new WorkItem(work, this.settings);
    try {
      await item.acknowledge(AbortSignal.timeout(ACK_LIMIT_MS));
    } catch (error) {
      // The server offers it again, if it is still to be done.
      return item.report('warn', `The work could not be taken. ${messageOf(error)}`);
    }
    if (this.stopping.signal.aborted) await item.stop();
    else this.serve(item);
  }

  private async poll(): Promise<Work | null> {
    const { api, environmentId, runnerId, workerId, report } = this.settings;
    const path = route`/v1/environments/${environmentId}/work/poll`;
    const options = { headers: { 'anthropic-worker-id': workerId }, timeoutMs: POLL_MS + 10_000 };
    let wasDown = false;
    const work = await persist(
      // After a failure it does not wait, so as to say at once that the server is back.
      (signal) =>
        api.poll<Work>(path, { block_ms: wasDown ? 0 : POLL_MS, runner_id: runnerId }, { ...options, signal }),
      this.stopping.signal,
      (error) => {
        wasDown = true;
        report({ level: 'warn', text: `${error.message} Trying again until it answers.` });
      },
    );
    if (wasDown) report({ level: 'info', text: 'The server is back.' });
    return work;
  }

  private serve(item: WorkItem): void {
    const service = new Service(item, this.settings);
    const ended = service.run(this.sessions.get(item.sessionId)).finally(() => {
      this.services.delete(service);
      if (this.sessions.get(item.sessionId) === ended) this.sessions.delete(item.sessionId);
    });
    this.services.add(service);
    this.sessions.set(item.sessionId, ended);
  }
}

/** Throws at once if a folder in `options` cannot be used. */
export function startRunner(options: RunnerOptions): Runner {
  const poller = new Poller(settingsOf(options));
  const done = poller.run();
  const ended = done.catch(() => undefined);
  return {
    done,
    stop(how) {
      poller.stop(how);
      return ended;
    },
  };
}
