CREATE TABLE members (
  tenant_id  uuid NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  id         text NOT NULL,
  email      text NOT NULL,
  role       text NOT NULL CHECK (role IN ('admin', 'member', 'viewer')),
  created_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, email)
);
CALL isolate_tenant_table('members');

CREATE TABLE workspace_members (
  tenant_id    uuid NOT NULL DEFAULT current_tenant(),
  member_id    text NOT NULL,
  workspace_id text NOT NULL,
  PRIMARY KEY (tenant_id, member_id, workspace_id),
  FOREIGN KEY (tenant_id, member_id) REFERENCES members ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE
);
CALL isolate_tenant_table('workspace_members');

CREATE TABLE api_keys (
  tenant_id     uuid NOT NULL DEFAULT current_tenant(),
  id            text NOT NULL,
  member_id     text NOT NULL,
  role          text NOT NULL CHECK (role IN ('admin', 'member', 'viewer')),
  secret_sha256 text NOT NULL,
  hint          text NOT NULL,
  created_at    timestamptz(3) NOT NULL,
  revoked_at    timestamptz(3),
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, member_id) REFERENCES members ON DELETE CASCADE
);
-- A key arrives before its tenant is known.
CREATE INDEX api_keys_secret ON api_keys (secret_sha256);
CALL isolate_tenant_table('api_keys');

CALL open_to_system('api_keys', 'SELECT');
CALL open_to_system('members', 'SELECT');
CALL open_to_system('workspace_members', 'SELECT');
CALL open_to_system('workspaces', 'SELECT');

-- The default workspace comes first.
CREATE FUNCTION find_credential(sha256 text)
RETURNS TABLE (
  tenant_id uuid, api_key_id text, key_role text, member_id text, member_role text, email text, workspace_ids text[]
) LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN QUERY
  SELECT k.tenant_id, k.id, k.role, m.id, m.role, m.email, ARRAY(
           SELECT w.id FROM workspace_members wm
             JOIN workspaces w ON w.tenant_id = wm.tenant_id AND w.id = wm.workspace_id
            WHERE wm.tenant_id = m.tenant_id AND wm.member_id = m.id
            ORDER BY w.is_default DESC, w.created_at)
    FROM api_keys k JOIN members m ON m.tenant_id = k.tenant_id AND m.id = k.member_id
   WHERE k.secret_sha256 = sha256 AND k.revoked_at IS NULL;
END $$;
CALL run_as_system('find_credential(text)');

CREATE FUNCTION list_tenants(only_slug text) RETURNS SETOF tenants LANGUAGE sql STABLE AS $$
  SELECT * FROM tenants WHERE only_slug IS NULL OR slug = only_slug ORDER BY slug
$$;
CALL run_as_system('list_tenants(text)');
