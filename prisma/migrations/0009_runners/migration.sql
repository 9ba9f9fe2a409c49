CREATE TABLE environments (
  tenant_id    uuid NOT NULL DEFAULT current_tenant(),
  id           text NOT NULL,
  workspace_id text NOT NULL,
  owner_id     text NOT NULL,
  name         text NOT NULL,
  description  text,
  metadata     jsonb NOT NULL,
  is_shared    boolean NOT NULL,
  is_default   boolean NOT NULL CHECK (NOT (is_default AND is_shared)),
  created_at   timestamptz(3) NOT NULL,
  updated_at   timestamptz(3) NOT NULL,
  archived_at  timestamptz(3),
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, owner_id) REFERENCES members ON DELETE CASCADE
);
CREATE UNIQUE INDEX environments_one_default ON environments (tenant_id, workspace_id, owner_id)
  WHERE is_default AND archived_at IS NULL;
CREATE INDEX environments_of_workspace ON environments (tenant_id, workspace_id, created_at, id);
CALL isolate_tenant_table('environments');

CREATE TABLE work_items (
  tenant_id             uuid NOT NULL DEFAULT current_tenant(),
  id                    text NOT NULL,
  environment_id        text NOT NULL,
  -- No foreign key: the runner of a session that was deleted still has to be told to stop.
  session_id            text NOT NULL,
  owner_id              text NOT NULL,
  runner_id             text,
  stores                jsonb NOT NULL,
  state                 text NOT NULL CHECK (state IN ('queued', 'starting', 'active', 'stopping', 'stopped')),
  -- Whether the session counts on it. One that it has let go of may end in any way, and changes nothing.
  is_current            boolean NOT NULL,
  -- The lease generation: each poll replaces it.
  token_id              text,
  failure               text,
  metadata              jsonb NOT NULL DEFAULT '{}',
  ttl_seconds           integer,
  created_at            timestamptz(3) NOT NULL,
  available_at          timestamptz(3) NOT NULL,
  polled_at             timestamptz(3),
  acknowledged_at       timestamptz(3),
  started_at            timestamptz(3),
  latest_heartbeat_at   timestamptz(3),
  previous_heartbeat_at timestamptz(3),
  lease_expires_at      timestamptz(3),
  stop_requested_at     timestamptz(3),
  stopped_at            timestamptz(3),
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, environment_id) REFERENCES environments ON DELETE CASCADE
);
CREATE UNIQUE INDEX work_items_one_current ON work_items (tenant_id, session_id) WHERE is_current;
CREATE INDEX work_items_of_session ON work_items (tenant_id, session_id);
CREATE INDEX work_items_of_environment ON work_items (tenant_id, environment_id, created_at, id);
CREATE INDEX work_items_queued ON work_items (tenant_id, environment_id, created_at) WHERE state = 'queued';
CALL isolate_tenant_table('work_items');

-- The runners that have polled lately.
CREATE UNLOGGED TABLE pollers (
  tenant_id      uuid NOT NULL DEFAULT current_tenant(),
  environment_id text NOT NULL,
  worker_sha256  text NOT NULL,
  seen_at        timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, environment_id, worker_sha256),
  FOREIGN KEY (tenant_id, environment_id) REFERENCES environments ON DELETE CASCADE
);
CALL isolate_tenant_table('pollers');
