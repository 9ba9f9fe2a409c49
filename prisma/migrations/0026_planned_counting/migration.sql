-- Counts a table towards the quota. By triggers, so that rows which go by cascade are counted too. Each table has a
-- function of its own, whose statements Postgres plans once and not at every write.
CREATE OR REPLACE PROCEDURE count_towards_quota(target regclass, row_size text) LANGUAGE plpgsql AS $$
DECLARE
  counter  text := 'count_bytes_of_' || (SELECT relname FROM pg_class WHERE oid = target);
  template text := 'CREATE OR REPLACE TRIGGER count_%1$s AFTER %1$s ON %2$s REFERENCING %3$s EXECUTE FUNCTION %4$I()';
BEGIN
  EXECUTE format($create$
    CREATE OR REPLACE FUNCTION %1$I() RETURNS trigger LANGUAGE plpgsql AS $body$
    DECLARE
      changes refcursor;
      changed record;
    BEGIN
      CASE TG_OP
        WHEN 'INSERT' THEN OPEN changes FOR SELECT tenant_id, sum(%2$s) AS bytes FROM new_rows GROUP BY 1;
        WHEN 'DELETE' THEN OPEN changes FOR SELECT tenant_id, -sum(%2$s) AS bytes FROM old_rows GROUP BY 1;
        ELSE OPEN changes FOR
          SELECT tenant_id, sum(size) AS bytes
            FROM (SELECT tenant_id, %2$s AS size FROM new_rows UNION ALL SELECT tenant_id, -(%2$s) FROM old_rows) sizes
           GROUP BY 1;
      END CASE;
      LOOP
        FETCH changes INTO changed;
        EXIT WHEN NOT FOUND;
        CONTINUE WHEN coalesce(changed.bytes, 0) = 0;
        UPDATE storage_counters SET bytes = bytes + changed.bytes
         WHERE tenant_id = changed.tenant_id
           AND id = (SELECT id FROM storage_counters WHERE tenant_id = changed.tenant_id LIMIT 1 FOR UPDATE SKIP LOCKED);
        IF NOT FOUND THEN
          -- Nothing, if it is the tenant itself that is being deleted.
          INSERT INTO storage_counters (tenant_id, bytes) SELECT id, changed.bytes FROM tenants WHERE id = changed.tenant_id;
        END IF;
      END LOOP;
      CLOSE changes;
      RETURN NULL;
    END $body$
  $create$, counter, row_size);
  EXECUTE format(template, 'insert', target, 'NEW TABLE new_rows', counter);
  EXECUTE format(template, 'update', target, 'OLD TABLE old_rows NEW TABLE new_rows', counter);
  EXECUTE format(template, 'delete', target, 'OLD TABLE old_rows', counter);
END $$;

DO $$
DECLARE
  counted record;
BEGIN
  FOR counted IN
    SELECT tgrelid, convert_from(rtrim(tgargs, '\x00'::bytea), 'UTF8') AS row_size
      FROM pg_trigger WHERE tgfoid = 'count_stored_bytes'::regproc AND tgname = 'count_insert'
  LOOP
    CALL count_towards_quota(counted.tgrelid, counted.row_size);
  END LOOP;
END $$;

DROP FUNCTION count_stored_bytes();
