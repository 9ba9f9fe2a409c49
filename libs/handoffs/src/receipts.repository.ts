import { Injectable } from '@nestjs/common';
import { Clock, type Tx } from '#libs/platform';
import type { Handoff } from './handoff.js';
import type { Receipt, ReceiptState } from './receipt.machine.js';

export interface Received {
  handoff: Handoff;
  receipt: Receipt;
}

/** The caller holds the session's lock. */
@Injectable()
export class ReceiptsRepository {
  constructor(private readonly clock: Clock) {}

  /** The handoffs that the session has received, the latest first. */
  async list(tx: Tx, sessionId: string): Promise<Received[]> {
    const rows = await tx.sql<Handoff & Omit<Receipt, 'state'> & { receiptState: ReceiptState }>`
      SELECT h.*, r.state AS receipt_state, r.briefing_id, r.started_at
        FROM handoff_receipts r JOIN handoffs h ON h.id = r.handoff_id
       WHERE r.session_id = ${sessionId} ORDER BY r.updated_at DESC`;
    return rows.map(({ receiptState: state, briefingId, startedAt, ...handoff }) => ({
      handoff,
      receipt: { state, briefingId, startedAt },
    }));
  }

  async save(tx: Tx, sessionId: string, handoffId: string, { state, briefingId, startedAt }: Receipt): Promise<void> {
    await tx.sql`
      INSERT INTO handoff_receipts (session_id, handoff_id, state, briefing_id, started_at, updated_at)
      VALUES (${sessionId}, ${handoffId}, ${state}, ${briefingId}, ${startedAt}, ${this.clock.now()})
      ON CONFLICT (tenant_id, session_id, handoff_id) DO UPDATE
        SET state = excluded.state, briefing_id = excluded.briefing_id, started_at = excluded.started_at,
            updated_at = excluded.updated_at`;
  }
}
