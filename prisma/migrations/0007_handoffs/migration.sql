CREATE TABLE handoffs (
  tenant_id              uuid NOT NULL DEFAULT current_tenant(),
  id                     text NOT NULL,
  workspace_id           text NOT NULL,
  state                  text NOT NULL CHECK (state IN ('open', 'accepted', 'expired', 'cancelled')),
  origin                 text NOT NULL CHECK (origin IN ('checkpoint', 'passed', 'written')),
  goal                   text NOT NULL,
  summary                text NOT NULL,
  next_steps             text[] NOT NULL,
  open_questions         text[] NOT NULL,
  files_touched          text[] NOT NULL,
  cwd                    text,
  project_id             text,
  subpath                text NOT NULL,
  folder                 text,
  branch                 text,
  any_branch             boolean NOT NULL,
  from_member_id         text NOT NULL,
  from_session_id        text,
  from_harness           text,
  to_member_id           text,
  to_harness             text,
  accepted_by_member_id  text,
  accepted_by_session_id text,
  accepted_at            timestamptz(3),
  declined_by_member_id  text,
  decline_reason         text,
  as_of                  timestamptz(3) NOT NULL,
  expires_at             timestamptz(3) NOT NULL,
  created_at             timestamptz(3) NOT NULL,
  updated_at             timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces,
  FOREIGN KEY (tenant_id, project_id) REFERENCES projects,
  FOREIGN KEY (tenant_id, from_member_id) REFERENCES members,
  FOREIGN KEY (tenant_id, to_member_id) REFERENCES members,
  FOREIGN KEY (tenant_id, from_session_id) REFERENCES sessions,
  FOREIGN KEY (tenant_id, accepted_by_session_id) REFERENCES sessions,
  CHECK ((state = 'accepted') = (accepted_by_member_id IS NOT NULL)),
  CHECK (origin <> 'checkpoint' OR to_member_id = from_member_id)
);
CREATE UNIQUE INDEX handoffs_one_checkpoint ON handoffs (tenant_id, from_session_id)
  WHERE state = 'open' AND origin = 'checkpoint';
CREATE INDEX handoffs_open ON handoffs (tenant_id, workspace_id, to_member_id) WHERE state = 'open';
CREATE INDEX handoffs_of_workspace ON handoffs (tenant_id, workspace_id, created_at, id);
CREATE INDEX handoffs_from_session ON handoffs (tenant_id, from_session_id);
CREATE INDEX handoffs_accepted_by ON handoffs (tenant_id, accepted_by_session_id);
CALL isolate_tenant_table('handoffs');
CALL count_towards_quota(
  'handoffs', 'octet_length(summary || array_to_string(next_steps || open_questions || files_touched, ''''))');

CREATE TABLE handoff_receipts (
  tenant_id   uuid NOT NULL DEFAULT current_tenant(),
  session_id  text NOT NULL,
  handoff_id  text NOT NULL,
  state       text NOT NULL CHECK (state IN ('provisional', 'kept', 'given_back', 'lost', 'unseen')),
  briefing_id text,
  started_at  timestamptz(3),
  updated_at  timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, session_id, handoff_id),
  FOREIGN KEY (tenant_id, session_id) REFERENCES sessions ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, handoff_id) REFERENCES handoffs ON DELETE CASCADE
);
CREATE INDEX handoff_receipts_of_handoff ON handoff_receipts (tenant_id, handoff_id);
CALL isolate_tenant_table('handoff_receipts');

CREATE TABLE work_notes (
  tenant_id  uuid NOT NULL DEFAULT current_tenant(),
  session_id text NOT NULL,
  notes      text NOT NULL,
  PRIMARY KEY (tenant_id, session_id),
  FOREIGN KEY (tenant_id, session_id) REFERENCES sessions ON DELETE CASCADE
);
CALL isolate_tenant_table('work_notes');
