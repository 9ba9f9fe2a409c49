import type { ServerResponse } from 'node:http';
import { Injectable } from '@nestjs/common';
import { Counter, Histogram, Registry } from 'prom-client';
import { JOB_KINDS, type JobKind } from '../jobs/job.js';

export interface Answered {
  method: string;
  route: string;
  status: number;
  seconds: number;
}

const isStream = (response: ServerResponse): boolean =>
  String(response.getHeader('content-type')).startsWith('text/event-stream');

/** Counts what this process does. Every label comes from the code, and none from a caller. */
@Injectable()
export class Activity {
  readonly registry = new Registry();
  private readonly open = new Set<ServerResponse>();
  private readonly requests = new Counter({
    name: 'carryover_http_requests_total',
    help: 'Requests that have ended.',
    labelNames: ['method', 'route', 'status'],
    registers: [this.registry],
  });
  private readonly requestSeconds = new Histogram({
    name: 'carryover_http_request_duration_seconds',
    help: 'How long requests took, streams aside.',
    labelNames: ['method', 'route'],
    buckets: [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
    registers: [this.registry],
  });
  private readonly jobs = new Counter({
    name: 'carryover_job_runs_total',
    help: 'Runs of jobs that have ended.',
    labelNames: ['kind', 'outcome'],
    registers: [this.registry],
  });
  private readonly jobSeconds = new Histogram({
    name: 'carryover_job_duration_seconds',
    help: 'How long runs of jobs took.',
    labelNames: ['kind'],
    buckets: [0.01, 0.05, 0.25, 1, 5, 30, 120],
    registers: [this.registry],
  });

  constructor() {
    // Prometheus sees no increase in a series that begins at 1.
    for (const kind of JOB_KINDS) for (const outcome of ['done', 'failed']) this.jobs.inc({ kind, outcome }, 0);
  }

  get underWay(): { requests: number; streams: number } {
    const streams = [...this.open].filter(isStream).length;
    return { requests: this.open.size - streams, streams };
  }

  requestBegan(response: ServerResponse): void {
    this.open.add(response);
  }

  requestEnded(response: ServerResponse, { method, route, status, seconds }: Answered): void {
    this.open.delete(response);
    this.requests.inc({ method, route, status });
    if (!isStream(response)) this.requestSeconds.observe({ method, route }, seconds);
  }

  jobEnded(kind: JobKind, outcome: 'done' | 'failed', seconds: number): void {
    this.jobs.inc({ kind, outcome });
    this.jobSeconds.observe({ kind }, seconds);
  }
}
