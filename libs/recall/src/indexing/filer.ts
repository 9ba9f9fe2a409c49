import { Injectable } from '@nestjs/common';
import type { Handoff } from '#libs/handoffs';
import type { Tx } from '#libs/platform';
import { Filing } from '#libs/search';
import { SessionsRepository, type Session } from '#libs/sessions';
import { collectionsOfHandoff, collectionsOfSession } from './collections.js';

/** Moves what is indexed of a locked subject to the collections of those who may read it now, and gives their ids. */
@Injectable()
export class Filer {
  constructor(
    private readonly sessions: SessionsRepository,
    private readonly filing: Filing,
  ) {}

  async fileSession(tx: Tx, session: Session): Promise<string[]> {
    const collectionIds = collectionsOfSession(session, await this.sessions.listSharedWith(tx, session.id));
    await this.filing.file(tx, session.id, session.workspaceId, collectionIds);
    return collectionIds;
  }

  async fileHandoff(tx: Tx, handoff: Handoff): Promise<string[]> {
    const collectionIds = collectionsOfHandoff(handoff);
    await this.filing.file(tx, handoff.id, handoff.workspaceId, collectionIds);
    return collectionIds;
  }
}
