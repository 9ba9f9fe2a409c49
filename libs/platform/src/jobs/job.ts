import { DiscoveryService } from '@nestjs/core';

/** Every kind of background work. A worker does not start unless each has a handler. */
export const JOB_KINDS = [
  'session.check_quiet',
  'session.step',
  'session.index',
  'work.check_lease',
  'handoff.expire',
  'handoff.index',
  'search.rebuild',
  'search.refile',
  'search.embed',
  'member.free_handoffs',
  'workspace.prewarm',
  'workspace.purge',
  'tenant.reconcile',
  'link.sync',
] as const;
export type JobKind = (typeof JOB_KINDS)[number];

/** All that the queue is told. The queue has no row-level security, so it gets ids only. */
export interface Job {
  tenantId: string;
  id: string;
  kind: JobKind;
}

/** A job may be delivered more than once. `Outbox.complete` makes only one delivery count. */
export interface JobHandler {
  run(job: Job): Promise<void>;
}

/** Marks a provider as the `JobHandler` of a kind. */
export const Handles = DiscoveryService.createDecorator<JobKind>();
