CREATE TABLE sessions (
  tenant_id      uuid NOT NULL DEFAULT current_tenant(),
  id             text NOT NULL,
  workspace_id   text NOT NULL,
  -- No foreign key: a finalized session goes on naming a revision that has been pruned.
  revision_id    text,
  project_id     text NOT NULL,
  owner_id       text NOT NULL,
  kind           text NOT NULL CHECK (kind IN ('attached', 'hosted')),
  harness        text NOT NULL,
  external_id    text NOT NULL,
  state          text NOT NULL CHECK (state IN ('open', 'closed', 'failed', 'finalized')),
  close_reason   text CHECK (close_reason IN ('ended', 'process_gone', 'quiet')),
  reported_at    timestamptz(3),
  open_to_all    boolean NOT NULL DEFAULT false,
  title          text,
  prompt_title   text,
  group_name     text,
  metadata       jsonb NOT NULL DEFAULT '{}',
  cwd            text NOT NULL,
  git_root       text,
  has_remote     boolean NOT NULL,
  subpath        text NOT NULL,
  branch         text,
  forked_from    jsonb,
  harness_model  jsonb,
  -- Of a hosted session: how it is set up, where its loop stands, and what it has used.
  hosting        jsonb CHECK ((hosting IS NOT NULL) = (kind = 'hosted')),
  run            jsonb CHECK (run IS NOT NULL OR kind = 'attached'),
  step_due_at    timestamptz(3),
  usage          jsonb,
  event_count    integer NOT NULL DEFAULT 0,
  prompt_count   integer NOT NULL DEFAULT 0,
  created_at     timestamptz(3) NOT NULL,
  updated_at     timestamptz(3) NOT NULL,
  last_active_at timestamptz(3) NOT NULL,
  closed_at      timestamptz(3),
  archived_at    timestamptz(3),
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces,
  FOREIGN KEY (tenant_id, project_id) REFERENCES projects,
  FOREIGN KEY (tenant_id, owner_id) REFERENCES members
);
CREATE INDEX sessions_of_owner ON sessions (tenant_id, owner_id, created_at, id);
CREATE INDEX sessions_of_workspace ON sessions (tenant_id, workspace_id, created_at, id);
CREATE INDEX sessions_pinning ON sessions (tenant_id, workspace_id, revision_id)
  WHERE state <> 'finalized' AND archived_at IS NULL;
CREATE INDEX sessions_open_to_all ON sessions (tenant_id, workspace_id) WHERE open_to_all;
CREATE INDEX sessions_running ON sessions (tenant_id, owner_id) WHERE kind = 'hosted' AND state = 'open';
CALL isolate_tenant_table('sessions');

CREATE TABLE session_events (
  tenant_id    uuid NOT NULL DEFAULT current_tenant(),
  session_id   text NOT NULL,
  seq          integer NOT NULL,
  type         text NOT NULL,
  key          text,
  -- JSON as text: jsonb would reorder its keys, and nothing queries it.
  payload      text NOT NULL,
  bytes        integer NOT NULL,
  processed_at timestamptz(3) NOT NULL,
  received_at  timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, session_id, seq),
  UNIQUE (tenant_id, session_id, key),
  FOREIGN KEY (tenant_id, session_id) REFERENCES sessions ON DELETE CASCADE
);
CREATE INDEX session_summaries ON session_events (tenant_id, session_id, seq) WHERE type = 'agent.thread_context_compacted';
CALL isolate_tenant_table('session_events');
CALL count_towards_quota('session_events', 'bytes');

-- What a model has written of a reply so far, on its way from a worker to the streams. A crash may empty it.
CREATE UNLOGGED TABLE session_previews (
  tenant_id  uuid NOT NULL DEFAULT current_tenant(),
  session_id text NOT NULL,
  epoch      integer NOT NULL,
  position   integer NOT NULL,
  type       text NOT NULL,
  -- As a JSON string, since a piece may end in half a character.
  text       text NOT NULL,
  PRIMARY KEY (tenant_id, session_id, epoch, position),
  FOREIGN KEY (tenant_id, session_id) REFERENCES sessions ON DELETE CASCADE
);
CALL isolate_tenant_table('session_previews');

CREATE TABLE session_shares (
  tenant_id  uuid NOT NULL DEFAULT current_tenant(),
  session_id text NOT NULL,
  member_id  text NOT NULL,
  PRIMARY KEY (tenant_id, session_id, member_id),
  FOREIGN KEY (tenant_id, session_id) REFERENCES sessions ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, member_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX session_shares_of_member ON session_shares (tenant_id, member_id);
CALL isolate_tenant_table('session_shares');

CREATE TABLE deleted_sessions (
  tenant_id  uuid NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  id         text NOT NULL,
  deleted_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, id)
);
CALL isolate_tenant_table('deleted_sessions');

-- How far a session's log has been indexed: the start of its last stretch, and that one's turn.
CREATE TABLE search_marks (
  tenant_id  uuid NOT NULL DEFAULT current_tenant(),
  session_id text NOT NULL,
  seq        integer NOT NULL,
  turn       integer NOT NULL,
  PRIMARY KEY (tenant_id, session_id),
  FOREIGN KEY (tenant_id, session_id) REFERENCES sessions ON DELETE CASCADE
);
CALL isolate_tenant_table('search_marks');
