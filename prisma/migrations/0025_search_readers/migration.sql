-- Sessions and handoffs are filed in the collections of those who may read them, so a search no longer looks each one up.
DROP INDEX handoffs_to_member, handoffs_to_colleague;

-- The subject leads, so that its documents are found in whichever collections have them.
ALTER TABLE search_documents
  DROP CONSTRAINT search_documents_tenant_id_collection_key_subject_id_part_key,
  ADD CONSTRAINT search_documents_tenant_id_subject_id_collection_key_part_key
    UNIQUE (tenant_id, subject_id, collection_key, part) INCLUDE (number, length);

-- While a subject is owed this job, a search goes by its row and not by where it is filed. Each search asks which are.
CREATE INDEX outbox_refiling ON outbox (tenant_id, subject_id) WHERE kind = 'search.refile';

-- Always a new row: one that is there may belong to a job that has already read who the readers are.
CREATE PROCEDURE owe_refiling(tenant uuid, subject text, due timestamptz DEFAULT now()) LANGUAGE sql AS $$
  INSERT INTO outbox (tenant_id, id, kind, subject_id, due_at, first_due_at)
  VALUES (tenant, 'job_' || left(md5(gen_random_uuid()::text), 24), 'search.refile', subject, due, due)
$$;

-- By triggers, so that no statement can take a reader away and leave them finding it.
CREATE FUNCTION refile_changed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  CALL owe_refiling(NEW.tenant_id, NEW.id);
  RETURN NULL;
END $$;

CREATE TRIGGER refile AFTER UPDATE OF open_to_all ON sessions FOR EACH ROW
  WHEN (OLD.open_to_all <> NEW.open_to_all) EXECUTE FUNCTION refile_changed();

CREATE TRIGGER refile AFTER UPDATE OF state, to_member_id ON handoffs FOR EACH ROW
  WHEN (OLD.to_member_id IS DISTINCT FROM NEW.to_member_id
        OR (OLD.state IN ('expired', 'cancelled')) <> (NEW.state IN ('expired', 'cancelled')))
  EXECUTE FUNCTION refile_changed();

CREATE FUNCTION refile_unshared() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM sessions WHERE tenant_id = OLD.tenant_id AND id = OLD.session_id) THEN
    CALL owe_refiling(OLD.tenant_id, OLD.session_id);
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER refile AFTER DELETE ON session_shares FOR EACH ROW EXECUTE FUNCTION refile_unshared();

-- So far a session lies with its owner's, and a handoff with its workspace's. The jobs fall due ten a second, so that
-- other work does not wait behind them all.
DO $$
DECLARE
  tenant uuid;
  subject text;
  due timestamptz := now();
BEGIN
  FOR tenant IN SELECT id FROM list_tenants(NULL) LOOP
    PERFORM set_config('app.tenant', tenant::text, true);
    FOR subject IN
      SELECT id FROM sessions WHERE tenant_id = tenant AND open_to_all
      UNION SELECT session_id FROM session_shares WHERE tenant_id = tenant
      UNION SELECT id FROM handoffs WHERE tenant_id = tenant
    LOOP
      CALL owe_refiling(tenant, subject, due);
      due := due + interval '100 milliseconds';
    END LOOP;
  END LOOP;
  PERFORM set_config('app.tenant', '', true);
END $$;
