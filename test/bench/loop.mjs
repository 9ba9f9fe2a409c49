// Times a step of a long hosted session beside one of a short, and looks at what waiting sessions hold. Exits 1 if a target is missed.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { ApiClient } from '#libs/client';
import { openCluster } from '#libs/cluster';
import { describeMachine, median, startServer } from './support.mjs';

const [SHORT, LONG, WAITING] = [10, 1000, 1000];
const RUNS = 31;
/** That a fork's first turn adds to its log. It is not timed, since it is also briefed. */
const WARM_UP_EVENTS = 8;
const WORDS = 'All work and no play. '.repeat(8).slice(0, 160);

/** Answers at once, with a call if the request ends in asking for one. */
async function startModel() {
  const model = { askedAt: 0 };
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    model.askedAt = performance.now();
    const isCall = body.includes('Call a tool.');
    const events = [
      { type: 'message_start', message: { id: 'msg', model: 'instant', usage: { input_tokens: 100 } } },
      {
        type: 'content_block_start',
        index: 0,
        content_block: isCall ? { type: 'tool_use', id: 'call', name: 'bash', input: {} } : { type: 'text', text: '' },
      },
      {
        type: 'content_block_delta',
        index: 0,
        delta: isCall
          ? { type: 'input_json_delta', partial_json: '{"command":"true"}' }
          : { type: 'text_delta', text: WORDS },
      },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: isCall ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 10 } },
      { type: 'message_stop' },
    ];
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(model, {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  });
}

const message = (text, type = 'user.message') => ({ type, content: [{ type: 'text', text }] });

/** A recorded conversation of prompts and replies of 200 bytes each, which every run forks afresh. */
async function record(api, size) {
  const { session } = await api.post('/v1/sessions/attach', {
    harness: 'codex',
    external_id: `${size}`,
    cwd: `/bench/${size}`,
  });
  const events = Array.from({ length: size - WARM_UP_EVENTS }, (_, index) =>
    message(WORDS, index % 2 ? 'agent.message' : 'user.message'),
  );
  while (events.length > 0) await api.post(`/v1/sessions/${session.id}/events`, { events: events.splice(0, 500) });
  return session.id;
}

async function timeTurn(api, model, id) {
  const stream = await api.stream(`/v1/sessions/${id}/events/stream`, { 'types[]': 'session.status_idle' });
  const start = performance.now();
  await api.post(`/v1/sessions/${id}/events`, { events: [message(WORDS)] });
  const { value } = await stream.next();
  const times = { step: performance.now() - start, toModel: model.askedAt - start };
  await stream.return();
  if (!value.data.includes('end_turn')) throw new Error(`The turn did not end well: ${value.data}`);
  return times;
}

async function timeSteps(api, model, sources) {
  const runs = sources.map(() => []);
  for (let run = 0; run < RUNS; run++) {
    for (const [index, source] of sources.entries()) {
      const { id } = await api.post(`/v1/sessions/${source}/fork`);
      const { toModel: first } = await timeTurn(api, model, id);
      runs[index].push({ ...(await timeTurn(api, model, id)), first });
      await api.delete(`/v1/sessions/${id}`);
    }
  }
  return runs.map((times) =>
    Object.fromEntries(['step', 'toModel', 'first'].map((key) => [key, median(times.map((one) => one[key]))])),
  );
}

async function leaveWaiting(api, sql) {
  let left = WAITING;
  const start = async () => {
    while (left-- > 0)
      await api.post('/v1/sessions', { cwd: `/bench/waiting-${left}`, initial_events: [message('Call a tool.')] });
  };
  await Promise.all([start(), start(), start(), start()]);
  while ((await sql(`SELECT count(*)::int FROM sessions WHERE run ->> 'phase' = 'waiting'`)) < WAITING)
    await sleep(200);
  // Each step has left a job for the end of its lease, which finds nothing to do.
  while ((await sql(`SELECT count(*)::int FROM outbox WHERE kind = 'session.step'`)) > 0) await sleep(200);
}

/** The median of twenty looks, since the relay's own query comes and goes. */
async function held(sql) {
  const looks = [];
  for (let look = 0; look < 20; look++) {
    looks.push({
      jobs: await sql(`SELECT count(*)::int FROM bullmq.job`),
      steps: await sql(`SELECT count(*)::int FROM sessions WHERE run ->> 'phase' IN ('queued', 'stepping')`),
      connections: await sql(
        `SELECT count(*)::int FROM pg_stat_activity WHERE datname = current_database() AND state <> 'idle' AND backend_type = 'client backend' AND pid <> pg_backend_pid()`,
      ),
    });
    await sleep(70);
  }
  return Object.fromEntries(Object.keys(looks[0]).map((key) => [key, median(looks.map((one) => one[key]))]));
}

console.log(`Hosted loop, on ${describeMachine()}`);
const scratch = mkdtempSync(join(tmpdir(), 'carryover-bench-'));
const [server, model] = await Promise.all([startServer(scratch), startModel()]);
const cluster = await openCluster({ home: join(scratch, 'server'), report: () => undefined });
const database = new pg.Client(
  Object.assign(new URL(cluster.superuserUrl), { pathname: new URL(cluster.url).pathname }).href,
);
try {
  await database.connect();
  const sql = async (text) => (await database.query(text)).rows[0].count;
  const api = new ApiClient(server.signIn);
  const ref = { provider: 'bench', id: 'instant' };
  const models = [{ ...ref, protocol: 'anthropic', base_url: model.url, api_key: 'none' }];
  await api.post('/v1/workspaces/default/revisions', { descriptor: { schema_version: 1, models, default_model: ref } });

  const sources = [await record(api, SHORT), await record(api, LONG)];
  const [short, long] = await timeSteps(api, model, sources);
  await leaveWaiting(api, sql);
  const holding = await held(sql);
  const [beside] = await timeSteps(api, model, sources.slice(0, 1));

  const row = ({ step, toModel, first }) => ({
    'step, ms': +step.toFixed(1),
    'message to model, ms': +toModel.toFixed(1),
    'the same with a briefing': +first.toFixed(1),
  });
  console.table({
    [`${SHORT} events`]: row(short),
    [`${LONG} events`]: row(long),
    [`${SHORT}, beside ${WAITING} waiting`]: row(beside),
  });
  console.log(
    `A step of ${LONG} events takes ${(long.step / short.step).toFixed(2)} times as long as one of ${SHORT}. The target is at most 3.`,
  );
  console.log(`${WAITING} sessions that wait for a tool hold ${JSON.stringify(holding)}. The target is none of each.`);
  if (long.step > 3 * short.step || Object.values(holding).some(Boolean)) process.exitCode = 1;
} finally {
  await database.end();
  await cluster.close();
  await server.stop();
  model.close();
  rmSync(scratch, { recursive: true, force: true });
}
