-- Documents that are indexed together: one store's memories, or one member's sessions or handoffs in a workspace.
CREATE TABLE search_collections (
  tenant_id      uuid NOT NULL DEFAULT current_tenant(),
  -- Documents and postings name their collection by this short key, which never leaves the server.
  key            bigint GENERATED ALWAYS AS IDENTITY,
  id             text NOT NULL,
  workspace_id   text NOT NULL,
  next_number    integer NOT NULL DEFAULT 0,
  document_count integer NOT NULL DEFAULT 0,
  total_length   bigint NOT NULL DEFAULT 0,
  -- None of its documents was read by an older one.
  tokenizer      smallint NOT NULL,
  PRIMARY KEY (tenant_id, key),
  UNIQUE (tenant_id, id),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE
);
CALL isolate_tenant_table('search_collections');

CREATE TABLE search_documents (
  tenant_id      uuid NOT NULL DEFAULT current_tenant(),
  collection_key bigint NOT NULL,
  -- Counted within the collection, and never used again.
  number         integer NOT NULL,
  -- A memory, a handoff, or a session, which has a part for each stretch of its log.
  subject_id     text NOT NULL,
  part           integer NOT NULL,
  turn           integer,
  project_id     text,
  member_id      text NOT NULL,
  harness        text,
  branch         text,
  tier           text,
  tags           text[] NOT NULL,
  expires_at     timestamptz(3),
  updated_at     timestamptz(3) NOT NULL,
  length         integer NOT NULL,
  tokenizer      smallint NOT NULL,
  path           text,
  title          text,
  text           text NOT NULL,
  -- What was posted for it, one term a line, so that a change finds its old postings whichever tokenizer made them.
  terms          text NOT NULL,
  PRIMARY KEY (tenant_id, collection_key, number),
  UNIQUE (tenant_id, collection_key, subject_id, part),
  FOREIGN KEY (tenant_id, collection_key) REFERENCES search_collections ON DELETE CASCADE
);
CALL isolate_tenant_table('search_documents');

-- An index of our own, because Postgres never uses a full-text index under row-level security. A row lists, in three
-- bytes each, which of 512 neighbouring documents have a term. Free space lets it grow without leaving its page.
CREATE TABLE search_postings (
  tenant_id      uuid NOT NULL DEFAULT current_tenant(),
  collection_key bigint NOT NULL,
  block          integer NOT NULL,
  term           text COLLATE "C" NOT NULL,
  entries        bytea NOT NULL,
  PRIMARY KEY (tenant_id, collection_key, term, block),
  FOREIGN KEY (tenant_id, collection_key) REFERENCES search_collections ON DELETE CASCADE
) WITH (fillfactor = 70);
CALL isolate_tenant_table('search_postings');
