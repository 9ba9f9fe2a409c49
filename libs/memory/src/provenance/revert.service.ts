import { Injectable } from '@nestjs/common';
import { AuditLog, can, type Actor } from '#libs/auth';
import type { ApplyRevert, MemoryRevert, MemoryView } from '#libs/contract';
import { AppError, Clock, Database, forbidden, type Tx } from '#libs/platform';
import type { Author } from '../author.js';
import { MemoryWriter } from '../memory-writer.js';
import { nothingWritten } from '../refusals.js';
import { MemoryStores } from '../stores.js';
import { RevertPlanner, type Plan } from './revert-planner.js';
import { digestOf, toRevertResource } from './revert-resource.js';

/**
 * Takes back what one session wrote. It reads versions and never the session, so it works once that is deleted, and
 * tells nobody more than the history does.
 */
@Injectable()
export class RevertService {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
    private readonly planner: RevertPlanner,
    private readonly writer: MemoryWriter,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  async preview(actor: Actor, sessionId: string, view: MemoryView): Promise<MemoryRevert> {
    const plan = await this.db.inTenant(actor.tenantId, async (tx) => {
      const written = await listWritten(tx, actor, sessionId);
      const stores = await Promise.all(written.map(({ storeId }) => this.stores.get(tx, actor, storeId)));
      return this.planner.plan(tx, actor, sessionId, stores);
    });
    return toRevertResource(sessionId, plan, view, false);
  }

  async apply(author: Author, sessionId: string, request: ApplyRevert, view: MemoryView): Promise<MemoryRevert> {
    const plan = await this.db.inTenant(author.tenantId, async (tx) => {
      const written = await listWritten(tx, author, sessionId);
      if (!can(author, 'memory.administer') && written.some(({ memberId }) => memberId !== author.memberId))
        throw forbidden("Only a session's owner, or an admin, may revert what it wrote.");
      for (const { storeId } of written) await tx.lock('storePaths', storeId);
      const stores = await Promise.all(written.map(({ storeId }) => this.stores.get(tx, author, storeId)));
      const planned = await this.planner.plan(tx, author, sessionId, stores);
      // Before the guard: this may be the repeat of a revert whose answer was lost.
      if (!planned.memories.some(({ change }) => change)) return planned;
      const expected = request.expected_plan_sha256;
      if (expected && expected !== digestOf(planned)) throw new AppError('revert_plan_changed');
      await this.carryOut(tx, author, sessionId, planned);
      return planned;
    });
    return toRevertResource(sessionId, plan, view, true);
  }

  private async carryOut(tx: Tx, author: Author, sessionId: string, { memories }: Plan): Promise<void> {
    const changing = memories.filter(({ change }) => change);
    await this.writer.vacate(
      tx,
      changing.map(({ memoryId }) => memoryId),
    );
    // One time for all, so that a store as of any time shows the whole revert or none of it.
    const at = this.clock.now();
    // Deletions first, so that whoever follows the changes finds their paths free.
    for (const { current, change } of changing) {
      if (current && change && !change.target)
        await this.writer.erase(tx, author, current, { versionId: change.versionId, at });
    }
    for (const { storeId, memoryId: id, current, change } of changing) {
      if (change?.target)
        await this.writer.save(tx, author, { storeId, ...change.target }, current, {
          id,
          versionId: change.versionId,
          at,
        });
    }
    await this.audit.record(tx, author, 'memory.revert', sessionId, {
      memory_version_ids: changing.flatMap(({ change }) => change?.versionId ?? []),
      skipped: memories.filter(({ obstacle }) => obstacle).length,
    });
  }
}

/** The stores within reach that a session wrote to, in the order in which they are locked, and as whom. */
async function listWritten(tx: Tx, actor: Actor, sessionId: string): Promise<{ storeId: string; memberId: string }[]> {
  const written = await tx.sql<{ storeId: string; memberId: string }>`
    SELECT DISTINCT v.store_id, v.member_id FROM memory_versions v JOIN memory_stores s ON s.id = v.store_id
     WHERE v.session_id = ${sessionId} AND s.workspace_id = ANY (${actor.workspaceIds}) ORDER BY v.store_id`;
  if (written.length === 0) throw nothingWritten();
  return written;
}
