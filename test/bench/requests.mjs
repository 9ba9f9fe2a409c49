// Reads, writes and ingests beside a bare Express and pg handler. Exits 1 if a ratio that must be reached is missed.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { ApiClient } from '#libs/client';
import { openCluster } from '#libs/cluster';
import { startBare } from './requests/bare.mjs';
import { Target } from './requests/load.mjs';
import { preparePlace, WORK } from './requests/work.mjs';
import { describeMachine, median, startServer } from './support.mjs';

const [CLIENTS, POOL_SIZE] = [16, 10];
const [ROUNDS, ROUND_MS] = [7, 800];
/** Requests are still counted, but none is refused. */
const RATE = '100000000';

function summaryOf(rounds) {
  const total = (field) => rounds.reduce((sum, round) => sum + round[field], 0);
  return {
    'requests a second': Math.round(median(rounds.map(({ perSecond }) => perSecond))),
    'server, µs each': Math.round(total('server') / total('requests')),
    'Postgres, µs each': Math.round(total('postgres') / total('requests')),
  };
}

async function compare({ name, clientOf, bareClientOf = clientOf, warmUp, must, aim }, targets, places) {
  const sides = [clientOf, bareClientOf].map((make, side) => ({
    target: targets[side],
    clients: places.map((place) => make(targets[side], place)),
    rounds: [],
  }));
  for (const { target, clients } of sides) await target.warmUp(clients, warmUp);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { target, clients, rounds } of round % 2 === 0 ? sides : sides.toReversed())
      rounds.push(await target.round(clients, ROUND_MS));
  }
  const [ours, bare] = sides.map(({ rounds }) => rounds);
  console.table({ [`${name}, Carryover`]: summaryOf(ours), [`${name}, bare`]: summaryOf(bare) });
  const ratios = ours.map(({ perSecond }, round) => perSecond / bare[round].perSecond);
  const range = [Math.min(...ratios), Math.max(...ratios)].map((ratio) => ratio.toFixed(2)).join(' to ');
  const ratio = median(ratios);
  return { work: name, ratio: Number(ratio.toFixed(2)), range, ...(must && { must, aim, met: ratio >= must }) };
}

console.log(`Requests, on ${describeMachine()}`);
const scratch = mkdtempSync(join(tmpdir(), 'carryover-bench-'));
const server = await startServer(scratch, ['--no-worker'], {
  CARRYOVER_DATABASE_POOL: `${POOL_SIZE}`,
  CARRYOVER_KEY_REQUESTS_PER_MINUTE: RATE,
  CARRYOVER_TENANT_REQUESTS_PER_MINUTE: RATE,
});
const cluster = await openCluster({ home: join(scratch, 'server'), report: () => undefined });
const url = Object.assign(new URL(cluster.superuserUrl), { pathname: new URL(cluster.url).pathname }).href;
const database = new pg.Client(url);
let bare;
try {
  await database.connect();
  const api = new ApiClient(server.signIn);
  const places = [];
  for (let number = 0; number < CLIENTS; number++) places.push(await preparePlace(api, number));
  bare = await startBare(database, url, POOL_SIZE);
  await database.query('VACUUM ANALYZE');
  const targets = [
    new Target({ name: 'carryover', pid: server.pid, ...server.signIn }, database),
    new Target({ name: 'bare', ...bare }, database),
  ];
  const rows = [];
  for (const work of WORK) rows.push(await compare(work, targets, places));
  console.table(rows);
  if (rows.some(({ met }) => met === false)) process.exitCode = 1;
} finally {
  bare?.stop();
  await database.end();
  await cluster.close();
  await server.stop();
  rmSync(scratch, { recursive: true, force: true });
}
