import { Injectable } from '@nestjs/common';
import { newId, type MaintenanceStatus } from '#libs/contract';
import { after, Clock } from './clock.js';
import { Database } from './database/database.js';
import { lockKey } from './database/locks.js';
import type { Tx } from './database/transaction.js';
import { AppError } from './errors.js';

/** Longer than any readiness check. */
const LEASE_MS = 60_000;

/**
 * The barrier that stops sessions from being created or resumed. An admission shares its lock and raising it takes the
 * lock whole, so once that returns, the only admissions left are those that hold a lease.
 */
@Injectable()
export class Maintenance {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  /** The first thing that an admission does. */
  async admit(tx: Tx): Promise<void> {
    const [, active] = await Promise.all([tx.lock('maintenance', '', 'shared'), this.isActive(tx)]);
    if (active) throw new AppError('maintenance');
  }

  /** When in doubt, it is up. */
  async isActive(tx: Pick<Tx, 'sql'>): Promise<boolean> {
    const [state] = await tx.sql<{ active: boolean }>`SELECT active FROM maintenance`;
    return state?.active ?? true;
  }

  /** Keeps an admission counted, and what it `holds` from being pruned, while it calls out between two transactions. */
  async lease(tx: Tx, holds: string): Promise<string> {
    const [id, now] = [newId('lease'), this.clock.now()];
    await tx.sql`
      DELETE FROM admission_leases
       WHERE id IN (SELECT id FROM admission_leases WHERE expires_at <= ${now} FOR UPDATE SKIP LOCKED)`;
    await tx.sql`INSERT INTO admission_leases (id, holds, expires_at) VALUES (${id}, ${holds}, ${after(now, LEASE_MS)})`;
    return id;
  }

  /** False if the lease had run out, so that the admission was no longer counted. */
  async release(tx: Tx, id: string): Promise<boolean> {
    const [lease] = await tx.sql<{
      expiresAt: Date;
    }>`DELETE FROM admission_leases WHERE id = ${id} RETURNING expires_at`;
    return lease !== undefined && lease.expiresAt > this.clock.now();
  }

  async held(tx: Tx): Promise<string[]> {
    const leases = await tx.sql<{
      holds: string;
    }>`SELECT holds FROM admission_leases WHERE expires_at > ${this.clock.now()}`;
    return leases.map(({ holds }) => holds);
  }

  status(): Promise<MaintenanceStatus> {
    return this.db.withoutTenant(async (tx) => {
      // Locks before leases: an admission goes from the one to the other, and so is not missed in between.
      const [locks] = await tx.sql<{ count: number }>`
        SELECT count(*)::int FROM pg_locks
         WHERE locktype = 'advisory' AND mode = 'ShareLock' AND granted
           AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
           AND (classid::int8 << 32 | objid::int8) = ${lockKey('maintenance')}`;
      const [leases] = await tx.sql<{ count: number }>`SELECT count_admission_leases(${this.clock.now()}) AS count`;
      return { active: await this.isActive(tx), admissions: (locks?.count ?? 0) + (leases?.count ?? 0) };
    });
  }

  async set(active: boolean): Promise<MaintenanceStatus> {
    try {
      await this.db.withoutTenant(async (tx) => {
        await tx.lock('maintenance', '');
        await tx.sql`SELECT set_config('synchronous_commit', 'on', true)`;
        await tx.sql`INSERT INTO maintenance VALUES (true, ${active}) ON CONFLICT (id) DO UPDATE SET active = ${active}`;
      });
    } catch (cause) {
      // A commit whose answer was lost may have taken effect, so the state is read and not assumed.
      const state = await this.status().catch(() => ({ active: true, admissions: null }));
      throw new AppError('maintenance_durability_failed', { cause, details: { ...state, recovery_required: true } });
    }
    return this.status();
  }
}
