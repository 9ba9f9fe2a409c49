import { Injectable } from '@nestjs/common';
import { canonicalJson, idFromBytes, SCHEMA_VERSION, type Descriptor } from '#libs/contract';
import { AppError, Clock, Maintenance, notFound, sha256, type Tx } from '#libs/platform';
import type { Revision } from './revision.js';

export function revisionIdOf(descriptor: Descriptor): string {
  return idFromBytes('revision', Buffer.from(sha256(canonicalJson(descriptor)), 'hex'));
}

/** A workspace's revisions. Each activation gives one the next number, and the highest is the active one. */
@Injectable()
export class Revisions {
  constructor(
    private readonly maintenance: Maintenance,
    private readonly clock: Clock,
  ) {}

  /** Shared to pin, and whole to publish, prune or remove. */
  lock(tx: Tx, workspaceId: string, mode?: 'shared'): Promise<void> {
    return tx.lock('revisions', workspaceId, mode);
  }

  async getActive(tx: Tx, workspaceId: string): Promise<Revision> {
    const [revision] = await tx.sql<Revision>`
      SELECT * FROM workspace_revisions WHERE workspace_id = ${workspaceId} ORDER BY number DESC LIMIT 1`;
    if (!revision) throw notFound('Workspace');
    return revision;
  }

  async find(tx: Tx, workspaceId: string, id: string | null): Promise<Revision | undefined> {
    const [revision] = await tx.sql<Revision>`
      SELECT * FROM workspace_revisions WHERE workspace_id = ${workspaceId} AND id = ${id}`;
    return revision;
  }

  /** What a session goes by: its own revision or, if it has none that is left, the active one. */
  async inForce(tx: Tx, session: { workspaceId: string; revisionId: string | null }): Promise<Revision> {
    return (await this.find(tx, session.workspaceId, session.revisionId)) ?? this.getActive(tx, session.workspaceId);
  }

  /** The revision for a new session, which stays from being pruned until the transaction ends. */
  async pin(tx: Tx, workspaceId: string): Promise<Revision> {
    const [, removed, revision] = await Promise.all([
      this.lock(tx, workspaceId, 'shared'),
      tx.sql`SELECT FROM workspaces WHERE id = ${workspaceId} AND removed_at IS NOT NULL`,
      this.getActive(tx, workspaceId),
    ]);
    if (removed.length > 0) throw new AppError('workspace_removed');
    return usable(revision);
  }

  /** For resuming a session. */
  async getPinned(tx: Tx, workspaceId: string, id: string): Promise<Revision> {
    return usable(await this.find(tx, workspaceId, id));
  }

  /** Under the lock. Content that the workspace has had before gives the revision that it was. */
  async activate(tx: Tx, workspaceId: string, descriptor: Descriptor, memberId: string | null): Promise<Revision> {
    const now = this.clock.now();
    await tx.sql`
      INSERT INTO workspace_revisions (workspace_id, id, descriptor, number, created_at, activated_at, activated_by)
      SELECT ${workspaceId}, ${revisionIdOf(descriptor)}, ${JSON.stringify(descriptor)}, coalesce(max(number), 0) + 1,
             ${now}, ${now}, ${memberId}
        FROM workspace_revisions WHERE workspace_id = ${workspaceId}
      ON CONFLICT (tenant_id, workspace_id, id) DO UPDATE
         SET number = excluded.number, activated_at = excluded.activated_at, activated_by = excluded.activated_by`;
    return this.getActive(tx, workspaceId);
  }

  /** How many sessions that can be resumed pin each revision. */
  async pins(tx: Tx, workspaceId: string, ids: string[]): Promise<Map<string, number>> {
    const counts = await tx.sql<{ revisionId: string; count: number }>`
      SELECT revision_id, count(*)::int FROM sessions
       WHERE workspace_id = ${workspaceId} AND revision_id = ANY (${ids}) AND state <> 'finalized' AND archived_at IS NULL
       GROUP BY revision_id`;
    return new Map(counts.map(({ revisionId, count }) => [revisionId, count]));
  }

  /** Those that nothing needs. It holds only for as long as the lock is held. */
  async listUnneeded(tx: Tx, workspaceId: string, kept: number): Promise<string[]> {
    // Leases before sessions: an admission turns its lease into a session.
    const leased = await this.maintenance.held(tx);
    const older = await tx.sql<{ id: string }>`
      SELECT id FROM workspace_revisions WHERE workspace_id = ${workspaceId} ORDER BY number DESC OFFSET ${kept}`;
    const ids = older.map(({ id }) => id);
    const pins = await this.pins(tx, workspaceId, ids);
    return ids.filter((id) => !pins.has(id) && !leased.includes(id));
  }

  async delete(tx: Tx, workspaceId: string, ids: string[]): Promise<void> {
    await tx.prisma.workspaceRevision.deleteMany({ where: { workspaceId, id: { in: ids } } });
  }
}

function usable(revision: Revision | undefined): Revision {
  if (revision?.descriptor.schema_version !== SCHEMA_VERSION) throw new AppError('workspace_revision_unavailable');
  return revision;
}
