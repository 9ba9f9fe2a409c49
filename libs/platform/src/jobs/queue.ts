import { createPostgresBackend, Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import type { Config } from '../config.js';
import { connectionOptions } from '../database/connection.js';
import type { Installation } from '../database/installation.js';
import type { Job } from './job.js';
import { createPollingBackend, scopedPool } from './pooled-queue.js';

const NAME = 'jobs';
const CONCURRENCY = 4;

export interface QueueUse {
  waiting: number;
  active: number;
  /** Of the job that has waited longest. */
  ageMs: number;
}

export interface JobQueue {
  measure(): Promise<QueueUse>;
  offer(jobs: Job[]): Promise<void>;
  /** Waits for the jobs under way. */
  close(): Promise<void>;
}

export interface Consumer {
  run: (job: Job) => Promise<void>;
  onError: (error: Error) => void;
}

/** Opens both ends of the queue: on Redis if one is configured, and otherwise on Postgres. */
export function openQueue(config: Config, installation: Installation, consumer: Consumer): JobQueue {
  const process = ({ data }: { data: Job }): Promise<void> => consumer.run(data);
  const { queue, worker, disconnect } = openEnds(config, installation, process, consumer.onError);
  queue.on('error', consumer.onError);
  worker.on('error', consumer.onError);

  return {
    async measure() {
      const { waiting = 0, active = 0 } = await queue.getJobCounts('waiting', 'active');
      const [oldest] = await queue.getWaiting(0, 0);
      return { waiting, active, ageMs: oldest ? Math.max(0, Date.now() - oldest.timestamp) : 0 };
    },
    async offer(jobs) {
      // The id keeps a job that still waits from being queued twice. Retrying is the outbox's work, so nothing is kept.
      const opts = { removeOnComplete: true, removeOnFail: true };
      await queue.addBulk(jobs.map((job) => ({ name: job.kind, data: job, opts: { ...opts, jobId: job.id } })));
    },
    async close() {
      await worker.close();
      await queue.close();
      await disconnect();
    },
  };
}

type Process = (delivery: { data: Job }) => Promise<void>;

function openEnds(config: Config, installation: Installation, process: Process, onError: Consumer['onError']) {
  const { redisUrl, directDatabaseUrl, databaseUrl } = config;
  if (redisUrl) return onRedis(redisUrl, installation, process, onError);
  if (installation.isPooled && !directDatabaseUrl) return onPooler(databaseUrl, installation, process);
  return onPostgres(directDatabaseUrl ?? databaseUrl, installation, process);
}

function onRedis(url: string, { id }: Installation, process: Process, onError: Consumer['onError']) {
  const connection = new Redis(url, { maxRetriesPerRequest: null }).on('error', onError);
  // Installations that share a Redis must not take each other's jobs.
  const options = { connection, prefix: `carryover:${id}` };
  return {
    queue: new Queue(NAME, options),
    worker: new Worker(NAME, process, { ...options, concurrency: CONCURRENCY }),
    disconnect: () => connection.disconnect(),
  };
}

function onPostgres(url: string, { appRole }: Installation, process: Process) {
  const role = appRole.replace(/[\\\s]/g, '\\$&');
  const connection = { ...connectionOptions(url), max: 2, options: `-c role=${role}` };
  return {
    queue: new Queue(NAME, { connection }, createPostgresBackend),
    worker: new Worker(NAME, process, { connection, concurrency: CONCURRENCY }, createPostgresBackend),
    disconnect: () => undefined,
  };
}

function onPooler(url: string, { appRole }: Installation, process: Process) {
  const connection = scopedPool(url, appRole);
  return {
    queue: new Queue(NAME, { connection }, createPollingBackend),
    worker: new Worker(NAME, process, { connection, concurrency: CONCURRENCY }, createPollingBackend),
    disconnect: () => connection.end(),
  };
}
