import { Injectable } from '@nestjs/common';
import { Database, type Tx } from '#libs/platform';
import { AccessWatch } from '../access/access-watch.js';
import type { Principal } from '../access/principal.js';
import { Members } from './members.js';

/** The transaction of every request that changes who may do what. */
@Injectable()
export class TeamChanges {
  constructor(
    private readonly db: Database,
    private readonly members: Members,
    private readonly access: AccessWatch,
  ) {}

  /** The caller is checked again under the lock, or a request that queued behind their removal could undo it. */
  make<Result>(caller: Principal, work: (tx: Tx) => Promise<Result>, mode?: 'shared'): Promise<Result> {
    return this.db.inTenant(caller.tenantId, async (tx) => {
      await this.members.lock(tx, mode);
      await this.access.demandStillHeld(tx, caller);
      return work(tx);
    });
  }
}
