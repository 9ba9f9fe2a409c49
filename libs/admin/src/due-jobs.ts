import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Tenants } from '#libs/auth';
import { AppError, Clock, Database, JOB_KINDS, parse } from '#libs/platform';

export interface DueJob {
  id: string;
  tenant: string;
  kind: string;
  subject_id: string;
  /** How often it has been offered to the queue. */
  attempts: number;
  /** An error's code. The log has the rest, under the job's id. */
  last_error: string | null;
  due_since: string;
  next_attempt_at: string;
}

export interface JobFilter {
  tenant?: string;
  kind?: string;
  /** Also those that are due and have not failed. */
  waiting?: boolean;
}

interface JobRow {
  tenantId: string;
  id: string;
  tenant: string;
  kind: string;
  subjectId: string;
  attempts: number;
  lastError: string | null;
  dueSince: Date;
  nextOfferAt: Date;
  total: number;
}

const Kind = z.object({ kind: z.enum(JOB_KINDS).optional() });

function toDueJob(row: JobRow): DueJob {
  return {
    id: row.id,
    tenant: row.tenant,
    kind: row.kind,
    subject_id: row.subjectId,
    attempts: row.attempts,
    last_error: row.lastError,
    due_since: row.dueSince.toISOString(),
    next_attempt_at: row.nextOfferAt.toISOString(),
  };
}

/** The jobs that are due and not done, in every tenant. */
@Injectable()
export class DueJobs {
  constructor(
    private readonly db: Database,
    private readonly tenants: Tenants,
    private readonly clock: Clock,
  ) {}

  /** The oldest first. */
  async list(filter: JobFilter, limit: number): Promise<{ data: DueJob[]; total: number }> {
    const rows = await this.find(filter, { limit });
    return { data: rows.map(toDueJob), total: rows[0]?.total ?? 0 };
  }

  /** Ends the wait of the jobs with these ids, or else of all that have failed. An unknown id changes nothing. */
  async retry(filter: JobFilter, ids?: string[]): Promise<{ retried: string[] }> {
    const rows = await this.find({ ...filter, waiting: ids !== undefined }, { ids });
    const unknown = ids?.filter((id) => !rows.some((row) => row.id === id)) ?? [];
    if (unknown.length > 0) {
      const message = `No such job is due: ${unknown.join(', ')}. It may have succeeded since, or its id may not be whole. Nothing was retried.`;
      throw new AppError('not_found', { message });
    }

    for (const tenantId of new Set(rows.map((row) => row.tenantId))) {
      const own = rows.filter((row) => row.tenantId === tenantId).map(({ id }) => id);
      await this.makeDue(tenantId, own);
    }
    return { retried: rows.map(({ id }) => id) };
  }

  /** A job whose row is locked is being run or offered at this moment. */
  private async makeDue(tenantId: string, ids: string[]): Promise<void> {
    await this.db.inTenant(
      tenantId,
      (tx) => tx.sql`
        UPDATE outbox SET due_at = least(due_at, ${this.clock.now()})
         WHERE id IN (SELECT id FROM outbox WHERE id = ANY (${ids}) FOR NO KEY UPDATE SKIP LOCKED)`,
    );
  }

  private async find(
    { tenant, kind, waiting = false }: JobFilter,
    { ids, limit }: { ids?: string[]; limit?: number },
  ): Promise<JobRow[]> {
    parse(Kind, { kind });
    if (tenant !== undefined && !(await this.tenants.findId(tenant)))
      throw new AppError('not_found', { message: `There is no tenant ${tenant}.` });
    return this.db.withoutTenant(
      (tx) => tx.sql<JobRow>`
        SELECT j.*, t.slug AS tenant, (count(*) OVER ())::int AS total
          FROM list_due_jobs(${this.clock.now()}) j JOIN list_tenants(${tenant ?? null}) t ON t.id = j.tenant_id
         WHERE (${waiting} OR j.last_error IS NOT NULL) AND j.kind = coalesce(${kind ?? null}, j.kind)
           AND coalesce(j.id = ANY (${ids ?? null}), true)
         ORDER BY j.due_since, j.id LIMIT ${limit ?? null}`,
    );
  }
}
