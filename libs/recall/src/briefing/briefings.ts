import { Injectable, Module } from '@nestjs/common';
import type { Anchor, Handoff, Project } from '#libs/contract';
import { Deliveries, HandoffsModule, HandoffsService } from '#libs/handoffs';
import { BriefingMemories, MemoryModule, MemoryStores } from '#libs/memory';
import type { Tx } from '#libs/platform';
import type { Session } from '#libs/sessions';
import { briefingBytesOf, Revisions, WorkspacesModule } from '#libs/workspaces';
import { Receipts } from '../receipts/receipts.js';
import { ReceiptsModule } from '../receipts/receipts.module.js';
import type { BriefedMemory } from './memory-sections.js';
import { renderBriefing } from './render.js';

/** More than could even be listed by id. */
const MEMORIES_CONSIDERED = 150;

export interface Briefing {
  text: string;
  handoff: Handoff | null;
  anchors: Anchor[];
}

@Injectable()
export class Briefings {
  constructor(
    private readonly deliveries: Deliveries,
    private readonly handoffs: HandoffsService,
    private readonly revisions: Revisions,
    private readonly stores: MemoryStores,
    private readonly memories: BriefingMemories,
    private readonly receipts: Receipts,
  ) {}

  /** Tells a session how things stand, and records which memories it was given. It claims nothing. */
  async compose(tx: Tx, session: Session, project: Project): Promise<Briefing> {
    const { held, lost, waiting } = await this.deliveries.standingOf(tx, session);
    const named = [held, lost, ...waiting.map(({ handoff }) => handoff)].filter((handoff) => handoff !== undefined);
    const describe = await this.handoffs.describer(tx, named);

    const shared = await this.stores.ensureForWorkspace(tx, session.workspaceId);
    const { descriptor } = await this.revisions.inForce(tx, session);
    const attached = (descriptor.stores ?? []).map(({ memory_store_id }) => memory_store_id);
    const storeIds = [...new Set([project.memory_store_id, shared.id, ...attached])];
    const { total, memories } = await this.memories.listForBriefing(tx, storeIds, {
      branch: session.branch,
      lastReads: await this.receipts.lastReads(tx, session.ownerId, storeIds),
      limit: MEMORIES_CONSIDERED,
    });

    const scopeOf = (storeId: string): BriefedMemory['scope'] =>
      storeId === project.memory_store_id ? 'project' : storeId === shared.id ? 'shared' : 'attached';
    const handoff = held && describe(held);
    const { text, whole } = renderBriefing({
      maxBytes: briefingBytesOf(descriptor),
      sessionId: session.id,
      project,
      held: handoff,
      lost: lost && describe(lost),
      waiting: waiting.map((entry) => ({ ...entry, handoff: describe(entry.handoff) })),
      memoryCount: total,
      memories: memories.map(({ content, authorEmail, storeId, ...memory }) => ({
        ...memory,
        scope: scopeOf(storeId),
        text: content,
        author: authorEmail,
      })),
    });
    await this.receipts.record(
      tx,
      session.id,
      'briefing',
      whole.map(({ versionId }) => versionId),
    );
    const anchors = whole
      .filter(({ files }) => files.length > 0)
      .map(({ id, files, commit, scope }) => ({ memory_id: id, files, commit, of_this_project: scope === 'project' }));
    return { text, handoff: handoff ?? null, anchors };
  }
}

@Module({
  imports: [HandoffsModule, MemoryModule, ReceiptsModule, WorkspacesModule],
  providers: [Briefings],
  exports: [Briefings],
})
export class BriefingsModule {}
