-- Each day of token_usage, by member and model. What was used before this table is in no share.
CREATE TABLE token_shares (
  tenant_id                   uuid NOT NULL DEFAULT current_tenant(),
  workspace_id                text NOT NULL,
  day                         text NOT NULL,
  member_id                   text NOT NULL,
  -- As provider/id.
  model                       text NOT NULL,
  model_calls                 bigint NOT NULL,
  input_tokens                bigint NOT NULL,
  output_tokens               bigint NOT NULL,
  cache_read_input_tokens     bigint NOT NULL,
  cache_creation_input_tokens bigint NOT NULL,
  PRIMARY KEY (tenant_id, workspace_id, day, member_id, model),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, member_id) REFERENCES members ON DELETE CASCADE
);
CALL isolate_tenant_table('token_shares');
