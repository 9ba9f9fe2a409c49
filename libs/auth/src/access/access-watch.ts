import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { AppError, Database, Log, type Tx } from '#libs/platform';
import type { Principal } from './principal.js';
import { Principals } from './principals.js';

const INTERVAL_MS = 2000;

interface Watcher {
  principal: Principal;
  onLoss: () => void;
}

/**
 * Tells a long request that its caller has lost some of the access that it began with. It asks the database and waits
 * for no message, so it holds on every process, and for a credential that merely expires.
 */
@Injectable()
export class AccessWatch implements OnModuleInit, OnModuleDestroy {
  /** By tenant. */
  private readonly watchers = new Map<string, Set<Watcher>>();
  private readonly checking = new Map<string, Promise<void>>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly db: Database,
    private readonly principals: Principals,
    private readonly log: Log,
  ) {}

  onModuleInit(): void {
    this.timer = setInterval(() => this.checkAll(), INTERVAL_MS).unref();
  }

  async onModuleDestroy(): Promise<void> {
    clearInterval(this.timer);
    await Promise.all(this.checking.values());
  }

  /** Returns the way to stop watching. */
  watch(principal: Principal, onLoss: () => void): () => void {
    const watcher = { principal, onLoss };
    const ofTenant = this.watchers.get(principal.tenantId) ?? new Set();
    this.watchers.set(principal.tenantId, ofTenant.add(watcher));
    return () => {
      if (ofTenant.delete(watcher) && ofTenant.size === 0) this.watchers.delete(principal.tenantId);
    };
  }

  async demandStillHeld(tx: Tx, principal: Principal): Promise<void> {
    if (!covers(await this.principals.refresh(tx, principal), principal)) throw new AppError('auth_required');
  }

  private checkAll(): void {
    for (const [tenantId, watchers] of this.watchers) {
      if (this.checking.has(tenantId)) continue;
      const check = this.db
        .inTenant(tenantId, (tx) => this.check(tx, [...watchers]))
        .catch((error: unknown) => this.log.warn('could not check the access of open streams', { error }))
        .finally(() => this.checking.delete(tenantId));
      this.checking.set(tenantId, check);
    }
  }

  private async check(tx: Tx, watchers: Watcher[]): Promise<void> {
    const current = await this.principals.refreshAll(
      tx,
      watchers.map(({ principal }) => principal),
    );
    for (const [index, { principal, onLoss }] of watchers.entries()) if (!covers(current[index], principal)) onLoss();
  }
}

function covers(now: Principal | undefined, before: Principal): boolean {
  return (
    now !== undefined &&
    now.grant?.work?.stage === before.grant?.work?.stage &&
    before.permissions.every((scope) => now.permissions.includes(scope)) &&
    before.workspaceIds.every((id) => now.workspaceIds.includes(id))
  );
}
