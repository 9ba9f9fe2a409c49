import { Injectable } from '@nestjs/common';
import { Clock, type Tx } from '#libs/platform';
import { IndexRequests } from '#libs/sessions';
import type { BatonText } from './baton/compose.js';
import { emptyNotes, type WorkNotes } from './baton/work-notes.js';
import type { Handoff } from './handoff.js';

/** Sessions' automatic batons and the notes behind them. The caller holds the session's lock and its owner's scope. */
@Injectable()
export class CheckpointsRepository {
  constructor(
    private readonly clock: Clock,
    private readonly indexing: IndexRequests,
  ) {}

  async getNotes(tx: Tx, sessionId: string): Promise<WorkNotes> {
    const [row] = await tx.sql<{ notes: string }>`SELECT notes FROM work_notes WHERE session_id = ${sessionId}`;
    return { ...emptyNotes(), ...(row && (JSON.parse(row.notes) as WorkNotes)) };
  }

  saveNotes(tx: Tx, sessionId: string, notes: WorkNotes): void {
    tx.defer`
      INSERT INTO work_notes (session_id, notes) VALUES (${sessionId}, ${JSON.stringify(notes)})
      ON CONFLICT (tenant_id, session_id) DO UPDATE SET notes = excluded.notes`;
  }

  /** Locked, so that it is not passed on to someone between this read and its refresh. */
  async lockOpen(tx: Tx, sessionId: string): Promise<Handoff | undefined> {
    const [handoff] = await tx.sql<Handoff>`
      SELECT * FROM handoffs WHERE from_session_id = ${sessionId} AND state = 'open' AND origin = 'checkpoint'
         FOR NO KEY UPDATE`;
    return handoff;
  }

  async hasLeftAny(tx: Tx, sessionId: string): Promise<boolean> {
    return (await tx.prisma.handoff.count({ where: { fromSessionId: sessionId, origin: { not: 'written' } } })) > 0;
  }

  refresh(tx: Tx, handoff: Handoff & BatonText): void {
    tx.defer`
      UPDATE handoffs
         SET goal = ${handoff.goal}, summary = ${handoff.summary}, next_steps = ${handoff.nextSteps},
             open_questions = ${handoff.openQuestions}, files_touched = ${handoff.filesTouched},
             branch = ${handoff.branch}, as_of = ${handoff.asOf}, expires_at = ${handoff.expiresAt},
             updated_at = ${this.clock.now()}
       WHERE id = ${handoff.id}`;
    this.indexing.changed(tx, 'handoff', handoff.id);
  }

  /**
   * Expires the member's other checkpoints that are older than `newer` and wait in the same directory, of sessions
   * that have ended or, given `quietSince`, gone quiet. A session does not displace the baton that it failed to be
   * briefed with, or that would be used up unseen after all.
   */
  expireOlder(tx: Tx, memberId: string, newer: Handoff, quietSince?: Date): void {
    tx.defer`
      UPDATE handoffs h SET state = 'expired', updated_at = ${this.clock.now()}
        FROM sessions s
       WHERE h.workspace_id = ${newer.workspaceId} AND h.to_member_id = ${memberId}
         AND h.state = 'open' AND h.origin = 'checkpoint' AND h.id <> ${newer.id} AND h.as_of <= ${newer.asOf}
         AND h.project_id = ${newer.projectId} AND h.subpath = ${newer.subpath}
         AND h.branch IS NOT DISTINCT FROM ${newer.branch}
         AND NOT EXISTS (SELECT FROM handoff_receipts r
                          WHERE r.session_id = ${newer.fromSessionId} AND r.handoff_id = h.id AND r.state = 'unseen')
         AND s.id = h.from_session_id
         AND CASE WHEN s.state = 'open' AND s.archived_at IS NULL
                  THEN s.last_active_at <= ${quietSince} ELSE ${newer.origin === 'checkpoint'} END`;
  }

  /** The newest open checkpoint of the same owner in the same directory, which may be `handoff` itself. */
  async getNewestBeside(tx: Tx, handoff: Handoff, { ofLiveSessions }: { ofLiveSessions: boolean }): Promise<Handoff> {
    const { workspaceId, toMemberId, projectId, subpath, branch } = handoff;
    const source = ofLiveSessions ? undefined : { isNot: { state: 'open', archivedAt: null } };
    return (await tx.prisma.handoff.findFirstOrThrow({
      where: { workspaceId, toMemberId, projectId, subpath, branch, source, state: 'open', origin: 'checkpoint' },
      orderBy: [{ asOf: 'desc' }, { createdAt: 'desc' }],
    })) as Handoff;
  }
}
