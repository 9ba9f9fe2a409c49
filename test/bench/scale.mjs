// Times what a member asks most, at 3 million events beside 300,000. Exits 1 if a target is missed.
// With `--keep FOLDER` the two installations stay there, and the next run uses them again.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ApiClient } from '#libs/client';
import { checkout, QUESTIONS } from './scale/sample.mjs';
import { DAYS, seed, withDatabase } from './scale/seed.mjs';
import { describeMachine, median, options, startServer } from './support.mjs';

const MOST_RATIO = 1.5;
const WARM_UP = 10;
const RUNS = { judged: 61, other: 21 };
const TABLES = [
  'session_events',
  'sessions',
  'handoffs',
  'handoff_receipts',
  'work_notes',
  'memories',
  'memory_versions',
  'memory_receipts',
  'search_documents',
  'search_postings',
];

/** An answer with nothing in it would be quick at any size. */
function demand(isSo, what) {
  if (!isSo) throw new Error(`Expected ${what}.`);
}

const lists = (path, query) => async (api) =>
  demand((await api.get(path, query)).data.length > 0, `items from ${path}`);

const searches = (query) => async (api, run) => {
  const { data } = await api.get('/v1/search', { q: QUESTIONS[run % QUESTIONS.length], ...query });
  demand(data.length > 0 || query.type, 'hits');
};

/** Gives what to do once the clock has stopped. Closing with no prompt puts the baton back for the next run. */
async function attach(api) {
  const request = { harness: 'codex', external_id: randomUUID(), ...checkout('main') };
  const { session, handoff, briefing } = await api.post('/v1/sessions/attach', request);
  demand(handoff && briefing.includes('/notes/'), 'a handoff and memories in the briefing');
  return async () => {
    await api.post(`/v1/sessions/${session.id}/close`, {});
    await api.delete(`/v1/sessions/${session.id}`);
  };
}

const reads = (path) => async (api) => {
  await api.get(path);
};

const JUDGED = { 'attach with briefing': attach, 'session list': lists('/v1/sessions'), search: searches({}) };

const othersOf = (project, revisionId) => ({
  'search of memories': searches({ type: 'memory' }),
  'search of sessions': searches({ type: 'session' }),
  'search of handoffs': searches({ type: 'handoff' }),
  'sessions shared with me': lists('/v1/sessions', { scope: 'shared' }),
  "a revision's sessions": lists('/v1/sessions', { workspace_revision_id: revisionId }),
  'handoff list': lists('/v1/handoffs'),
  overview: reads('/v1/overview'),
  activity: reads('/v1/overview/activity'),
  'stale marks': lists(`/v1/memory_stores/${project.memory_store_id}/stale_marks`),
});

/** The two are asked in turns, and take turns to go first. */
async function compare(clients, work, runs) {
  const times = clients.map(() => []);
  for (let run = 0; run < WARM_UP + runs; run++) {
    for (const index of run % 2 ? [1, 0] : [0, 1]) {
      const start = performance.now();
      const tidy = await work(clients[index], run);
      if (run >= WARM_UP) times[index].push(performance.now() - start);
      await tidy?.();
    }
  }
  const [small, large] = times.map(median);
  return { 'small, ms': +small.toFixed(1), 'large, ms': +large.toFixed(1), ratio: +(large / small).toFixed(2) };
}

async function sizesIn(database) {
  const sizes = [];
  for (const table of TABLES) {
    const text = `SELECT count(*)::int AS count, pg_total_relation_size('${table}')::float8 AS bytes FROM ${table}`;
    sizes.push((await database.query(text)).rows[0]);
  }
  return sizes;
}

async function reportSizes(folders) {
  const [small, large] = await Promise.all(folders.map((one) => withDatabase(one, sizesIn)));
  const rows = large.map(({ count, bytes }, index) => [
    TABLES[index],
    {
      'small, rows': small[index].count,
      'large, rows': count,
      'large, MB': Math.round(bytes / 1e6),
      'bytes a row': Math.round(bytes / count),
    },
  ]);
  console.table(Object.fromEntries(rows));
}

console.log(`Scale, on ${describeMachine()}`);
const folder = options.keep ?? mkdtempSync(join(tmpdir(), 'carryover-bench-'));
const folders = Object.keys(DAYS).map((name) => join(folder, name));
const servers = [];
try {
  const { asker, project } = await seed(folder);
  for (const one of folders) servers.push(await startServer(one, ['--no-worker']));
  await reportSizes(folders);
  const clients = servers.map(({ signIn }) => new ApiClient({ url: signIn.url, key: asker.key }));
  const [{ workspace_revision_id: revisionId }] = (await clients[0].get('/v1/sessions')).data;
  const results = {};
  for (const [name, work] of Object.entries({ ...JUDGED, ...othersOf(project, revisionId) })) {
    const result = await compare(clients, work, name in JUDGED ? RUNS.judged : RUNS.other);
    results[name] = name in JUDGED ? { ...result, met: result.ratio <= MOST_RATIO } : result;
  }
  console.table(results);
  console.log(`The target for the first three is a ratio of at most ${MOST_RATIO}. Measured on ${describeMachine()}`);
  if (Object.values(results).some(({ met }) => met === false)) process.exitCode = 1;
} finally {
  await Promise.all(servers.map((server) => server.stop()));
  if (!options.keep) rmSync(folder, { recursive: true, force: true });
}
