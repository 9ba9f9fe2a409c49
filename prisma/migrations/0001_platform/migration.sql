-- Roles belong to the whole server, so they are named after the owner: two installations on one server do not meet.
CREATE TABLE installation (
  id          uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  app_role    text NOT NULL,
  system_role text NOT NULL
);
INSERT INTO installation (app_role, system_role)
VALUES (left(current_user, 40) || '_carryover_app', left(current_user, 40) || '_carryover_system');

DO $$
DECLARE
  role_name text;
BEGIN
  FOR role_name IN SELECT unnest(ARRAY[app_role, system_role]) FROM installation LOOP
    IF to_regrole(quote_ident(role_name)) IS NULL THEN
      EXECUTE format('CREATE ROLE %I NOLOGIN', role_name);
    END IF;
    IF NOT pg_has_role(role_name, 'USAGE') THEN
      EXECUTE format('GRANT %I TO %I', role_name, current_user);
    END IF;
    EXECUTE format('GRANT USAGE ON SCHEMA public TO %I', role_name);
  END LOOP;
  EXECUTE format('GRANT SELECT ON installation, _prisma_migrations TO %I', (SELECT app_role FROM installation));
END $$;

-- After a transaction that set it, the setting is '' and not NULL.
CREATE FUNCTION current_tenant() RETURNS uuid LANGUAGE sql STABLE PARALLEL SAFE
RETURN nullif(current_setting('app.tenant', true), '')::uuid;

-- TRUNCATE is never granted: policies do not stop it.
CREATE PROCEDURE open_to_app(target regclass) LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO %I', target, (SELECT app_role FROM installation));
END $$;

-- Every tenant table goes through this.
CREATE PROCEDURE isolate_tenant_table(target regclass, tenant_column text DEFAULT 'tenant_id') LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', target);
  EXECUTE format('CREATE POLICY tenant_isolation ON %s USING (%I = current_tenant())', target, tenant_column);
  CALL open_to_app(target);
END $$;

-- Lets the cross-tenant functions see a table whole. The owner is a member of their role, so the policy also asks
-- who is running.
CREATE PROCEDURE open_to_system(target regclass, privileges text) LANGUAGE plpgsql AS $$
DECLARE
  system_role text := (SELECT system_role FROM installation);
BEGIN
  EXECUTE format('GRANT %s ON %s TO %I', privileges, target, system_role);
  EXECUTE format('CREATE POLICY system_access ON %s TO %I USING (current_user = %L)', target, system_role, system_role);
END $$;

-- Makes a function one of the few that the application may call to look across tenants.
CREATE PROCEDURE run_as_system(target regprocedure) LANGUAGE plpgsql AS $$
DECLARE
  roles installation := (SELECT i FROM installation i);
BEGIN
  EXECUTE format('ALTER FUNCTION %s SECURITY DEFINER SET search_path = public, pg_temp', target);
  EXECUTE format('REVOKE ALL ON FUNCTION %s FROM PUBLIC', target);
  EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO %I', target, roles.app_role);
  EXECUTE format('GRANT CREATE ON SCHEMA public TO %I', roles.system_role);
  EXECUTE format('ALTER FUNCTION %s OWNER TO %I', target, roles.system_role);
  EXECUTE format('REVOKE CREATE ON SCHEMA public FROM %I', roles.system_role);
END $$;

CREATE TABLE tenants (
  id                       uuid PRIMARY KEY,
  slug                     text NOT NULL UNIQUE,
  created_at               timestamptz(3) NOT NULL,
  sign_in_lifetime_seconds integer NOT NULL DEFAULT 2592000,
  -- Where one of these is null, the installation's default holds.
  requests_per_minute      integer,
  key_requests_per_minute  integer,
  storage_bytes            bigint,
  -- The folders whose files its descriptors may name as secrets.
  secret_roots             text[] NOT NULL DEFAULT '{}',
  -- The folders whose git repositories its stores may be linked to.
  link_roots               text[] NOT NULL DEFAULT '{}'
);
CALL isolate_tenant_table('tenants', 'id');
CALL open_to_system('tenants', 'SELECT');

-- Outside every tenant, since a sign-in has none yet. A crash empties it, which only forgives a minute's requests.
CREATE UNLOGGED TABLE rate_windows (
  bucket_sha256 text PRIMARY KEY,
  ends_at       timestamptz(3) NOT NULL,
  spent         integer NOT NULL
);
CALL open_to_app('rate_windows');

-- A tenant's use of storage is the sum of its rows here. A transaction adds to one that no other holds, so writers
-- never wait for each other, and there are only as many rows as there have been writers at once.
CREATE TABLE storage_counters (
  tenant_id uuid NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  id        uuid NOT NULL DEFAULT gen_random_uuid(),
  bytes     bigint NOT NULL,
  PRIMARY KEY (tenant_id, id)
);
CALL isolate_tenant_table('storage_counters');

-- Its argument is the expression for a row's size.
CREATE FUNCTION count_stored_bytes() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  added   text := format('SELECT tenant_id, %s AS bytes FROM new_rows', TG_ARGV[0]);
  removed text := format('SELECT tenant_id, -(%s) AS bytes FROM old_rows', TG_ARGV[0]);
  change  record;
BEGIN
  FOR change IN EXECUTE format(
    'SELECT tenant_id, sum(bytes) AS bytes FROM (%s) changes GROUP BY 1 HAVING sum(bytes) <> 0',
    CASE TG_OP WHEN 'INSERT' THEN added WHEN 'DELETE' THEN removed ELSE added || ' UNION ALL ' || removed END)
  LOOP
    UPDATE storage_counters SET bytes = bytes + change.bytes
     WHERE tenant_id = change.tenant_id
       AND id = (SELECT id FROM storage_counters WHERE tenant_id = change.tenant_id LIMIT 1 FOR UPDATE SKIP LOCKED);
    IF NOT FOUND THEN
      -- Nothing, if it is the tenant itself that is being deleted.
      INSERT INTO storage_counters (tenant_id, bytes) SELECT id, change.bytes FROM tenants WHERE id = change.tenant_id;
    END IF;
  END LOOP;
  RETURN NULL;
END $$;

-- Counts a table towards the quota. By triggers, so that rows which go by cascade are counted too.
CREATE PROCEDURE count_towards_quota(target regclass, row_size text) LANGUAGE plpgsql AS $$
DECLARE
  template text := 'CREATE TRIGGER count_%1$s AFTER %1$s ON %2$s REFERENCING %3$s EXECUTE FUNCTION count_stored_bytes(%4$L)';
BEGIN
  EXECUTE format(template, 'insert', target, 'NEW TABLE new_rows', row_size);
  EXECUTE format(template, 'update', target, 'OLD TABLE old_rows NEW TABLE new_rows', row_size);
  EXECUTE format(template, 'delete', target, 'OLD TABLE old_rows', row_size);
END $$;

-- BullMQ would make it, but two processes that do so at once can both find it missing.
CREATE SCHEMA IF NOT EXISTS bullmq;

CREATE TABLE outbox (
  tenant_id  uuid NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  id         text NOT NULL,
  kind       text NOT NULL,
  subject_id text NOT NULL,
  due_at     timestamptz(3) NOT NULL,
  attempts   integer NOT NULL DEFAULT 0,
  last_error text,
  PRIMARY KEY (tenant_id, id)
);
CREATE INDEX outbox_subject ON outbox (tenant_id, subject_id);
-- For the relay, which reads every tenant's rows in the order that they fall due.
CREATE INDEX outbox_due ON outbox (due_at);
CALL isolate_tenant_table('outbox');
CALL open_to_system('outbox', 'SELECT, UPDATE');

-- An offered row falls due again, ever later, until a handler deletes it.
CREATE FUNCTION offer_due_jobs(as_of timestamptz, batch integer)
RETURNS TABLE (tenant_id uuid, id text, kind text) LANGUAGE sql AS $$
  WITH due AS MATERIALIZED (
    SELECT tenant_id, id FROM outbox WHERE due_at <= as_of ORDER BY due_at LIMIT batch FOR NO KEY UPDATE SKIP LOCKED
  )
  UPDATE outbox o
     SET attempts = o.attempts + 1,
         due_at = as_of + make_interval(secs => least(5 * 2 ^ least(o.attempts, 10), 300))
    FROM due
   WHERE o.tenant_id = due.tenant_id AND o.id = due.id
  RETURNING o.tenant_id, o.id, o.kind
$$;
CALL run_as_system('offer_due_jobs(timestamptz, integer)');

-- The installation's, and of no tenant.
CREATE TABLE maintenance (
  id     boolean PRIMARY KEY CHECK (id),
  active boolean NOT NULL
);
INSERT INTO maintenance VALUES (true, false);
CALL open_to_app('maintenance');

CREATE TABLE admission_leases (
  tenant_id  uuid NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  id         text NOT NULL,
  holds      text NOT NULL,
  expires_at timestamptz(3) NOT NULL,
  PRIMARY KEY (tenant_id, id)
);
CALL isolate_tenant_table('admission_leases');
CALL open_to_system('admission_leases', 'SELECT (expires_at)');

CREATE FUNCTION count_admission_leases(as_of timestamptz) RETURNS integer LANGUAGE sql STABLE AS $$
  SELECT count(*)::int FROM admission_leases WHERE expires_at > as_of
$$;
CALL run_as_system('count_admission_leases(timestamptz)');
