CREATE TABLE agents (
  tenant_id    uuid NOT NULL DEFAULT current_tenant(),
  id           text NOT NULL,
  workspace_id text NOT NULL,
  owner_id     text NOT NULL,
  version      integer NOT NULL,
  created_at   timestamptz(3) NOT NULL,
  archived_at  timestamptz(3),
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, owner_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX agents_of_workspace ON agents (tenant_id, workspace_id, created_at, id);
CALL isolate_tenant_table('agents');

CREATE TABLE agent_versions (
  tenant_id  uuid NOT NULL DEFAULT current_tenant(),
  agent_id   text NOT NULL,
  version    integer NOT NULL,
  definition jsonb NOT NULL,
  created_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, agent_id, version),
  FOREIGN KEY (tenant_id, agent_id) REFERENCES agents ON DELETE CASCADE
);
CALL isolate_tenant_table('agent_versions');
CALL count_towards_quota('agent_versions', 'octet_length(definition::text)');

CREATE TABLE token_usage (
  tenant_id                   uuid NOT NULL DEFAULT current_tenant(),
  workspace_id                text NOT NULL,
  -- In UTC, as 2026-01-31.
  day                         text NOT NULL,
  model_calls                 bigint NOT NULL,
  input_tokens                bigint NOT NULL,
  output_tokens               bigint NOT NULL,
  cache_read_input_tokens     bigint NOT NULL,
  cache_creation_input_tokens bigint NOT NULL,
  PRIMARY KEY (tenant_id, workspace_id, day),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE
);
CALL isolate_tenant_table('token_usage');
