-- Stands in for NOTIFY behind a pooler. Like the queue it holds ids alone and may be lost, so it has its own schema.
CREATE SCHEMA hints;

CREATE UNLOGGED TABLE hints.recent (
  sent_by xid8 PRIMARY KEY DEFAULT pg_current_xact_id(),
  sent_at timestamptz NOT NULL DEFAULT now(),
  topics text[] NOT NULL
);

DO $$
BEGIN
  EXECUTE format('GRANT USAGE ON SCHEMA hints TO %I', (SELECT app_role FROM installation));
  EXECUTE format('GRANT SELECT, INSERT, DELETE ON hints.recent TO %I', (SELECT app_role FROM installation));
END $$;
