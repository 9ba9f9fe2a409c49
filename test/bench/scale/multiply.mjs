// Makes many days of history from one, in SQL. Each copy has ids of its own and lies a day before the last.
import pg from 'pg';
import {
  blockOf,
  entryOf,
  frequencyOf,
  lengthStepOf,
  LENGTHS,
  numberOf,
  pack,
  unpack,
} from '../../../dist/libs/search/src/store/blocks.js';

/** Of every hundred sessions, so many are shared with the whole workspace, and so many with the asker alone. */
const SHARED = { withAll: 2, withAsker: 1 };

const LANES = 6;

const renamed = (column) => `split_part(t.${column}, '_', 1) || '_' || left(md5(t.${column} || day), 24)`;
const ids = (...columns) => Object.fromEntries(columns.map((column) => [column, renamed(column)]));
const MOVED = `replace(t.path, '/notes/', '/notes/' || day || '/')`;

/** By table, the columns that a copy changes, beside its times. */
const CHANGES = {
  sessions: { ...ids('id'), external_id: `t.external_id || '/' || day` },
  work_notes: ids('session_id'),
  search_marks: ids('session_id'),
  handoffs: ids('id', 'from_session_id', 'accepted_by_session_id'),
  handoff_receipts: ids('session_id', 'handoff_id'),
  memories: { ...ids('id', 'version_id'), path: MOVED },
  memory_versions: {
    ...ids('id', 'memory_id'),
    path: MOVED,
    change: 't.change + day * (SELECT last_change FROM memory_stores WHERE id = t.store_id)',
  },
  memory_receipts: ids('session_id', 'version_id', 'memory_id'),
  search_documents: {
    ...ids('subject_id'),
    number: 't.number + day * (SELECT next_number FROM search_collections WHERE key = t.collection_key)',
  },
  session_events: ids('session_id'),
};

/** Sets the table's rows aside, and gives the statement that adds a day's copy of them. */
async function copierOf(database, table) {
  const { rows: columns } = await database.query(
    `SELECT column_name AS name, data_type LIKE 'timestamp%' AS timed FROM information_schema.columns
      WHERE table_schema = 'public' AND table_name = $1 AND is_generated = 'NEVER'`,
    [table],
  );
  const values = columns.map(
    ({ name, timed }) => CHANGES[table][name] ?? `t.${name}${timed ? ` - day * interval '1 day'` : ''}`,
  );
  await database.query(`CREATE TABLE sample.${table} AS TABLE ${table}`);
  return (day) =>
    `INSERT INTO ${table} (${columns.map(({ name }) => name)}) SELECT ${values} FROM sample.${table} t, (SELECT ${day} AS day) d`;
}

/** Each job is given one of a few connections like `database`. */
async function runAll({ host, port, user, password, database }, jobs) {
  const lane = async () => {
    const connection = new pg.Client({ host, port, user, password, database });
    await connection.connect();
    try {
      // The sample has passed the foreign keys, and checking each copy would take longer than making it.
      await connection.query('SET session_replication_role = replica');
      while (jobs.length > 0) await jobs.shift()(connection);
    } finally {
      await connection.end();
    }
  };
  await Promise.all(Array.from({ length: LANES }, lane));
}

/** For each document of a collection, its terms with the entries that the index's own code gave them. */
async function readPostings(database, key, size) {
  const { rows } = await database.query('DELETE FROM search_postings WHERE collection_key = $1 RETURNING *', [key]);
  const documents = Array.from({ length: size }, () => []);
  for (const { term, block, entries } of rows)
    for (const entry of unpack(entries)) documents[numberOf(block, entry)].push({ term, entry });
  return documents;
}

/** A block at a time, so that one term's rows lie as far apart as they do in an index that has grown. */
async function copyPostings(database, { tenant_id: tenantId, key, next_number: size }, days) {
  const documents = await readPostings(database, key, size);
  let rows = new Map();
  for (let number = 0; number < size * days; number++) {
    for (const { term, entry } of documents[number % size]) {
      const copy = entryOf(number, frequencyOf(entry), LENGTHS[lengthStepOf(entry)]);
      if (!rows.get(term)?.push(copy)) rows.set(term, [copy]);
    }
    if (blockOf(number + 1) === blockOf(number) && number + 1 < size * days) continue;
    await database.query(
      `INSERT INTO search_postings (tenant_id, collection_key, block, term, entries)
       SELECT $1, $2, $3, * FROM unnest($4::text[], $5::bytea[])`,
      [tenantId, key, blockOf(number), [...rows.keys()], [...rows.values()].map(pack)],
    );
    rows = new Map();
  }
}

/** `database` is a superuser's connection, and no server is running. What it shares or expires is left to be refiled. */
export async function multiply(database, days, askerId) {
  await database.query(`
    CREATE SCHEMA sample;
    UPDATE memory_receipts SET via = 'read_memory' WHERE abs(hashtext(session_id || version_id)) % 10 = 0`);
  const copiers = [];
  for (const table of Object.keys(CHANGES)) copiers.push(await copierOf(database, table));
  const { rows: collections } = await database.query('TABLE search_collections');
  await runAll(database, [
    ...collections.map((collection) => (lane) => copyPostings(lane, collection, days)),
    ...Array.from(
      { length: days - 1 },
      (_, day) => (lane) => lane.query(copiers.map((copy) => copy(day + 1)).join(';')),
    ),
  ]);

  const lot = 'abs(hashtext(id)) % 100';
  await database.query(`
    UPDATE search_collections
       SET next_number = next_number * ${days}, document_count = document_count * ${days}, total_length = total_length * ${days};
    UPDATE memory_stores SET memory_count = memory_count * ${days}, last_change = last_change * ${days};
    DROP SCHEMA sample CASCADE;
    UPDATE handoffs SET state = 'expired' WHERE state = 'open' AND expires_at < now();
    UPDATE sessions SET open_to_all = true WHERE ${lot} < ${SHARED.withAll}`);
  await database.query(
    `INSERT INTO session_shares SELECT tenant_id, id, $1 FROM sessions WHERE ${lot} >= ${100 - SHARED.withAsker} AND owner_id <> $1`,
    [askerId],
  );
  await database.query(`
    DO $$ DECLARE share record; BEGIN
      FOR share IN TABLE session_shares LOOP CALL owe_refiling(share.tenant_id, share.session_id); END LOOP;
    END $$;
    ANALYZE`);
}

export async function vacuum(database) {
  const { rows: tables } = await database.query(`SELECT relname FROM pg_stat_user_tables WHERE schemaname = 'public'`);
  await runAll(
    database,
    tables.map(
      ({ relname }) =>
        (lane) =>
          lane.query(`VACUUM ANALYZE ${relname}`),
    ),
  );
}
