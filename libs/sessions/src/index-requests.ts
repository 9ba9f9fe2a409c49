import { Injectable } from '@nestjs/common';
import { after, Clock, Config, Outbox, type Tx } from '#libs/platform';

/** Sessions and handoffs change with every event, so they are indexed a little later, by one job for many changes. */
@Injectable()
export class IndexRequests {
  constructor(
    private readonly outbox: Outbox,
    private readonly clock: Clock,
    private readonly config: Config,
  ) {}

  /** Under the session's lock, or that of the handoff's row. */
  changed(tx: Tx, kind: 'session' | 'handoff', id: string): void {
    this.outbox.defer(tx, `${kind}.index`, id, after(this.clock.now(), this.config.indexDelayMs));
  }
}
