-- Each offer moves due_at on, so it cannot say how late a job is. Null in a row that an earlier version wrote.
ALTER TABLE outbox ADD COLUMN first_due_at timestamptz(3);

-- An offer moves due_at on by five minutes at most, so the index on it leaves out the many jobs of later days.
CREATE FUNCTION list_due_jobs(as_of timestamptz)
RETURNS TABLE (tenant_id uuid, id text, kind text, subject_id text, due_since timestamptz, next_offer_at timestamptz,
               attempts integer, last_error text) LANGUAGE sql STABLE AS $$
  SELECT tenant_id, id, kind, subject_id, least(first_due_at, due_at, as_of), due_at, attempts, last_error
    FROM outbox
   WHERE due_at <= as_of + interval '1 hour' AND (due_at <= as_of OR attempts > 0 OR last_error IS NOT NULL)
$$;
CALL run_as_system('list_due_jobs(timestamptz)');

CREATE INDEX work_items_live ON work_items (tenant_id) WHERE state <> 'stopped';

CALL open_to_system('sessions', 'SELECT (kind, state, run, step_due_at)');
CALL open_to_system('work_items', 'SELECT (state, lease_expires_at)');
CALL open_to_system('memory_links', 'SELECT (paused, failure, lease_expires_at, next_run_at, last_success_at, created_at)');

CREATE FUNCTION count_leases(as_of timestamptz)
RETURNS TABLE (kind text, held integer, overdue integer) LANGUAGE sql STABLE AS $$
  SELECT kind, count(*) FILTER (WHERE ends_at > as_of)::int, count(*) FILTER (WHERE ends_at <= as_of)::int
    FROM (SELECT 'step', step_due_at FROM sessions WHERE kind = 'hosted' AND state = 'open' AND run ->> 'phase' = 'stepping'
          UNION ALL SELECT 'work_item', lease_expires_at FROM work_items WHERE state <> 'stopped'
          UNION ALL SELECT 'link', lease_expires_at FROM memory_links WHERE NOT paused OR lease_expires_at > as_of
          UNION ALL SELECT 'admission', expires_at FROM admission_leases) AS leases (kind, ends_at)
   GROUP BY kind
$$;
CALL run_as_system('count_leases(timestamptz)');

CREATE FUNCTION count_links(as_of timestamptz)
RETURNS TABLE (state text, count integer, due_since timestamptz, failing_since timestamptz) LANGUAGE sql STABLE AS $$
  SELECT CASE WHEN lease_expires_at > as_of THEN 'running' WHEN paused THEN 'paused'
              WHEN failure IS NOT NULL THEN 'failing' ELSE 'idle' END,
         count(*)::int,
         min(coalesce(lease_expires_at, next_run_at)) FILTER (WHERE NOT paused),
         min(coalesce(last_success_at, created_at)) FILTER (WHERE NOT paused AND failure IS NOT NULL)
    FROM memory_links
   GROUP BY 1
$$;
CALL run_as_system('count_links(timestamptz)');
