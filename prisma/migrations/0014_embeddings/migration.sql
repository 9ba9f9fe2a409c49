-- A row for each workspace whose active revision names an embedding model.
CREATE TABLE embedding_models (
  tenant_id    uuid NOT NULL DEFAULT current_tenant(),
  workspace_id text NOT NULL,
  -- New with each change of model. Only vectors of one key are compared.
  key          bigint GENERATED ALWAYS AS IDENTITY,
  fingerprint  text NOT NULL,
  -- Of its first vectors, which all later ones must match.
  dimensions   integer,
  -- Another model built the index, and this one has not caught up.
  is_replacing boolean NOT NULL,
  -- No other run starts before this: one is under way, or the last one failed.
  not_before   timestamptz(3),
  failure      text,
  failures     integer NOT NULL DEFAULT 0,
  PRIMARY KEY (tenant_id, workspace_id),
  FOREIGN KEY (tenant_id, workspace_id) REFERENCES workspaces ON DELETE CASCADE
);
CALL isolate_tenant_table('embedding_models');

ALTER TABLE search_collections
  -- Its text may be sent to the workspace's endpoint.
  ADD is_embeddable boolean NOT NULL DEFAULT false,
  -- Each of its documents has this model's vectors, or is in the backlog.
  ADD model_key     bigint;

CREATE TABLE embedding_backlog (
  tenant_id      uuid NOT NULL DEFAULT current_tenant(),
  collection_key bigint NOT NULL,
  number         integer NOT NULL,
  -- Vectors are stored only in exchange for this, and a change of text or model voids it.
  ticket         uuid NOT NULL DEFAULT gen_random_uuid(),
  due_at         timestamptz(3) NOT NULL,
  -- Requests that held it and failed, while the endpoint took other text.
  setbacks       integer NOT NULL DEFAULT 0,
  PRIMARY KEY (tenant_id, collection_key, number),
  FOREIGN KEY (tenant_id, collection_key, number) REFERENCES search_documents ON DELETE CASCADE
);
CREATE INDEX embedding_backlog_due ON embedding_backlog (tenant_id, collection_key, due_at);
CALL isolate_tenant_table('embedding_backlog');

-- A row for each piece of a document. No column needs pgvector, which only adds an index of the signatures.
CREATE TABLE search_vectors (
  tenant_id      uuid NOT NULL DEFAULT current_tenant(),
  collection_key bigint NOT NULL,
  model_key      bigint NOT NULL,
  number         integer NOT NULL,
  -- Where in the document's text the piece starts.
  start          integer NOT NULL,
  signature      bit(1024) NOT NULL,
  vector         bytea NOT NULL,
  -- So that a scan of the signatures need not read past the vectors.
  PRIMARY KEY (tenant_id, collection_key, number, start) INCLUDE (model_key, signature),
  FOREIGN KEY (tenant_id, collection_key, number) REFERENCES search_documents ON DELETE CASCADE
);
CALL isolate_tenant_table('search_vectors');

-- A vector tells much about its text, so it does not outlive it.
CREATE FUNCTION forget_vectors() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM embedding_backlog WHERE (tenant_id, collection_key, number) = (OLD.tenant_id, OLD.collection_key, OLD.number);
  DELETE FROM search_vectors WHERE (tenant_id, collection_key, number) = (OLD.tenant_id, OLD.collection_key, OLD.number);
  RETURN NULL;
END $$;
CREATE TRIGGER forget_vectors AFTER UPDATE ON search_documents FOR EACH ROW
  WHEN ((OLD.path, OLD.title, OLD.text) IS DISTINCT FROM (NEW.path, NEW.title, NEW.text))
  EXECUTE FUNCTION forget_vectors();
