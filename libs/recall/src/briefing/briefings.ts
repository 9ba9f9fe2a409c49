import { Injectable, Module } from '@nestjs/common';
import type { Handoff, Project } from '#libs/contract';
import { Deliveries, HandoffsModule, HandoffsService } from '#libs/handoffs';
import { BriefingMemories, MemoryModule, MemoryStores } from '#libs/memory';
import type { Tx } from '#libs/platform';
import type { Session } from '#libs/sessions';
import { briefingBytesOf, Revisions, WorkspacesModule } from '#libs/workspaces';
import { renderBriefing } from './render.js';

/** More than could even be listed by id. */
const MEMORIES_CONSIDERED = 150;

export interface Briefing {
  text: string;
  handoff: Handoff | null;
}

@Injectable()
export class Briefings {
  constructor(
    private readonly deliveries: Deliveries,
    private readonly handoffs: HandoffsService,
    private readonly revisions: Revisions,
    private readonly stores: MemoryStores,
    private readonly memories: BriefingMemories,
  ) {}

  /** Tells a session how things stand. It claims nothing. */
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
      limit: MEMORIES_CONSIDERED,
    });

    const handoff = held && describe(held);
    const text = renderBriefing({
      maxBytes: briefingBytesOf(descriptor),
      sessionId: session.id,
      project,
      held: handoff,
      lost: lost && describe(lost),
      waiting: waiting.map((entry) => ({ ...entry, handoff: describe(entry.handoff) })),
      memoryCount: total,
      memories: memories.map(({ content, authorEmail, storeId, ...memory }) => ({
        ...memory,
        scope: storeId === project.memory_store_id ? 'project' : storeId === shared.id ? 'shared' : 'attached',
        text: content,
        author: authorEmail,
      })),
    });
    return { text, handoff: handoff ?? null };
  }
}

@Module({ imports: [HandoffsModule, MemoryModule, WorkspacesModule], providers: [Briefings], exports: [Briefings] })
export class BriefingsModule {}
