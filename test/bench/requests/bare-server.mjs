// The baseline: Express and pg with prepared statements, and no authentication, validation, log or row-level security.
import { createHash, randomUUID } from 'node:crypto';
import express from 'express';
import pg from 'pg';
import { appendOnly, record } from './bare-ingest.mjs';

const { url, poolSize, tenant } = JSON.parse(process.env.BENCH_JOB);
const pool = new pg.Pool({
  connectionString: url,
  max: poolSize,
  idleTimeoutMillis: 0,
  application_name: 'bare',
  options: '-c search_path=bare',
});

const names = new Map();

/** `$1` is always the tenant. */
async function run(on, text, ...values) {
  if (!names.has(text)) names.set(text, `statement ${names.size}`);
  return (await on.query({ name: names.get(text), text, values: [tenant, ...values] })).rows;
}

async function inTransaction(work) {
  const connection = await pool.connect();
  try {
    await connection.query('BEGIN');
    const result = await work((...statement) => run(connection, ...statement));
    await connection.query('COMMIT');
    return result;
  } finally {
    connection.release();
  }
}

const READ = `
  SELECT m.*, (SELECT content FROM memory_versions WHERE tenant_id = $1 AND id = m.version_id),
         (SELECT workspace_id FROM memory_stores WHERE tenant_id = $1 AND id = m.store_id)
    FROM memories m WHERE tenant_id = $1 AND id = $2`;

async function read({ params }, response) {
  const [memory] = await run(pool, READ, params.id);
  response.status(memory ? 200 : 404).json(memory);
}

const LOCK_HEAD = 'SELECT content_sha256 FROM memories WHERE tenant_id = $1 AND id = $2 FOR NO KEY UPDATE';
const ADD_VERSION = `
  INSERT INTO memory_versions (tenant_id, memory_id, id, content_sha256, size_bytes, store_id, content, change, operation, member_id, created_at)
  VALUES ($1, $2, $3, $4, $5, $6, $7, nextval('changes'), 'modified', 'bare', now())`;
const MOVE_HEAD = `
  UPDATE memories SET version_id = $3, content_sha256 = $4, size_bytes = $5, updated_at = now()
   WHERE tenant_id = $1 AND id = $2 RETURNING *`;

async function write({ params, body: { content, precondition } }, response) {
  const version = [params.id, randomUUID(), createHash('sha256').update(content).digest('hex'), content.length];
  const memory = await inTransaction(async (sql) => {
    const [head] = await sql(LOCK_HEAD, params.id);
    if (head.content_sha256 !== precondition.content_sha256) return undefined;
    await sql(ADD_VERSION, ...version, params.store, content);
    return (await sql(MOVE_HEAD, ...version))[0];
  });
  response.status(memory ? 200 : 409).json(memory);
}

const ingest =
  (store) =>
  async ({ params, body }, response) =>
    response.json({ data: await inTransaction((sql) => store(sql, params.id, body.events)) });

const server = express()
  .disable('x-powered-by')
  .disable('etag')
  .get('/v1/memory_stores/:store/memories/:id', read)
  .post('/v1/memory_stores/:store/memories/:id', express.json(), write)
  .post('/v1/sessions/:id/events', express.json(), ingest(record))
  .post('/append-only/v1/sessions/:id/events', express.json(), ingest(appendOnly))
  .listen(0, '127.0.0.1', () => process.send(`http://127.0.0.1:${server.address().port}`));
server.keepAliveTimeout = 65_000;
process.on('disconnect', () => process.exit());
