import type { Gauge } from 'prom-client';
import type { Reader } from '../database/transaction.js';
import { JOB_KINDS } from '../jobs/job.js';
import { gauge, gaugeBy } from './gauge.js';

const BY_JOB = ['kind', JOB_KINDS] as const;
const BY_LEASE = ['kind', ['step', 'work_item', 'link', 'admission']] as const;
const BY_LINK_STATE = ['state', ['idle', 'running', 'failing', 'paused']] as const;

function secondsSince(now: Date, ...times: (Date | null | undefined)[]): number {
  return Math.max(0, ...times.map((time) => (now.getTime() - (time ?? now).getTime()) / 1000));
}

/** What the whole installation owes and holds. Every process reads the same. */
export async function readBacklog(tx: Reader, now: Date): Promise<Gauge[]> {
  const parts = await Promise.all([readOutbox(tx, now), readLeases(tx, now), readLinks(tx, now), readBarrier(tx)]);
  return parts.flat();
}

async function readOutbox(tx: Reader, now: Date): Promise<Gauge[]> {
  const rows = await tx.sql<{ kind: string; due: number; failing: number; since: Date }>`
    SELECT kind, count(*)::int AS due, count(last_error)::int AS failing, min(due_since) AS since
      FROM list_due_jobs(${now}) GROUP BY kind`;
  const jobs = new Map(rows.map((row) => [row.kind, row]));
  return [
    gaugeBy('carryover_outbox_due_jobs', 'Jobs that are due and not done.', BY_JOB, (kind) => jobs.get(kind)?.due),
    gaugeBy('carryover_outbox_failing_jobs', 'Due jobs that have failed.', BY_JOB, (kind) => jobs.get(kind)?.failing),
    gaugeBy('carryover_outbox_lag_seconds', 'How long the oldest job has been due.', BY_JOB, (kind) =>
      secondsSince(now, jobs.get(kind)?.since),
    ),
  ];
}

async function readLeases(tx: Reader, now: Date): Promise<Gauge[]> {
  const rows = await tx.sql<{ kind: string; held: number; overdue: number }>`SELECT * FROM count_leases(${now})`;
  const leases = new Map(rows.map((row) => [row.kind, row]));
  return [
    gaugeBy('carryover_leases_held', 'Leases that have not run out.', BY_LEASE, (kind) => leases.get(kind)?.held),
    gaugeBy(
      'carryover_leases_overdue',
      'Leases that have run out and are not cleared up.',
      BY_LEASE,
      (kind) => leases.get(kind)?.overdue,
    ),
  ];
}

async function readLinks(tx: Reader, now: Date): Promise<Gauge[]> {
  const rows = await tx.sql<{ state: string; count: number; dueSince: Date | null; failingSince: Date | null }>`
    SELECT * FROM count_links(${now})`;
  const counts = new Map(rows.map(({ state, count }) => [state, count]));
  const lag = secondsSince(now, ...rows.map(({ dueSince }) => dueSince));
  const failing = secondsSince(now, ...rows.map(({ failingSince }) => failingSince));
  return [
    gaugeBy('carryover_links', 'Links of memory stores.', BY_LINK_STATE, (state) => counts.get(state)),
    gauge('carryover_link_lag_seconds', 'How long the most overdue link has waited for its run.', lag),
    gauge('carryover_link_failing_seconds', 'The longest that a failing link has gone without success.', failing),
  ];
}

async function readBarrier(tx: Reader): Promise<Gauge[]> {
  const [state] = await tx.sql<{ active: boolean }>`SELECT active FROM maintenance`;
  return [gauge('carryover_maintenance_active', 'Whether the barrier is up.', Number(state?.active ?? true))];
}
