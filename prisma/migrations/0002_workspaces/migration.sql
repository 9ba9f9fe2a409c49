CREATE TABLE workspaces (
  tenant_id  uuid NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  id         text NOT NULL,
  name       text NOT NULL,
  is_default boolean NOT NULL,
  remotes    text[] NOT NULL,
  created_at timestamptz(3) NOT NULL,
  removed_at timestamptz(3),
  -- From then on it is hidden, and a job is deleting it.
  purged_at  timestamptz(3),
  PRIMARY KEY (tenant_id, id)
);
CREATE UNIQUE INDEX workspaces_one_per_name ON workspaces (tenant_id, name) WHERE removed_at IS NULL;
CREATE UNIQUE INDEX workspaces_one_default ON workspaces (tenant_id) WHERE is_default;
CALL isolate_tenant_table('workspaces');

CREATE TABLE workspace_revisions (
  tenant_id    uuid NOT NULL DEFAULT current_tenant(),
  workspace_id text NOT NULL,
  id           text NOT NULL,
  -- Not jsonb, which would reorder its keys.
  descriptor   json NOT NULL,
  number       integer NOT NULL,
  created_at   timestamptz(3) NOT NULL,
  activated_at timestamptz(3) NOT NULL,
  activated_by text,
  PRIMARY KEY (tenant_id, workspace_id, id),
  UNIQUE (tenant_id, workspace_id, number),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE
);
CALL isolate_tenant_table('workspace_revisions');
-- A revision can be made active again, and nothing else about it can change.
DO $$ BEGIN
  EXECUTE format('REVOKE UPDATE ON workspace_revisions FROM %1$I;
                  GRANT UPDATE (number, activated_at, activated_by) ON workspace_revisions TO %1$I',
                 (SELECT app_role FROM installation));
END $$;

CREATE TABLE workspace_secrets (
  tenant_id    uuid NOT NULL DEFAULT current_tenant(),
  workspace_id text NOT NULL,
  name         text NOT NULL,
  sealed       text NOT NULL,
  updated_at   timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, workspace_id, name),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE
);
CALL isolate_tenant_table('workspace_secrets');

CREATE TABLE probe_results (
  tenant_id    uuid NOT NULL DEFAULT current_tenant(),
  workspace_id text NOT NULL,
  revision_id  text NOT NULL,
  checks       jsonb NOT NULL,
  checked_at   timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, workspace_id, revision_id),
  FOREIGN KEY (tenant_id, workspace_id, revision_id) REFERENCES workspace_revisions ON DELETE CASCADE
);
CALL isolate_tenant_table('probe_results');

CREATE TABLE projects (
  tenant_id     uuid NOT NULL DEFAULT current_tenant(),
  id            text NOT NULL,
  workspace_id  text NOT NULL,
  -- Of the remote or, with none, of the owner and folder. Hashed, since a path can outgrow an index entry.
  key_sha256    text NOT NULL,
  name          text NOT NULL,
  remote        text,
  added_remotes text[] NOT NULL DEFAULT '{}',
  created_at    timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, workspace_id, key_sha256),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE
);
CREATE INDEX projects_that_moved ON projects (tenant_id, workspace_id) WHERE added_remotes <> '{}';
CALL isolate_tenant_table('projects');
