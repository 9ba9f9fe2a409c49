-- The strings that a tenant has erased and keeps out. None is stored.
CREATE TABLE erasures (
  tenant_id   uuid NOT NULL DEFAULT current_tenant() REFERENCES tenants ON DELETE CASCADE,
  id          text NOT NULL,
  length      integer NOT NULL,
  -- Salted fingerprints of its spellings, under the master key.
  sealed      text NOT NULL,
  created_by  text NOT NULL,
  created_at  timestamptz(3) NOT NULL,
  -- Null until a whole pass over the tenant has found nothing left to erase.
  finished_at timestamptz(3),
  PRIMARY KEY (tenant_id, id)
);
CALL isolate_tenant_table('erasures');
