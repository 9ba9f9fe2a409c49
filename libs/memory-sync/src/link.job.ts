import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Members } from '#libs/auth';
import { Duration, newId, type LinkFailure } from '#libs/contract';
import { GuardedWrites } from '#libs/memory';
import { after, Clock, Database, Handles, Log, Outbox, type Job, type JobHandler, type Tx } from '#libs/platform';
import { Secrets } from '#libs/workspaces';
import { GitSync } from './git/git-sync.js';
import { LeaseLostError, LinkRun } from './link-run.js';
import { failureOf, isLeased, type Link } from './link.js';
import { Links } from './links.js';
import { WebSync } from './web/web-sync.js';

const RUN_MS = 240_000;
const FLUSH_MS = 30_000;
/** Between the end of a run's time and that of its lease. */
const LEASE_MARGIN_MS = 30_000;
const RUNS_PER_TENANT = 3;
const BUSY_RETRY_MS = 2000;
const BACKOFF_MS = { first: 30_000, longest: 3_600_000 };
const SKIPPED_SHOWN = 100;

const timeFor = (link: Link): number => (link.flushSessionId ? FLUSH_MS : RUN_MS);

/**
 * Takes a link's lease, and runs it beside the queue and not in one of its few slots, so that a slow remote holds up
 * nothing else. The job that it leaves for the end of the lease takes over if this worker dies.
 */
@Injectable()
@Handles('link.sync')
export class LinkJob implements JobHandler, OnModuleDestroy {
  private readonly running = new Map<AbortController, Promise<void>>();
  private isStopping = false;

  constructor(
    private readonly db: Database,
    private readonly links: Links,
    private readonly git: GitSync,
    private readonly web: WebSync,
    private readonly secrets: Secrets,
    private readonly writes: GuardedWrites,
    private readonly members: Members,
    private readonly outbox: Outbox,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  async onModuleDestroy(): Promise<void> {
    this.isStopping = true;
    for (const run of this.running.keys()) run.abort();
    await Promise.all(this.running.values());
  }

  async run(job: Job): Promise<void> {
    let run: LinkRun | undefined;
    const cancel = new AbortController();
    if (this.isStopping) return;
    await this.outbox.complete(job, async (tx, id) => {
      run = await this.lease(tx, id, cancel.signal);
    });
    if (!run) return;
    const timer = setTimeout(() => cancel.abort(), this.isStopping ? 0 : timeFor(run.link));
    const ended = this.carryOut(run)
      .catch((error: unknown) => this.log.error("could not record a link's run", { error }))
      .finally(() => {
        clearTimeout(timer);
        this.running.delete(cancel);
      });
    this.running.set(cancel, ended);
  }

  private async lease(tx: Tx, id: string, signal: AbortSignal): Promise<LinkRun | undefined> {
    await this.links.lock(tx);
    const [link] = await this.links.list(tx, { id, paused: false });
    if (!link) return undefined;
    const now = this.clock.now();
    const later = await this.notBefore(tx, link, now);
    if (later) return this.links.wake(tx, id, later).then(() => undefined);

    const lease = { leaseId: newId('lease'), leaseExpiresAt: after(now, timeFor(link) + LEASE_MARGIN_MS) };
    await this.links.update(tx, id, { ...lease, nextRunAt: null, allowMassDelete: false });
    await this.links.wake(tx, id, lease.leaseExpiresAt);
    const { workspaceId } = await tx.prisma.memoryStore.findFirstOrThrow({ where: { id: link.storeId } });
    const services = { db: this.db, writes: this.writes, members: this.members };
    return new LinkRun({ ...link, ...lease }, signal, await this.secrets.resolver(tx, workspaceId), services);
  }

  private async notBefore(tx: Tx, link: Link, now: Date): Promise<Date | null> {
    if (isLeased(link, now)) return link.leaseExpiresAt;
    if (link.nextRunAt && link.nextRunAt > now) return link.nextRunAt;
    const running = await tx.prisma.memoryLink.count({ where: { leaseExpiresAt: { gt: now } } });
    // Flushes are short, and have places of their own.
    return running >= RUNS_PER_TENANT * (link.flushSessionId ? 2 : 1) ? after(now, BUSY_RETRY_MS) : null;
  }

  private async carryOut(run: LinkRun): Promise<void> {
    const { tenantId, settings, id } = run.link;
    let failure: LinkFailure | null;
    try {
      await (settings.kind === 'git' ? this.git.sync(run, settings) : this.web.sync(run, settings));
      failure = run.isHoldingBack ? 'mass_delete' : null;
    } catch (error) {
      if (error instanceof LeaseLostError) return;
      failure = run.signal.aborted ? 'timed_out' : (failureOf(error) ?? 'internal');
      if (failure === 'internal') this.log.error('a link failed', { link_id: id, error });
    }
    await this.db.inTenant(tenantId, (tx) => this.finish(tx, run, failure));
  }

  private async finish(tx: Tx, { link, skipped }: LinkRun, failure: LinkFailure | null): Promise<void> {
    await this.links.lock(tx);
    const [current] = await this.links.list(tx, { id: link.id, leaseId: link.leaseId });
    if (!current) return;
    const now = this.clock.now();
    const released = { leaseId: null, leaseExpiresAt: null };
    if (this.isStopping && failure === 'timed_out') return this.links.requestRun(tx, link.id, released);

    // Held-back deletions are no fault of the remote's, so all else goes on at the usual pace.
    const failures = failure && failure !== 'mass_delete' ? current.failures + 1 : 0;
    const backoffMs = Math.min(BACKOFF_MS.first * 2 ** (failures - 1), BACKOFF_MS.longest);
    const nextRunAt = current.nextRunAt ?? after(now, failures > 0 ? backoffMs : Duration.parse(current.cadence));
    const lastFlush = link.flushSessionId
      ? { session_id: link.flushSessionId, at: now.toISOString(), left: await this.links.countPending(tx, link.id) }
      : undefined;
    if (failure)
      this.log.warn('a link did not finish', { link_id: link.id, store_id: link.storeId, failure, ...lastFlush });
    await this.links.update(tx, link.id, {
      ...released,
      nextRunAt,
      failure,
      failures,
      lastFlush,
      flushSessionId: current.flushSessionId === link.flushSessionId ? null : undefined,
      lastRunAt: now,
      lastSuccessAt: failure ? undefined : now,
      skipped: await tx.masked([...skipped].slice(0, SKIPPED_SHOWN).map(([path, code]) => ({ path, code }))),
    });
    await this.links.wake(tx, link.id, nextRunAt);
  }
}
