CREATE TABLE members (
  tenant_id       uuid NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  id              text NOT NULL,
  kind            text NOT NULL CHECK (kind IN ('person', 'service')),
  email           text NOT NULL,
  name            text,
  -- Kept apart, so that leaving a group takes away what the group gave and nothing else.
  granted_role    text CHECK (granted_role IN ('admin', 'member', 'viewer')),
  rule_role       text CHECK (rule_role IN ('admin', 'member', 'viewer')),
  role            text GENERATED ALWAYS AS (CASE
                    WHEN 'admin' IN (granted_role, rule_role) THEN 'admin'
                    WHEN 'member' IN (granted_role, rule_role) THEN 'member'
                    ELSE coalesce(granted_role, rule_role) END) STORED,
  created_at      timestamptz(3) NOT NULL,
  last_sign_in_at timestamptz(3),
  deactivated_at  timestamptz(3),
  PRIMARY KEY (tenant_id, id)
);
-- The address of someone who left may go to someone new.
CREATE UNIQUE INDEX members_one_per_email ON members (tenant_id, email) WHERE deactivated_at IS NULL;
CREATE INDEX members_of_email ON members (email);
CALL isolate_tenant_table('members');

CREATE TABLE workspace_members (
  tenant_id    uuid NOT NULL DEFAULT current_tenant(),
  member_id    text NOT NULL,
  workspace_id text NOT NULL,
  -- Given by a group rule, and so taken away at a sign-in that no rule matches.
  by_rule      boolean NOT NULL,
  PRIMARY KEY (tenant_id, member_id, workspace_id),
  FOREIGN KEY (tenant_id, member_id) REFERENCES members ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE
);
CALL isolate_tenant_table('workspace_members');

CREATE TABLE identities (
  tenant_id uuid NOT NULL DEFAULT current_tenant(),
  issuer    text NOT NULL,
  subject   text NOT NULL,
  member_id text NOT NULL,
  PRIMARY KEY (tenant_id, issuer, subject),
  FOREIGN KEY (tenant_id, member_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX identities_of_person ON identities (issuer, subject);
CALL isolate_tenant_table('identities');

CREATE TABLE invitations (
  tenant_id     uuid NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  id            text NOT NULL,
  email         text NOT NULL,
  role          text CHECK (role IN ('admin', 'member', 'viewer')),
  workspace_ids text[] NOT NULL,
  created_at    timestamptz(3) NOT NULL,
  expires_at    timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, email)
);
CREATE INDEX invitations_of_email ON invitations (email);
CALL isolate_tenant_table('invitations');

CREATE TABLE group_rules (
  tenant_id     uuid NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  id            text NOT NULL,
  -- `group:NAME` or `domain:NAME`.
  trait         text NOT NULL,
  role          text CHECK (role IN ('admin', 'member', 'viewer')),
  workspace_ids text[] NOT NULL,
  created_at    timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, id)
);
CREATE INDEX group_rules_of_trait ON group_rules (trait);
CALL isolate_tenant_table('group_rules');

CREATE TABLE identity_providers (
  tenant_id     uuid PRIMARY KEY DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  issuer        text NOT NULL,
  client_id     text NOT NULL,
  sealed_secret text,
  scopes        text NOT NULL,
  groups_claim  text NOT NULL,
  trust_email   boolean NOT NULL,
  updated_at    timestamptz(3) NOT NULL
);
CALL isolate_tenant_table('identity_providers');

-- Keys, tokens and browser sessions are one table, so that whatever ends one kind ends them all.
CREATE TABLE credentials (
  tenant_id         uuid NOT NULL DEFAULT current_tenant(),
  id                text NOT NULL,
  kind              text NOT NULL CHECK (kind IN ('key', 'cli', 'mcp', 'browser', 'environment', 'work')),
  member_id         text NOT NULL,
  name              text,
  -- Each of these three limits it, unless null or empty.
  role              text CHECK (role IN ('admin', 'member', 'viewer')),
  scopes            text[] NOT NULL,
  workspace_id      text,
  -- Of a runner's credential: all that it reaches.
  runner_grant      jsonb CHECK ((runner_grant IS NOT NULL) = (kind IN ('environment', 'work'))),
  -- Null until its code is redeemed.
  secret_sha256     text,
  hint              text,
  secret_expires_at timestamptz(3),
  -- The sign-in that it comes from.
  issuer            text,
  subject           text,
  provider_session  text,
  signed_in_at      timestamptz(3),
  created_at        timestamptz(3) NOT NULL,
  expires_at        timestamptz(3),
  last_used_at      timestamptz(3),
  revoked_at        timestamptz(3),
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, member_id) REFERENCES members ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE
);
-- A secret arrives before its tenant is known.
CREATE INDEX credentials_of_secret ON credentials (secret_sha256);
CREATE INDEX credentials_of_member ON credentials (tenant_id, member_id);
CREATE INDEX credentials_of_issuer ON credentials (issuer) WHERE revoked_at IS NULL;
CALL isolate_tenant_table('credentials');

-- A code buys its credential a new secret, once.
CREATE TABLE codes (
  tenant_id     uuid NOT NULL DEFAULT current_tenant(),
  secret_sha256 text NOT NULL,
  kind          text NOT NULL CHECK (kind IN ('link', 'device', 'authorization', 'refresh')),
  credential_id text NOT NULL,
  client_sha256 text,
  challenge     text,
  redirect_uri  text,
  -- With the code's own secret, it yields the refresh token that comes next.
  salt          uuid NOT NULL DEFAULT gen_random_uuid(),
  expires_at    timestamptz(3) NOT NULL,
  used_at       timestamptz(3),
  PRIMARY KEY (tenant_id, secret_sha256),
  FOREIGN KEY (tenant_id, credential_id) REFERENCES credentials ON DELETE CASCADE
);
CREATE INDEX codes_of_secret ON codes (secret_sha256);
CREATE INDEX codes_of_credential ON codes (tenant_id, credential_id);
CALL isolate_tenant_table('codes');

-- Machines that wait to be signed in. Outside every tenant: approving one turns it into a code of the approver's.
CREATE TABLE device_requests (
  user_code          text PRIMARY KEY,
  device_code_sha256 text NOT NULL UNIQUE,
  name               text NOT NULL,
  address            text NOT NULL,
  denied             boolean NOT NULL DEFAULT false,
  expires_at         timestamptz(3) NOT NULL
);
CALL open_to_app('device_requests');

-- The installation's, and of no tenant.
CREATE TABLE operator_keys (
  id            text PRIMARY KEY,
  name          text,
  secret_sha256 text NOT NULL UNIQUE,
  hint          text NOT NULL,
  created_at    timestamptz(3) NOT NULL,
  revoked_at    timestamptz(3)
);
CALL open_to_app('operator_keys');

CREATE TABLE audit_entries (
  tenant_id     uuid NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  id            text NOT NULL,
  created_at    timestamptz(3) NOT NULL,
  action        text NOT NULL,
  -- An entry outlives what it names, so none of these is a foreign key.
  actor         text NOT NULL,
  actor_id      text,
  credential_id text,
  subject_id    text,
  details       jsonb NOT NULL,
  address       text,
  request_id    text,
  PRIMARY KEY (tenant_id, id)
);
CREATE INDEX audit_entries_in_order ON audit_entries (tenant_id, created_at, id);
CREATE INDEX audit_entries_of_subject ON audit_entries (tenant_id, subject_id);
CALL isolate_tenant_table('audit_entries');
DO $$ BEGIN
  EXECUTE format('REVOKE UPDATE, DELETE ON audit_entries FROM %I', (SELECT app_role FROM installation));
  -- Which would take the entries with it.
  EXECUTE format('REVOKE DELETE ON tenants FROM %I', (SELECT app_role FROM installation));
END $$;

-- What a member may reach, or no row if nothing. The default workspace comes first, and removed ones last.
CREATE FUNCTION standing_of(tenant uuid, member text)
RETURNS TABLE (
  tenant_id uuid, member_id text, email text, member_role text, workspaces json,
  requests_per_minute integer, key_requests_per_minute integer
) LANGUAGE sql STABLE AS $$
  SELECT m.tenant_id, m.id, m.email, m.role,
         (SELECT coalesce(json_agg(json_build_object('id', w.id, 'name', w.name, 'isDefault', w.is_default,
                                                     'isRemoved', w.removed_at IS NOT NULL, 'remotes', w.remotes)
                                   ORDER BY w.removed_at DESC, w.is_default DESC, w.created_at), '[]')
            FROM workspace_members wm JOIN workspaces w ON w.tenant_id = wm.tenant_id AND w.id = wm.workspace_id
           WHERE wm.tenant_id = m.tenant_id AND wm.member_id = m.id),
         t.requests_per_minute, t.key_requests_per_minute
    FROM members m JOIN tenants t ON t.id = m.tenant_id
   WHERE m.tenant_id = tenant AND m.id = member AND m.deactivated_at IS NULL AND m.role IS NOT NULL
$$;

CALL open_to_system('members', 'SELECT');
CALL open_to_system('workspace_members', 'SELECT');
CALL open_to_system('workspaces', 'SELECT');
CALL open_to_system('identities', 'SELECT');
CALL open_to_system('invitations', 'SELECT');
CALL open_to_system('group_rules', 'SELECT');
CALL open_to_system('identity_providers', 'SELECT (tenant_id)');
CALL open_to_system('credentials', 'SELECT');
CALL open_to_system('codes', 'SELECT');

CREATE FUNCTION find_credential(sha256 text, as_of timestamptz)
RETURNS TABLE (
  tenant_id uuid, member_id text, email text, member_role text, workspaces json,
  requests_per_minute integer, key_requests_per_minute integer,
  id text, kind text, role text, scopes text[], workspace_id text, runner_grant jsonb,
  expires_at timestamptz, last_used_at timestamptz
) LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN QUERY
  SELECT s.*, c.id, c.kind, c.role, c.scopes, c.workspace_id, c.runner_grant, c.expires_at, c.last_used_at
    FROM credentials c, standing_of(c.tenant_id, c.member_id) s
   WHERE c.secret_sha256 = sha256 AND c.revoked_at IS NULL
     AND (least(c.expires_at, c.secret_expires_at) <= as_of) IS NOT TRUE;
END $$;
CALL run_as_system('find_credential(text, timestamptz)');

CREATE FUNCTION find_tenant_of_code(sha256 text) RETURNS uuid LANGUAGE sql STABLE AS $$
  SELECT tenant_id FROM codes WHERE secret_sha256 = sha256
$$;
CALL run_as_system('find_tenant_of_code(text)');

CREATE FUNCTION list_tenants(only_slug text) RETURNS SETOF tenants LANGUAGE sql STABLE AS $$
  SELECT * FROM tenants WHERE only_slug IS NULL OR slug = only_slug ORDER BY slug
$$;
CALL run_as_system('list_tenants(text)');

-- Two are enough to tell none from one from several.
CREATE FUNCTION list_tenants_with_provider() RETURNS TABLE (id uuid, slug text) LANGUAGE sql STABLE AS $$
  SELECT t.id, t.slug FROM identity_providers p JOIN tenants t ON t.id = p.tenant_id LIMIT 2
$$;
CALL run_as_system('list_tenants_with_provider()');

-- Where someone whom the installation's provider has signed in may be let in.
CREATE FUNCTION list_tenants_of_person(iss text, sub text, verified_email text, traits text[], as_of timestamptz)
RETURNS TABLE (id uuid, slug text, has_joined boolean, deactivated boolean) LANGUAGE sql STABLE AS $$
  WITH ties(tenant_id, has_joined, deactivated) AS (
    SELECT i.tenant_id, true, m.deactivated_at IS NOT NULL
      FROM identities i JOIN members m ON m.tenant_id = i.tenant_id AND m.id = i.member_id
     WHERE i.issuer = iss AND i.subject = sub
    UNION ALL SELECT tenant_id, false, false FROM members WHERE email = verified_email AND deactivated_at IS NULL
    UNION ALL SELECT tenant_id, false, false FROM invitations WHERE email = verified_email AND expires_at > as_of
    UNION ALL SELECT tenant_id, false, false FROM group_rules WHERE trait = ANY (traits) AND role IS NOT NULL
  )
  SELECT t.id, t.slug, bool_or(ties.has_joined), bool_or(ties.deactivated)
    FROM ties JOIN tenants t ON t.id = ties.tenant_id
   WHERE NOT EXISTS (SELECT FROM identity_providers p WHERE p.tenant_id = t.id)
   GROUP BY t.id, t.slug ORDER BY t.slug
$$;
CALL run_as_system('list_tenants_of_person(text, text, text, text[], timestamptz)');

-- For a provider's logout, which names a person, one of their sessions with it, or both.
CREATE FUNCTION list_tenants_signed_in(iss text, sub text, sid text) RETURNS TABLE (id uuid) LANGUAGE sql STABLE AS $$
  SELECT DISTINCT tenant_id FROM credentials
   WHERE issuer = iss AND revoked_at IS NULL AND (subject = sub OR provider_session = sid)
$$;
CALL run_as_system('list_tenants_signed_in(text, text, text)');
