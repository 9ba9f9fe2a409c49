import { Injectable } from '@nestjs/common';
import { newId, type ErrorCode } from '#libs/contract';
import { Clock } from '../clock.js';
import { Database } from '../database/database.js';
import { Notifier, type Watch } from '../database/notifier.js';
import type { Tx } from '../database/transaction.js';
import type { Job, JobKind } from './job.js';

/** The relay serves every tenant, so its hint is of none. */
const DUE = { tenantId: '', subjectId: 'outbox' };

/**
 * Work that is owed. A row is written with the change that calls for it and deleted with its result, and is offered
 * to the queue again and again in between. So a lost job, a dead worker and an emptied Redis all recover alike.
 */
@Injectable()
export class Outbox {
  constructor(
    private readonly db: Database,
    private readonly notifier: Notifier,
    private readonly clock: Clock,
  ) {}

  /**
   * Makes sure that a job for the subject runs by `dueAt`. Call it under the lock that the handler takes: a job that
   * is already owed then counts, since it will see this transaction's work.
   */
  async schedule(tx: Tx, kind: JobKind, subjectId: string, dueAt: Date): Promise<void> {
    await this.owe(tx, tx.sql, { kind, subjectId, dueAt });
  }

  /** As `schedule`, with no round trip of its own. */
  defer(tx: Tx, kind: JobKind, subjectId: string, dueAt: Date): void {
    this.owe(tx, tx.defer, { kind, subjectId, dueAt });
  }

  private owe<Result>(
    tx: Tx,
    send: (strings: TemplateStringsArray, ...values: unknown[]) => Result,
    { kind, subjectId, dueAt }: { kind: JobKind; subjectId: string; dueAt: Date },
  ): Result {
    const now = this.clock.now();
    if (dueAt <= now) this.notifier.changed(tx, DUE.subjectId, DUE.tenantId);
    return send`
      INSERT INTO outbox (id, kind, subject_id, due_at, first_due_at)
      SELECT ${newId('job')}, ${kind}, ${subjectId}, ${dueAt}, ${dueAt > now ? dueAt : now}
       WHERE NOT EXISTS (SELECT FROM outbox WHERE subject_id = ${subjectId} AND kind = ${kind} AND due_at <= ${dueAt})`;
  }

  /** Notices a job that is due as soon as it is written. */
  watch(cancel: AbortSignal): Watch {
    return this.notifier.watch(DUE.tenantId, DUE.subjectId, cancel);
  }

  /** Runs `work` in the transaction that settles the job, unless another delivery has settled it. */
  complete(job: Job, work: (tx: Tx, subjectId: string) => Promise<void>): Promise<void> {
    return this.db.inTenant(job.tenantId, async (tx) => {
      const [owed] = await tx.sql<{ subjectId: string }>`DELETE FROM outbox WHERE id = ${job.id} RETURNING subject_id`;
      if (owed) await work(tx, owed.subjectId);
    });
  }

  /** For a job that works in several transactions before it is settled. Nothing, if it has been. */
  async subjectOf(job: Job): Promise<string | undefined> {
    const [owed] = await this.db.inTenant(
      job.tenantId,
      (tx) => tx.sql<{ subjectId: string }>`SELECT subject_id FROM outbox WHERE id = ${job.id}`,
    );
    return owed?.subjectId;
  }

  takeDue(limit: number): Promise<Job[]> {
    return this.db.withoutTenant((tx) => tx.sql<Job>`SELECT * FROM offer_due_jobs(${this.clock.now()}, ${limit})`);
  }

  async recordFailure(job: Job, code: ErrorCode): Promise<void> {
    await this.db.inTenant(job.tenantId, (tx) => tx.sql`UPDATE outbox SET last_error = ${code} WHERE id = ${job.id}`);
  }
}
