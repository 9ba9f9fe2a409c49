-- Each search first finds the documents that its caller may read. With these it does so from indexes alone, and reads
-- neither colleagues' batons nor any document's text.

-- Without expires_at, which changes with every batch of events and would rewrite every index of the row each time.
CREATE INDEX handoffs_to_member ON handoffs (tenant_id, workspace_id, to_member_id) INCLUDE (id, state, from_session_id);
CREATE INDEX handoffs_to_colleague ON handoffs (tenant_id, workspace_id, from_member_id) WHERE to_member_id <> from_member_id;

ALTER TABLE search_documents
  DROP CONSTRAINT search_documents_tenant_id_collection_key_subject_id_part_key,
  ADD CONSTRAINT search_documents_tenant_id_collection_key_subject_id_part_key
    UNIQUE (tenant_id, collection_key, subject_id, part) INCLUDE (number, length);
