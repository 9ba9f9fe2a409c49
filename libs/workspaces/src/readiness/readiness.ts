import { Injectable } from '@nestjs/common';
import type { Check, ErrorCode } from '#libs/contract';
import { after, Clock, Database } from '#libs/platform';
import type { Revision } from '../revisions/revision.js';
import type { Bound } from './bindings.js';
import { Probes } from './probes.js';

const CACHED_MS = { ready: 30_000, failed: 5000 };

export interface Probed {
  checks: Check[];
  checkedAt: Date;
}

const hasPassed = (checks: Check[]): boolean => checks.every(({ failure }) => failure === null);

/** What these checks give a hosted session, if any has failed. */
export function refusalOf(checks: Check[]): ErrorCode | null {
  if (checks.some(({ failure }) => failure === 'reindexing')) return 'semantic_index_incompatible';
  return hasPassed(checks) ? null : 'dependency_unreachable';
}

/** Checks the index, and runs a revision's probes. Their result is kept in Postgres, so that one process's check, or a prewarm, serves all. */
@Injectable()
export class Readiness {
  private readonly running = new Map<string, Promise<Probed>>();

  constructor(
    private readonly db: Database,
    private readonly probes: Probes,
    private readonly clock: Clock,
  ) {}

  async check(revision: Revision, bound: Bound, { refresh = false } = {}): Promise<Probed> {
    const { checks, checkedAt } = await this.probed(revision, bound, refresh);
    return { checks: [...bound.index, ...checks], checkedAt };
  }

  private async probed(revision: Revision, bound: Bound, refresh: boolean): Promise<Probed> {
    if (bound.probes.length === 0) return { checks: [], checkedAt: this.clock.now() };
    if (refresh) return this.probe(revision, bound);
    const key = [revision.tenantId, revision.workspaceId, revision.id].join();
    const running =
      this.running.get(key) ??
      this.cached(revision)
        .then((cached) => cached ?? this.probe(revision, bound))
        .finally(() => this.running.delete(key));
    this.running.set(key, running);
    return running;
  }

  private async cached({ tenantId, workspaceId, id }: Revision): Promise<Probed | undefined> {
    const [result] = await this.db.inTenant(
      tenantId,
      (tx) => tx.sql<Probed>`SELECT * FROM probe_results WHERE workspace_id = ${workspaceId} AND revision_id = ${id}`,
    );
    if (!result) return undefined;
    return this.clock.now() < after(result.checkedAt, CACHED_MS[hasPassed(result.checks) ? 'ready' : 'failed'])
      ? result
      : undefined;
  }

  private async probe({ tenantId, workspaceId, id }: Revision, { probes }: Bound): Promise<Probed> {
    const checks = await Promise.all(
      probes.map(async ({ field, probe, secret }) => ({
        field,
        name: probe.name,
        failure: await this.probes.run(probe, secret),
      })),
    );
    const checkedAt = this.clock.now();
    await this.db.inTenant(
      tenantId,
      (tx) => tx.sql`
        INSERT INTO probe_results (workspace_id, revision_id, checks, checked_at)
        SELECT workspace_id, id, ${JSON.stringify(checks)}, ${checkedAt}
          FROM workspace_revisions WHERE workspace_id = ${workspaceId} AND id = ${id} FOR KEY SHARE
        ON CONFLICT (tenant_id, workspace_id, revision_id) DO UPDATE SET checks = excluded.checks, checked_at = excluded.checked_at`,
    );
    return { checks, checkedAt };
  }
}
