import { LINK_FAILURES, type Link as LinkResource, type LinkFailure, type LinkSettings } from '#libs/contract';
import { AppError, type Row } from '#libs/platform';

export interface Skipped {
  path: string;
  code: LinkFailure;
}

/** All but its state, which only a run reads. */
export type Link = Omit<Row.MemoryLink, 'settings' | 'state' | 'failure' | 'skipped' | 'lastFlush'> & {
  settings: LinkSettings;
  failure: LinkFailure | null;
  skipped: Skipped[];
  lastFlush: LinkResource['last_flush'];
};

export class LinkError extends Error {
  constructor(readonly code: LinkFailure) {
    super(LINK_FAILURES[code]);
  }
}

/** Nothing for a fault of our own. */
export function failureOf(error: unknown): LinkFailure | undefined {
  if (error instanceof LinkError) return error.code;
  return error instanceof AppError && error.code === 'egress_refused' ? error.code : undefined;
}

export function isLeased({ leaseExpiresAt }: Link, now: Date): boolean {
  return leaseExpiresAt !== null && leaseExpiresAt > now;
}

export function toLinkResource(link: Link, pendingChanges: number, now: Date): LinkResource {
  const trouble = (code: LinkFailure) => ({ code, message: LINK_FAILURES[code] });
  const resting = link.paused ? 'paused' : link.failure ? 'failing' : 'idle';
  return {
    id: link.id,
    type: 'memory_link',
    memory_store_id: link.storeId,
    kind: link.settings.kind,
    settings: link.settings,
    interval: link.cadence,
    state: isLeased(link, now) ? 'running' : resting,
    pending_changes: pendingChanges,
    last_success_at: link.lastSuccessAt?.toISOString() ?? null,
    last_run_at: link.lastRunAt?.toISOString() ?? null,
    next_run_at: link.paused ? null : (link.nextRunAt?.toISOString() ?? null),
    error: link.failure && trouble(link.failure),
    skipped: link.skipped.map(({ path, code }) => ({ path, ...trouble(code) })),
    last_flush: link.lastFlush,
    created_at: link.createdAt.toISOString(),
  };
}
