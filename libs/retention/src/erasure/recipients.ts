import type { Recipients } from '#libs/contract';
import type { Tx } from '#libs/platform';
import type { Findings } from './findings.js';

type Session = Omit<Recipients['sessions'][number], 'open_to_workspace'> & { openToAll: boolean };

/** Who is on record as having been given what holds the string. */
export async function recipientsOf(tx: Tx, findings: Findings): Promise<Recipients> {
  const { versionIds } = findings;
  const handoffIds = findings.idsIn('handoffs');
  const sessions = await tx.sql<Session>`
    WITH given(id, how) AS (
      SELECT unnest(${findings.idsIn('session_events', 'work_notes', 'sessions')}::text[]), 'holds'
      UNION SELECT session_id, 'memory' FROM memory_receipts WHERE version_id = ANY (${versionIds})
      UNION SELECT session_id, 'handoff' FROM handoff_receipts WHERE handoff_id = ANY (${handoffIds})
      UNION SELECT accepted_by_session_id, 'handoff' FROM handoffs WHERE id = ANY (${handoffIds}))
    SELECT s.id, m.email AS owner, s.harness, s.open_to_all, g.how
      FROM (SELECT id, array_agg(how ORDER BY how) AS how FROM given GROUP BY id) g
      JOIN sessions s ON s.id = g.id JOIN members m ON m.id = s.owner_id
     ORDER BY s.created_at, s.id`;

  const sessionIds = sessions.map(({ id }) => id);
  const people = await tx.sql<Recipients['people'][number]>`
    WITH told(id, how) AS (
      SELECT owner_id, 'owner' FROM sessions WHERE id = ANY (${sessionIds})
      UNION SELECT member_id, 'shared' FROM session_shares WHERE session_id = ANY (${sessionIds})
      UNION SELECT w.member_id, 'shared' FROM sessions s JOIN workspace_members w ON w.workspace_id = s.workspace_id
             WHERE s.id = ANY (${sessionIds}) AND s.open_to_all AND w.member_id <> s.owner_id
      UNION SELECT unnest(ARRAY[to_member_id, accepted_by_member_id, declined_by_member_id]), 'handoff'
              FROM handoffs WHERE id = ANY (${handoffIds}) AND origin <> 'checkpoint')
    SELECT m.id, m.email, array_agg(how ORDER BY how) AS how FROM told JOIN members m ON m.id = told.id
     GROUP BY m.id, m.email ORDER BY m.email`;

  // A run that is under way, or was cut off, may have pushed more than its link has recorded.
  const links = await tx.sql<{ id: string; storeId: string }>`
    SELECT id, store_id FROM memory_links l
     WHERE settings ->> 'kind' = 'git'
       AND EXISTS (SELECT FROM memory_versions v WHERE v.id = ANY (${versionIds}) AND v.store_id = l.store_id
                      AND (v.change <= l.synced_change OR l.lease_id IS NOT NULL OR l.failure IS NOT NULL))
     ORDER BY id`;

  return {
    sessions: sessions.map(({ openToAll, ...session }) => ({ ...session, open_to_workspace: openToAll })),
    people,
    links: links.map(({ id, storeId }) => ({ id, memory_store_id: storeId })),
  };
}
