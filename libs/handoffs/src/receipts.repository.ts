import { Injectable } from '@nestjs/common';
import { Clock, type Tx } from '#libs/platform';
import type { Handoff } from './handoff.js';

/**
 * A receipt is `provisional` until a prompt shows that someone is there, and then `kept`. With no prompt the handoff
 * is `given_back`, and if the session wakes to find it gone, `lost`. It is `unseen` if the briefing never arrived.
 */
export type ReceiptState = 'provisional' | 'kept' | 'given_back' | 'lost' | 'unseen';

export type Received = Handoff & { receipt: ReceiptState; briefingId: string | null };

export function isHeld({ receipt }: Received): boolean {
  return receipt === 'provisional' || receipt === 'kept';
}

/** The caller holds the session's lock. */
@Injectable()
export class ReceiptsRepository {
  constructor(private readonly clock: Clock) {}

  /** The handoffs that the session has received, the latest first. */
  list(tx: Tx, sessionId: string): Promise<Received[]> {
    return tx.sql<Received>`
      SELECT h.*, r.state AS receipt, r.briefing_id
        FROM handoff_receipts r JOIN handoffs h ON h.id = r.handoff_id
       WHERE r.session_id = ${sessionId} ORDER BY r.received_at DESC`;
  }

  async record(tx: Tx, sessionId: string, handoffId: string, state: ReceiptState, briefingId?: string): Promise<void> {
    await tx.sql`
      INSERT INTO handoff_receipts (session_id, handoff_id, state, briefing_id, received_at)
      VALUES (${sessionId}, ${handoffId}, ${state}, ${briefingId}, ${this.clock.now()})
      ON CONFLICT (tenant_id, session_id, handoff_id) DO UPDATE
        SET state = excluded.state, briefing_id = excluded.briefing_id, received_at = excluded.received_at`;
  }

  async mark(tx: Tx, sessionId: string, handoffId: string, state: ReceiptState): Promise<void> {
    await tx.prisma.handoffReceipt.updateMany({ where: { sessionId, handoffId }, data: { state } });
  }
}
