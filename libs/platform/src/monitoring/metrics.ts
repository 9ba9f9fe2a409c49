import { Injectable } from '@nestjs/common';
import { collectDefaultMetrics, Registry, type Gauge } from 'prom-client';
import { Clock } from '../clock.js';
import { Database } from '../database/database.js';
import type { JobQueue } from '../jobs/queue.js';
import { Log } from '../log.js';
import { VERSION } from '../package-root.js';
import { Activity } from './activity.js';
import { readBacklog } from './backlog.js';
import { gauge, gaugeBy } from './gauge.js';
import { Source } from './source.js';

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

let ofNode: Registry | undefined;

/** Its observers cannot be stopped, so there is one for the process, begun by the first scrape. */
function nodeMetrics(): Registry {
  if (ofNode) return ofNode;
  ofNode = new Registry();
  collectDefaultMetrics({ register: ofNode });
  // Gauges that are named like counters, and only sum up others.
  for (const name of ['handles', 'requests', 'resources']) ofNode.removeSingleMetric(`nodejs_active_${name}_total`);
  return ofNode;
}

async function readQueue(queue: JobQueue): Promise<Gauge[]> {
  const use = await queue.measure();
  return [
    gaugeBy('carryover_queue_jobs', 'Jobs in the queue.', ['state', ['waiting', 'active']], (state) => use[state]),
    gauge('carryover_queue_age_seconds', 'How long the oldest waiting job has been queued.', use.ageMs / 1000),
  ];
}

/** Composes the answer to a scrape. `docs/monitoring.md` describes each metric. */
@Injectable()
export class Metrics {
  private readonly sources = new Map<'database' | 'queue', Source>();

  constructor(
    private readonly activity: Activity,
    private readonly db: Database,
    private readonly log: Log,
    clock: Clock,
  ) {
    this.addSource('database', () => db.withoutTenant((tx) => readBacklog(tx, clock.now())));
  }

  /** Only a worker is connected to the queue. */
  watchQueue(queue: JobQueue): void {
    this.addSource('queue', () => readQueue(queue));
  }

  async scrape(): Promise<string> {
    // First, or the scrape's own connection would count as busy.
    const own = this.readProcess();
    const outside = await Promise.all(
      [...this.sources].map(async ([name, source]) => {
        const gauges = await source.read();
        return [gauge(`carryover_${name}_up`, `Whether the ${name} answered.`, gauges ? 1 : 0), ...(gauges ?? [])];
      }),
    );
    const registry = Registry.merge([this.activity.registry, nodeMetrics()]);
    for (const reading of [...own, ...outside.flat()]) registry.registerMetric(reading);
    return registry.metrics();
  }

  private addSource(name: 'database' | 'queue', ask: () => Promise<Gauge[]>): void {
    this.sources.set(name, new Source(ask, (error) => this.log.warn(`could not measure the ${name}`, { error })));
  }

  private readProcess(): Gauge[] {
    const { size, busy, waiting } = this.db.poolUse;
    const { requests, streams } = this.activity.underWay;
    return [
      gaugeBy('carryover_build_info', "The process's version.", ['version', [VERSION]], () => 1),
      gauge('carryover_http_requests_in_flight', 'Requests under way, streams aside.', requests),
      gauge('carryover_streams_open', 'Open streams of events.', streams),
      gauge('carryover_pool_max_connections', 'The most connections that the pool opens.', size),
      gauge('carryover_pool_busy_connections', 'Connections in use.', busy),
      gauge('carryover_pool_waiting_transactions', 'Transactions that wait for a connection.', waiting),
    ];
  }
}
