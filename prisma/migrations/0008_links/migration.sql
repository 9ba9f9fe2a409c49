CREATE TABLE memory_links (
  tenant_id         uuid NOT NULL DEFAULT current_tenant(),
  id                text NOT NULL,
  store_id          text NOT NULL,
  settings          json NOT NULL,
  cadence           text NOT NULL,
  paused            boolean NOT NULL DEFAULT false,
  created_at        timestamptz(3) NOT NULL,
  -- What its kind remembers from one run to the next.
  state             json NOT NULL DEFAULT '{}',
  synced_change     integer NOT NULL DEFAULT 0,
  -- Memories up to that change which could not be pushed.
  held_changes      integer NOT NULL DEFAULT 0,
  -- A run calls out, so it holds this and no lock.
  lease_id          text,
  lease_expires_at  timestamptz(3),
  -- Null during a run, unless another has been asked for.
  next_run_at       timestamptz(3),
  -- These two are for the next run.
  flush_session_id  text,
  allow_mass_delete boolean NOT NULL DEFAULT false,
  failures          integer NOT NULL DEFAULT 0,
  failure           text,
  skipped           json NOT NULL DEFAULT '[]',
  last_flush        json,
  last_run_at       timestamptz(3),
  last_success_at   timestamptz(3),
  PRIMARY KEY (tenant_id, id),
  FOREIGN KEY (tenant_id, store_id) REFERENCES memory_stores ON DELETE CASCADE
);
CREATE INDEX memory_links_of_store ON memory_links (tenant_id, store_id);
CALL isolate_tenant_table('memory_links');
