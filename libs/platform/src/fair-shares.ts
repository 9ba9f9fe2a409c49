import { AppError } from './errors.js';

/** A tenant may hold this many times what it leaves free. So of 10, the first can take 7, the next 2 and a third 1. */
const GREED = 3;

interface Waiter {
  amount: number;
  settle(refusal?: AppError): void;
}

/**
 * Shares something scarce among tenants. However long one keeps what it has, some is left for the others, and what
 * comes free goes to the one that holds least. A tenant's own requests are served in their order.
 */
export class FairShares {
  private readonly held = new Map<string, number>();
  private readonly queues = new Map<string, Set<Waiter>>();
  private free: number;

  constructor(
    private readonly what: string,
    private readonly capacity: number,
    private readonly patienceMs: number,
  ) {
    this.free = capacity;
  }

  get taken(): number {
    return this.capacity - this.free;
  }

  get waiting(): number {
    return [...this.queues.values()].reduce((sum, queue) => sum + queue.size, 0);
  }

  /** Gives a promise only if there is a wait, which ends in a 503 if it is too long. */
  take(tenantId: string, amount = 1): Promise<void> | undefined {
    if (this.queues.has(tenantId) || !this.fits(tenantId, amount)) return this.wait(tenantId, amount);
    this.count(tenantId, amount);
    return undefined;
  }

  giveBack(tenantId: string, amount = 1): void {
    this.count(tenantId, -amount);
    this.serve();
  }

  refuseWaiting(refusal: AppError): void {
    for (const queue of this.queues.values()) for (const waiter of queue) waiter.settle(refusal);
  }

  private heldBy(tenantId: string): number {
    return this.held.get(tenantId) ?? 0;
  }

  private fits(tenantId: string, amount: number): boolean {
    const [held, left] = [this.heldBy(tenantId), this.free - amount];
    return left >= 0 && (held === 0 || held + amount <= GREED * left);
  }

  private count(tenantId: string, amount: number): void {
    const held = this.heldBy(tenantId) + amount;
    if (held === 0) this.held.delete(tenantId);
    else this.held.set(tenantId, held);
    this.free -= amount;
  }

  private wait(tenantId: string, amount: number): Promise<void> {
    const queue = this.queues.get(tenantId) ?? new Set();
    this.queues.set(tenantId, queue);
    return new Promise((resolve, reject) => {
      const waiter: Waiter = {
        amount,
        settle: (refusal) => {
          clearTimeout(timer);
          queue.delete(waiter);
          if (queue.size === 0) this.queues.delete(tenantId);
          if (refusal) reject(refusal);
          else resolve();
        },
      };
      const timer = setTimeout(() => {
        const cause = new Error(`No ${this.what} came free within ${this.patienceMs} ms.`);
        waiter.settle(new AppError('dependency_unavailable', { cause }));
        this.serve();
      }, this.patienceMs);
      queue.add(waiter);
    });
  }

  private serve(): void {
    for (let next; (next = this.findNext());) {
      const { tenantId, queue, waiter } = next;
      // To the back, so that tenants who hold the same take turns.
      this.queues.delete(tenantId);
      this.queues.set(tenantId, queue);
      this.count(tenantId, waiter.amount);
      waiter.settle();
    }
  }

  private findNext(): { tenantId: string; queue: Set<Waiter>; waiter: Waiter } | undefined {
    let next;
    for (const [tenantId, queue] of this.queues) {
      const [waiter] = queue;
      if (!waiter || !this.fits(tenantId, waiter.amount)) continue;
      if (!next || this.heldBy(tenantId) < this.heldBy(next.tenantId)) next = { tenantId, queue, waiter };
    }
    return next;
  }
}
