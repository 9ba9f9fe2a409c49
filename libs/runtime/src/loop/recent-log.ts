// The part of a session's log that its next model call is made from.
import type { Tx } from '#libs/platform';
import { CALL_TYPES, RESULT_TYPES } from '../tools/call-events.js';

interface Logged {
  seq: number;
  type: string;
  payload: string;
}

const TYPES = [
  'user.message',
  'system.message',
  'carryover.briefed',
  'carryover.context_changed',
  'carryover.inherited',
  'span.model_request_start',
  'span.model_request_end',
  'agent.thinking',
  'agent.message',
  ...Object.values(CALL_TYPES),
  ...RESULT_TYPES,
];

/** More than any model takes. Of a longer log, only the end is read. */
const MOST_BYTES = 32 * 1024 * 1024;

/** The latest summary of our own, and the events that it does not cover. */
export interface RecentLog {
  summary?: { seq: number; text: string };
  events: Logged[];
}

export async function loadLog(tx: Tx, id: string, through: number): Promise<RecentLog> {
  // A harness's own summaries have no span before them, and cover who knows what.
  const [latest] = await tx.sql<Logged>`
    SELECT e.seq, e.payload FROM session_events e
      JOIN session_events span ON span.session_id = e.session_id AND span.seq = e.seq - 1 AND span.type = 'span.model_request_end'
     WHERE e.session_id = ${id} AND e.type = 'agent.thread_context_compacted' AND e.seq <= ${through} AND e.key IS NULL
     ORDER BY e.seq DESC LIMIT 1`;
  const fields = latest && (JSON.parse(latest.payload) as { content: [{ text: string }]; through_seq: number });
  const events = await tx.sql<Logged>`
    SELECT seq, type, payload FROM (
      SELECT seq, type, payload, sum(bytes) OVER (ORDER BY seq DESC) AS later FROM session_events
       WHERE session_id = ${id} AND seq > ${fields?.through_seq ?? 0} AND seq <= ${through} AND type = ANY (${TYPES})
    ) e WHERE later <= ${MOST_BYTES} ORDER BY seq`;
  return { summary: fields && { seq: latest.seq, text: fields.content[0].text }, events };
}
