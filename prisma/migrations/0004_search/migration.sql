-- Documents that are searched together, such as one store's. The counts are what BM25 needs of them.
CREATE TABLE search_collections (
  tenant_id      uuid NOT NULL DEFAULT current_tenant(),
  -- Postings name collections and documents by these short keys, which never leave the database.
  key            bigint GENERATED ALWAYS AS IDENTITY,
  id             text NOT NULL,
  workspace_id   text NOT NULL,
  document_count integer NOT NULL DEFAULT 0,
  total_length   bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (tenant_id, key),
  UNIQUE (tenant_id, id),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE
);
CALL isolate_tenant_table('search_collections');

CREATE TABLE search_documents (
  tenant_id      uuid NOT NULL DEFAULT current_tenant(),
  key            bigint GENERATED ALWAYS AS IDENTITY,
  collection_key bigint NOT NULL,
  id             text NOT NULL,
  -- With an owner, nobody else finds it.
  owner_id       text,
  expires_at     timestamptz(3),
  updated_at     timestamptz(3) NOT NULL,
  length         integer NOT NULL,
  tokenizer      smallint NOT NULL,
  path           text,
  title          text,
  text           text NOT NULL,
  -- What was posted for it, so that a change finds its old postings with no second index, whichever tokenizer made them.
  terms          text[] NOT NULL,
  frequencies    integer[] NOT NULL,
  PRIMARY KEY (tenant_id, key),
  UNIQUE (tenant_id, collection_key, id),
  FOREIGN KEY (tenant_id, collection_key) REFERENCES search_collections ON DELETE CASCADE
);
CALL isolate_tenant_table('search_documents');

-- A B-tree of our own, because Postgres never uses a full-text index under row-level security.
CREATE TABLE search_postings (
  tenant_id      uuid NOT NULL DEFAULT current_tenant(),
  collection_key bigint NOT NULL,
  document_key   bigint NOT NULL,
  frequency      integer NOT NULL,
  term           text COLLATE "C" NOT NULL,
  PRIMARY KEY (tenant_id, collection_key, term, document_key) INCLUDE (frequency),
  FOREIGN KEY (tenant_id, collection_key) REFERENCES search_collections ON DELETE CASCADE
);
CALL isolate_tenant_table('search_postings');
