-- What a team knows outlives its authors and projects, so those references do not cascade. They are deferred so that
-- deleting a whole tenant passes them.

CREATE TABLE memory_stores (
  tenant_id    uuid NOT NULL DEFAULT current_tenant(),
  id           text NOT NULL,
  workspace_id text NOT NULL,
  kind         text NOT NULL CHECK (kind IN ('workspace', 'project', 'custom')),
  project_id   text CHECK ((project_id IS NOT NULL) = (kind = 'project')),
  name         text NOT NULL,
  description  text NOT NULL,
  metadata     jsonb NOT NULL,
  memory_count integer NOT NULL DEFAULT 0,
  -- The row stays locked from taking a number until commit, so numbers have no gaps and are in commit order.
  last_change  bigint NOT NULL DEFAULT 0,
  -- The latest deletion whose record has been pruned. A cursor from before it has missed something.
  forgotten_through bigint NOT NULL DEFAULT 0,
  created_at   timestamptz(3) NOT NULL,
  updated_at   timestamptz(3) NOT NULL,
  archived_at  timestamptz(3),
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, project_id) REFERENCES projects DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX memory_stores_listing ON memory_stores (tenant_id, workspace_id, created_at, id);
CREATE UNIQUE INDEX memory_stores_one_shared ON memory_stores (tenant_id, workspace_id)
  WHERE kind = 'workspace' AND archived_at IS NULL;
CREATE UNIQUE INDEX memory_stores_one_per_project ON memory_stores (tenant_id, project_id)
  WHERE project_id IS NOT NULL AND archived_at IS NULL;
CALL isolate_tenant_table('memory_stores');

-- The head of each live memory. Its content is in its version.
CREATE TABLE memories (
  tenant_id      uuid NOT NULL DEFAULT current_tenant(),
  id             text NOT NULL,
  store_id       text NOT NULL,
  -- In byte order, so that a folder is a range of the index.
  path           text COLLATE "C" NOT NULL,
  version_id     text NOT NULL,
  content_sha256 text NOT NULL,
  size_bytes     integer NOT NULL,
  title          text,
  tier           text NOT NULL CHECK (tier IN ('working', 'episodic', 'semantic', 'procedural')),
  pinned         boolean NOT NULL,
  tags           text[] NOT NULL,
  links          text[] NOT NULL,
  -- Paths and ids, in the same store.
  supersedes     text[] NOT NULL,
  -- What it is about, in a repository, and when that was so.
  files          text[] NOT NULL,
  commit         text,
  branch         text,
  expires_at     timestamptz(3),
  created_at     timestamptz(3) NOT NULL,
  updated_at     timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, store_id, path),
  FOREIGN KEY (tenant_id, store_id) REFERENCES memory_stores ON DELETE CASCADE
);
-- A briefing reads the newest few of each rank from these three.
CREATE INDEX memories_of_no_branch ON memories (tenant_id, store_id, pinned, tier, updated_at) WHERE branch IS NULL;
CREATE INDEX memories_of_any_branch ON memories (tenant_id, store_id, pinned, tier, updated_at) WHERE branch IS NOT NULL;
CREATE INDEX memories_of_one_branch ON memories (tenant_id, store_id, branch, pinned, tier, updated_at)
  WHERE branch IS NOT NULL;
CREATE INDEX memories_superseding ON memories (tenant_id, store_id) WHERE supersedes <> '{}';
CREATE INDEX memories_expiry ON memories (tenant_id, store_id, expires_at) WHERE expires_at IS NOT NULL;
CALL isolate_tenant_table('memories');

CREATE TABLE memory_versions (
  tenant_id           uuid NOT NULL DEFAULT current_tenant(),
  id                  text NOT NULL,
  store_id            text NOT NULL,
  change              bigint NOT NULL,
  -- Versions outlive their memory and their session, so neither is a foreign key.
  memory_id           text NOT NULL,
  operation           text NOT NULL CHECK (operation IN ('created', 'modified', 'deleted')),
  path                text COLLATE "C",
  content             text,
  content_sha256      text,
  size_bytes          integer,
  member_id           text NOT NULL,
  api_key_id          text,
  session_id          text,
  created_at          timestamptz(3) NOT NULL,
  redacted_at         timestamptz(3),
  redacted_member_id  text,
  redacted_api_key_id text,
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, store_id, change),
  FOREIGN KEY (tenant_id, store_id) REFERENCES memory_stores ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, member_id) REFERENCES members DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX memory_versions_history ON memory_versions (tenant_id, memory_id, change);
CREATE INDEX memory_versions_paths ON memory_versions (tenant_id, store_id, path, change);
CREATE INDEX memory_versions_of_session ON memory_versions (tenant_id, session_id, created_at) WHERE session_id IS NOT NULL;
CALL isolate_tenant_table('memory_versions');
CALL count_towards_quota('memory_versions', 'size_bytes');

CREATE TABLE memory_conflicts (
  tenant_id       uuid NOT NULL DEFAULT current_tenant(),
  id              text NOT NULL,
  store_id        text NOT NULL,
  -- Of the write and its author, so that a repeated request is kept once.
  fingerprint     text NOT NULL,
  reason          text NOT NULL CHECK (reason IN ('precondition_failed', 'path_taken')),
  memory_id       text,
  head_version_id text,
  expected_sha256 text,
  path            text NOT NULL,
  append          boolean NOT NULL,
  content         text NOT NULL,
  content_sha256  text NOT NULL,
  size_bytes      integer NOT NULL,
  member_id       text NOT NULL,
  api_key_id      text,
  session_id      text,
  created_at      timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, id),
  UNIQUE (tenant_id, store_id, fingerprint),
  FOREIGN KEY (tenant_id, store_id) REFERENCES memory_stores ON DELETE CASCADE,
  FOREIGN KEY (tenant_id, member_id) REFERENCES members DEFERRABLE INITIALLY DEFERRED
);
CREATE INDEX memory_conflicts_listing ON memory_conflicts (tenant_id, store_id, created_at, id);
CALL isolate_tenant_table('memory_conflicts');
CALL count_towards_quota('memory_conflicts', 'size_bytes');
