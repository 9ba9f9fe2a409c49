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

-- Every tenant table goes through this. TRUNCATE is never granted: policies do not stop it.
CREATE PROCEDURE isolate_tenant_table(target regclass, tenant_column text DEFAULT 'tenant_id') LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', target);
  EXECUTE format('CREATE POLICY tenant_isolation ON %s USING (%I = current_tenant())', target, tenant_column);
  EXECUTE format('GRANT SELECT, INSERT, UPDATE, DELETE ON %s TO %I', target, (SELECT app_role FROM installation));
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
  id         uuid PRIMARY KEY,
  slug       text NOT NULL UNIQUE,
  created_at timestamptz(3) NOT NULL
);
CALL isolate_tenant_table('tenants', 'id');
CALL open_to_system('tenants', 'SELECT');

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
