// What 5,000 open streams cost one API process, and that an event reaches each. Exits 1 if a target is missed.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiClient } from '#libs/client';
import { addMembers, checkout } from './scale/sample.mjs';
import { withDatabase } from './scale/seed.mjs';
import { describeMachine, median, startServer } from './support.mjs';

const [STREAMS, SESSIONS, MEMBERS] = [5000, 1000, 200];
const MOST_MB = 400;
/** The default pool, and the one for hints. */
const MOST_CONNECTIONS = 11;
/** Two pings of each stream. */
const IDLE_SECONDS = 30;
const DELIVERY_MS = 60_000;

const residentMb = (pid) => Math.round((execFileSync('ps', ['-o', 'rss=', '-p', `${pid}`]).toString() * 1024) / 1e6);

/** Eight at a time. */
async function times(count, work) {
  const results = [];
  let next = 0;
  const lane = async () => {
    for (let number; (number = next++) < count;) results[number] = await work(number);
  };
  await Promise.all(Array.from({ length: 8 }, lane));
  return results;
}

async function addSessions(signIn) {
  const members = await addMembers(signIn, MEMBERS);
  return times(SESSIONS, async (number) => {
    const api = new ApiClient({ url: signIn.url, key: members[number % MEMBERS].key });
    const request = { harness: 'codex', external_id: `${number}`, claim: false, brief: false, ...checkout('main') };
    return { api, id: (await api.post('/v1/sessions/attach', request)).session.id };
  });
}

async function openStream({ api: { signIn }, id }) {
  const headers = { authorization: `Bearer ${signIn.key}` };
  const [response] = await once(
    get(`${signIn.url}/v1/sessions/${id}/events/stream`, { headers, agent: false }),
    'response',
  );
  if (response.statusCode !== 200) throw new Error(`A stream was answered with ${response.statusCode}.`);
  const stream = { id, response, text: '' };
  response.on('data', (chunk) => (stream.text += chunk)).on('error', () => undefined);
  return stream;
}

/** Postgres logs each statement for that long, and they are counted. */
async function watchIdle(database, log) {
  const logStatements = async (which) => {
    await database.query(`ALTER SYSTEM SET log_statement = '${which}'`);
    await database.query('SELECT pg_reload_conf()');
  };
  await logStatements('all');
  const start = performance.now();
  const looks = [];
  while (performance.now() - start < IDLE_SECONDS * 1000) {
    const { rows } = await database.query(`
      SELECT count(*)::int AS open, count(*) FILTER (WHERE state <> 'idle')::int AS busy FROM pg_stat_activity
       WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`);
    looks.push(rows[0]);
    await sleep(700);
  }
  await logStatements('none');
  const statements = readFileSync(log, 'utf8').match(/LOG: +(?:statement|execute)/g).length - looks.length;
  return {
    connections: Math.max(...looks.map(({ open }) => open)),
    busy: median(looks.map(({ busy }) => busy)),
    perSecond: Math.round((1000 * statements) / (performance.now() - start)),
  };
}

/** Sends each session one event of its own, and counts the streams that got theirs exactly once. */
async function deliver(sessions, streams) {
  const start = performance.now();
  await times(SESSIONS, (number) => {
    const { api, id } = sessions[number];
    return api.post(`/v1/sessions/${id}/events`, { events: [{ type: 'agent.message', content: `For ${id}` }] });
  });
  const reached = () => streams.filter(({ id, text }) => text.split(`For ${id}`).length === 2).length;
  const sent = performance.now();
  while (reached() < STREAMS && performance.now() - sent < DELIVERY_MS) await sleep(100);
  return { reached: reached(), seconds: +((performance.now() - start) / 1000).toFixed(1) };
}

console.log(`Streams, on ${describeMachine()}`);
const folder = mkdtempSync(join(tmpdir(), 'carryover-bench-'));
const server = await startServer(folder, ['--no-worker']);
let [streams, peak] = [[], 0];
let sampler;
try {
  const atStart = residentMb(server.pid);
  const sessions = await addSessions(server.signIn);
  const before = residentMb(server.pid);
  sampler = setInterval(() => (peak = Math.max(peak, residentMb(server.pid))), 500);
  streams = await times(STREAMS, (number) => openStream(sessions[number % SESSIONS]));
  const idle = await withDatabase(folder, (database) =>
    watchIdle(database, join(folder, 'server/postgres/postgres.log')),
  );
  const open = residentMb(server.pid);
  const { reached, seconds } = await deliver(sessions, streams);
  console.table({
    'resident MB, just started': atStart,
    [`resident MB, after making ${SESSIONS} sessions`]: before,
    [`resident MB, with ${STREAMS} idle streams`]: open,
    'resident MB, at the most': peak,
    'database connections, at the most': idle.connections,
    'of those, in use while idle': idle.busy,
    'statements a second while idle': idle.perSecond,
    'streams that got their event': reached,
    'seconds to send and deliver them all': seconds,
  });
  console.log(`The target is under ${MOST_MB} MB, and no connection held. Measured on ${describeMachine()}`);
  if (Math.max(peak, open) >= MOST_MB || idle.connections > MOST_CONNECTIONS || reached < STREAMS) process.exitCode = 1;
} finally {
  clearInterval(sampler);
  for (const { response } of streams) response.destroy();
  await server.stop();
  rmSync(folder, { recursive: true, force: true });
}
