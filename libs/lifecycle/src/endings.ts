import { Injectable } from '@nestjs/common';
import { Checkpoints, Deliveries } from '#libs/handoffs';
import { Links } from '#libs/memory-sync';
import type { Tx } from '#libs/platform';
import type { Session } from '#libs/sessions';

/** What follows when a session of either kind stops being live. */
@Injectable()
export class Endings {
  constructor(
    private readonly checkpoints: Checkpoints,
    private readonly deliveries: Deliveries,
    private readonly links: Links,
  ) {}

  async follow(tx: Tx, session: Session): Promise<void> {
    await this.deliveries.signal(tx, session, { type: 'left' });
    await this.checkpoints.sessionEnded(tx, session);
    await this.links.flushFor(tx, session.id);
  }
}
