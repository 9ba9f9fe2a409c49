-- So that a team can see which of its machines are online.
ALTER TABLE pollers ADD COLUMN name text, ADD COLUMN runner_id text;
