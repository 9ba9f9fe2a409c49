-- What each machine last said of its own capture.
CREATE TABLE capture_reports (
  tenant_id      uuid NOT NULL DEFAULT current_tenant(),
  member_id      text NOT NULL,
  -- The machine's own, chosen at random.
  id             text NOT NULL,
  name           text NOT NULL,
  client_version text NOT NULL,
  trouble        text,
  harnesses      jsonb NOT NULL,
  created_at     timestamptz(3) NOT NULL,
  reported_at    timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, member_id, id),
  FOREIGN KEY (tenant_id, member_id) REFERENCES members ON DELETE CASCADE
);
CALL isolate_tenant_table('capture_reports');
