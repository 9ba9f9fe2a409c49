-- Which versions of memories each session was given, and how. It holds none of their text.
CREATE TABLE memory_receipts (
  tenant_id  uuid NOT NULL DEFAULT current_tenant(),
  session_id text NOT NULL,
  -- A receipt outlives its version and its memory, so neither is a foreign key.
  version_id text NOT NULL,
  via        text NOT NULL CHECK (via IN ('briefing', 'opening_search', 'search_memory', 'read_memory', 'list_memories',
                                          'diff_memory', 'read_conflict')),
  memory_id  text NOT NULL,
  store_id   text NOT NULL,
  -- The session's.
  owner_id   text NOT NULL,
  first_at   timestamptz(3) NOT NULL,
  last_at    timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, session_id, version_id, via),
  FOREIGN KEY (tenant_id, session_id) REFERENCES sessions ON DELETE CASCADE
);
CREATE INDEX memory_receipts_of_memory ON memory_receipts (tenant_id, memory_id, first_at);
CREATE INDEX memory_receipts_reads ON memory_receipts (tenant_id, owner_id, store_id, last_at) WHERE via = 'read_memory';
CALL isolate_tenant_table('memory_receipts');
