CREATE TABLE workspaces (
  tenant_id  uuid NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  id         text NOT NULL,
  name       text NOT NULL,
  is_default boolean NOT NULL,
  created_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, name)
);
CREATE UNIQUE INDEX workspaces_one_default ON workspaces (tenant_id) WHERE is_default;
CALL isolate_tenant_table('workspaces');

CREATE TABLE projects (
  tenant_id    uuid NOT NULL DEFAULT current_tenant(),
  id           text NOT NULL,
  workspace_id text NOT NULL,
  -- Of the remote or, with none, of the owner and folder. Hashed, since a path can outgrow an index entry.
  key_sha256   text NOT NULL,
  name         text NOT NULL,
  remote       text,
  created_at   timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, workspace_id, key_sha256),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE
);
CALL isolate_tenant_table('projects');
