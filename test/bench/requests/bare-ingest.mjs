// The baseline's SQL for a batch of events. `$1` is the tenant.
import { randomUUID } from 'node:crypto';

const LOCK = 'SELECT pg_advisory_xact_lock(hashtextextended($1::text || $2::text, 0))';
const SESSION = `
  SELECT s.*, m.email FROM sessions s JOIN members m ON m.tenant_id = $1 AND m.id = s.owner_id
   WHERE s.tenant_id = $1 AND s.id = $2`;
const REPEATS = `
  SELECT e.* FROM unnest($3::text[]) wanted,
         LATERAL (SELECT * FROM session_events WHERE tenant_id = $1 AND session_id = $2 AND key = wanted LIMIT 1) e`;
const RESERVE = 'UPDATE sessions SET event_count = event_count + $3 WHERE tenant_id = $1 AND id = $2';
const APPEND = `
  INSERT INTO session_events (tenant_id, session_id, received_at, processed_at, seq, type, key, payload, bytes)
  SELECT $1, $2, now(), now(), e.*, octet_length(e.payload)
    FROM unnest($3::int[], $4::text[], $5::text[], $6::text[]) AS e (seq, type, key, payload)`;

async function lockSession(sql, id) {
  await sql(LOCK, id);
  return (await sql(SESSION, id))[0];
}

async function append(sql, { id, event_count: count }, events) {
  const repeats = await sql(
    REPEATS,
    id,
    events.map(({ key }) => key),
  );
  const fresh = events
    .filter(({ key }) => !repeats.some((repeat) => repeat.key === key))
    .map((event, index) => ({ ...event, seq: count + index + 1 }));
  const columns = ['seq', 'type', 'key'].map((name) => fresh.map((event) => event[name]));
  await sql(RESERVE, id, fresh.length);
  await sql(
    APPEND,
    id,
    ...columns,
    fresh.map((event) => JSON.stringify(event)),
  );
  return fresh;
}

/** The least that an ordered log with no repeats can do. */
export const appendOnly = async (sql, id, events) => append(sql, await lockSession(sql, id), events);

const ERASURES = 'SELECT id, sealed FROM erasures WHERE tenant_id = $1 ORDER BY id';
const REVISION = 'SELECT * FROM workspace_revisions WHERE tenant_id = $1 AND workspace_id = $2 AND id = $3';
const ROOM =
  'SELECT (SELECT sum(bytes) FROM storage_counters WHERE tenant_id = $1), storage_bytes FROM tenants WHERE id = $1';
const OWE_INDEXING = `
  INSERT INTO outbox (tenant_id, id, kind, subject_id, due_at) SELECT $1, $2, $3, $4, now()
   WHERE NOT EXISTS (SELECT FROM outbox WHERE tenant_id = $1 AND kind = $3 AND subject_id = $4)`;
const SAVE_SESSION = `
  UPDATE sessions SET prompt_count = prompt_count + 1, last_active_at = now(), updated_at = now()
   WHERE tenant_id = $1 AND id = $2`;
const RECEIPTS = `
  SELECT h.*, r.state FROM handoff_receipts r JOIN handoffs h ON h.tenant_id = $1 AND h.id = r.handoff_id
   WHERE r.tenant_id = $1 AND r.session_id = $2 ORDER BY r.updated_at DESC`;
const NOTES = 'SELECT notes FROM work_notes WHERE tenant_id = $1 AND session_id = $2';
const SAVE_NOTES = 'UPDATE work_notes SET notes = $3 WHERE tenant_id = $1 AND session_id = $2';
const BATON = `
  SELECT * FROM handoffs WHERE tenant_id = $1 AND from_session_id = $2 AND state = 'open' AND origin = 'checkpoint'
     FOR NO KEY UPDATE`;
const SAVE_BATON = `
  UPDATE handoffs SET summary = $3, files_touched = $4, as_of = now(), updated_at = now() WHERE tenant_id = $1 AND id = $2`;
const EXPIRE_OLDER = `
  UPDATE handoffs h SET state = 'expired' FROM sessions s
   WHERE h.tenant_id = $1 AND h.workspace_id = $2 AND h.to_member_id = $3 AND h.project_id = $4 AND h.id <> $5
     AND h.state = 'open' AND h.origin = 'checkpoint' AND s.tenant_id = $1 AND s.id = h.from_session_id AND s.state <> 'open'`;

/** Carryover's own statements in their order, with nothing worked out between them: notes and baton go back as they came. */
export async function record(sql, id, events) {
  await sql(ERASURES);
  const session = await lockSession(sql, id);
  await sql(REVISION, session.workspace_id, session.revision_id);
  await sql(ROOM);
  const fresh = await append(sql, session, events);
  await sql(OWE_INDEXING, randomUUID(), 'session.index', id);
  await sql(SAVE_SESSION, id);
  await sql(RECEIPTS, id);
  const [{ notes }] = await sql(NOTES, id);
  await sql(SAVE_NOTES, id, notes);
  await sql(LOCK, session.owner_id);
  const [baton] = await sql(BATON, id);
  await sql(SAVE_BATON, baton.id, baton.summary, baton.files_touched);
  await sql(OWE_INDEXING, randomUUID(), 'handoff.index', baton.id);
  await sql(EXPIRE_OLDER, baton.workspace_id, baton.to_member_id, baton.project_id, baton.id);
  return fresh;
}
