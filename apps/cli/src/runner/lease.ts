import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, persist } from '#libs/client';
import { FIRST_HEARTBEAT } from '#libs/contract';
import type { WorkItem } from './work-item.js';

const LEAST_SECONDS = 30;
/** So that one heartbeat may hang, and the next still be in time. */
const BEATS_PER_LEASE = 3;

/** Holds a work item by heartbeats, until it is released. */
export class Lease {
  private readonly released = new AbortController();
  private last: string = FIRST_HEARTBEAT;
  /** As asked for, and then as the server has granted it. */
  private seconds: number;
  private expiry?: NodeJS.Timeout;

  /** `giveUp` is called when the item's tools must end. */
  constructor(
    private readonly item: WorkItem,
    private readonly heartbeatMs: number,
    private readonly giveUp: () => void,
  ) {
    this.seconds = Math.max(LEAST_SECONDS, Math.ceil((heartbeatMs * BEATS_PER_LEASE) / 1000));
  }

  /** Resolves once the first heartbeat has been answered, or the item has been given up. */
  async take(): Promise<void> {
    this.expireAfter(performance.now());
    if (await this.beat()) void this.keep();
  }

  release(): void {
    this.released.abort();
    clearTimeout(this.expiry);
  }

  private get shareMs(): number {
    return (this.seconds * 1000) / BEATS_PER_LEASE;
  }

  private async keep(): Promise<void> {
    const { signal } = this.released;
    do await sleep(Math.min(this.heartbeatMs, this.shareMs), undefined, { signal }).catch(() => undefined);
    while (!signal.aborted && (await this.beat()));
  }

  private async beat(): Promise<boolean> {
    try {
      await persist((signal) => this.renew(signal), this.released.signal);
    } catch (error) {
      this.lose(messageOf(error));
    }
    return !this.released.signal.aborted;
  }

  private async renew(signal: AbortSignal): Promise<void> {
    const sentAt = performance.now();
    const query = { expected_last_heartbeat: this.last, desired_ttl_seconds: this.seconds };
    const answer = await this.item.heartbeat(query, this.shareMs, signal);
    if (signal.aborted) return;
    if (!answer.lease_extended || answer.state === 'stopping') {
      this.release();
      return this.giveUp();
    }
    [this.last, this.seconds] = [answer.last_heartbeat, answer.ttl_seconds];
    this.expireAfter(sentAt);
  }

  /** Counted from the sending, so that our tools end before the server can give the session to another runner. */
  private expireAfter(sentAt: number): void {
    clearTimeout(this.expiry);
    const leftMs = sentAt + this.seconds * 1000 - performance.now();
    this.expiry = setTimeout(() => this.lose(`No heartbeat got through for ${this.seconds} s.`), leftMs);
  }

  private lose(reason: string): void {
    if (this.released.signal.aborted) return;
    this.item.report('warn', `The lease is lost. ${reason}`);
    this.release();
    this.giveUp();
  }
}
