CREATE INDEX memory_versions_by_time ON memory_versions (tenant_id, store_id, created_at);

-- Not by last_active_at, which changes with every batch of events and would rewrite every index of the row each time.
CREATE INDEX sessions_open ON sessions (tenant_id, workspace_id) WHERE state = 'open';
