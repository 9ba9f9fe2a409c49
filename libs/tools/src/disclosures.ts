import { Injectable } from '@nestjs/common';
import type { Anchor, ReceiptVia } from '#libs/contract';
import { Database } from '#libs/platform';
import { Receipts } from '#libs/recall';
import { Scopes, type Where } from './scopes.js';
import type { ToolCall } from './tool.js';

type Shown = Omit<Anchor, 'of_this_project'> & { memory_store_id: string };

/** What goes with showing memories to an agent: the record of it, and what its client needs to mark stale ones. */
@Injectable()
export class Disclosures {
  constructor(
    private readonly db: Database,
    private readonly scopes: Scopes,
    private readonly receipts: Receipts,
  ) {}

  /** Before the answer goes out, so that none is given unrecorded. A call from no known session leaves no record. */
  async record(call: ToolCall, where: Where, via: ReceiptVia, versionIds: string[]): Promise<void> {
    if (versionIds.length === 0) return;
    await this.db.inTenant(call.actor.tenantId, async (tx) => {
      const session = await this.scopes.findSession(tx, call, where);
      if (session) await this.receipts.record(tx, session.id, via, versionIds);
    });
  }

  /** The checkout is that of the caller's folder, whichever project the call names. */
  async anchorsOf(call: ToolCall, shown: Shown[]): Promise<Anchor[]> {
    const anchored = shown.filter(({ files }) => files.length > 0);
    if (anchored.length === 0 || !call.context) return [];
    const { store } = await this.scopes.find(call, {});
    return anchored.map(({ memory_id, files, commit, memory_store_id: storeId }) => ({
      memory_id,
      files,
      commit,
      of_this_project: storeId === store?.id,
    }));
  }
}
